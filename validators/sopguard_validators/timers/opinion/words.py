"""Words as features, and whether some words are about timeouts. A change here calls for fitting the weights again."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from sopguard_validators.timers.opinion.weights import chances
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds

MOST_WORDS = 60
_STEM = 6


def chance_of_timeouts(words: Sequence[str], possible: Kinds) -> float:
    """`possible` are the kinds that the word tables could find among the words."""
    return chances("text", of_text(words, possible))["timeouts"]


def of_text(words: Sequence[str], possible: Kinds) -> set[str]:
    timing = "timed " if possible & k.DURATION else "untimed "
    return {*pieces("", words), *pairs(words[:MOST_WORDS]), *kind_names(timing, possible), timing}


def pieces(prefix: str, words: Sequence[str]) -> list[str]:
    return [prefix + piece for word in words[:MOST_WORDS] for piece in _pieces(word)]


def pairs(words: Sequence[str]) -> list[str]:
    return [f"{left[0]} {right[0]}" for left, right in pairwise(map(_pieces, words))]


@lru_cache(maxsize=1 << 12)
def kind_names(prefix: str, said: Kinds) -> tuple[str, ...]:
    return tuple(f"{prefix}{name.upper()}" for name, bit in k.BY_NAME.items() if said & bit)


@lru_cache(maxsize=1 << 15)
def _pieces(word: str) -> tuple[str, ...]:
    """A stem, and the ends of a long word, which carry over to its other forms in any language."""
    if word[0].isdecimal():
        return ("0",)
    return (word[:_STEM], f"{word[:4]}-", f"-{word[-4:]}") if len(word) > 4 else (word,)
