"""Reading text: folding, sentences, numbers, durations and strict JSON."""
