"""The premises that an inference model is given for a claim."""

from collections.abc import Sequence
from typing import NamedTuple

from sopguard_validators.claims.lexicon import language_of
from sopguard_validators.claims.shapes import Source
from sopguard_validators.claims.tokens import tokenize
from sopguard_validators.claims.values import Value, same

MAX_CHARS = 4000
"""More than a model can read."""


class Premise(NamedTuple):
    text: str
    source: Source
    """The passage, or the passages, in the source's own words."""


def premises_for(claim: str, passages: Sequence[Source]) -> list[Premise]:
    """The best passage alone, since other text distracts a model. Then all of them, since a claim may need several."""
    together = " ".join(dict.fromkeys(line for passage in passages for line in passage.text.splitlines()))
    sources = [passages[0], Source(kind=passages[0].kind, text=together)] if len(passages) > 1 else passages
    return [Premise(_in_figures_of(claim, source.text[:MAX_CHARS]), source) for source in sources]


def _in_figures_of(claim: str, passage: str) -> str:
    """The passage, with each value that the claim shares spelled the claim's way.

    The rules know that 60 months are five years. To the model they are a contradiction.
    """
    spellings = [(value, claim[start:end]) for value, start, end in _values(claim)]
    found = _values(passage)
    places = [start for _, start, _ in found]
    for value, start, end in reversed(found):
        spelling = next((text for ours, text in spellings if _interchangeable(ours, value)), None)
        if spelling and places.count(start) == 1:  # a timestamp is two values, and both must stay
            passage = passage[:start] + spelling + passage[end:]
    return passage


def _values(text: str) -> list[tuple[Value, int, int]]:
    return [(token.value, token.start, token.end) for token in tokenize(text, language_of(text)) if token.value]


def _interchangeable(ours: Value, theirs: Value) -> bool:
    """A bare number matches a price, and a month matches a day in it, but neither can stand in for the other."""
    return ours.kind == theirs.kind and same(ours, theirs) and all(day for _, _, day in (*ours.days, *theirs.days))
