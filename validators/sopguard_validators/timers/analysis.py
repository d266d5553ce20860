"""Everything that the reader makes of an SOP, for the rules engine and the timer check to share."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import chain

from sopguard_validators.languages.unread import has_few_known_words, is_unread
from sopguard_validators.timers.leftovers import find_loose_ends, note_denials
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.sequence import Passage, find_passages
from sopguard_validators.timers.steps import Step
from sopguard_validators.timers.timeline import Expected, build
from sopguard_validators.timers.wording import Wording, sort_wording


@dataclass(frozen=True, slots=True)
class Analysis:
    sentences: Sequence[Sentence]
    unread: Sequence[Sentence]
    """Those in a language with no table."""
    passages: Sequence[Passage]
    steps: Sequence[Step]
    expected: Sequence[Expected]
    wording: Wording
    loose_ends: Sequence[Sentence]
    """Sentences that seem to be about timers, and hold a number or an action that no step accounts for."""


def analyse(sentences: Sequence[Sentence], presumed: Container[Sentence] = ()) -> Analysis:
    unread = [sentence for sentence in sentences if is_unread(sentence.folded, sentence.words)]
    all_words = list(chain.from_iterable(sentence.words for sentence in sentences))
    if len(unread) > len(sentences) / 3 or has_few_known_words(all_words):
        unread = list(sentences)
    skipped = set(unread)
    passages = find_passages(sentences, skipped, presumed)
    steps = [step for passage in passages for step in passage.steps]
    expected = build(steps)
    note_denials(sentences, expected)
    loose_ends = [sentence for sentence in find_loose_ends(sentences, steps) if sentence not in skipped]
    return Analysis(sentences, unread, passages, steps, expected, sort_wording(sentences, passages), loose_ends)
