"""From tagged sentences to timeout rules: their steps, the firings those add up to, and the text they occupy."""
