"""Words as features, and whether some words are about timeouts. A change here calls for fitting the weights again."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise, repeat

from sopguard_validators.timers.opinion.weights import SCALE, regressions
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds

MOST_WORDS = 60
_STEM = 6


def of_text(words: Sequence[str], possible: Kinds) -> list[str]:
    """`possible` are the kinds that the word tables could find among the words."""
    words = words[:MOST_WORDS]
    return [*pieces("", dict.fromkeys(words)), *dict.fromkeys(pairs(words)), *_of_kinds(possible)]


def chance_of_timeouts(words: Sequence[str], possible: Kinds) -> float:
    """The regression on `of_text`, with the sums that recur cached, since most sentences of an SOP come here."""
    words = words[:MOST_WORDS]
    score = sum(map(_word_score, set(words))) + _score(set(pairs(words))) + _kinds_score(possible)
    return (1 + math.tanh(score / SCALE / 2)) / 2


def pieces(prefix: str, words: Iterable[str]) -> Iterable[str]:
    return chain.from_iterable(map(_pieces, words, repeat(prefix)))


def pairs(words: Iterable[str]) -> Iterable[str]:
    return map(" ".join, pairwise(map(_stem, words)))


@lru_cache(maxsize=1 << 12)
def kind_names(prefix: str, said: Kinds) -> tuple[str, ...]:
    return tuple(f"{prefix}{name.upper()}" for name, bit in k.BY_NAME.items() if said & bit)


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return "0" if word[0].isdecimal() else word[:_STEM]


@lru_cache(maxsize=1 << 15)
def _pieces(word: str, prefix: str) -> tuple[str, ...]:
    """A stem, and the ends of a long word, which carry over to its other forms in any language."""
    ends = (f"{prefix}{word[:4]}-", f"{prefix}-{word[-4:]}") if len(word) > 4 and word.isalpha() else ()
    return prefix + _stem(word), *ends


def _of_kinds(possible: Kinds) -> tuple[str, ...]:
    timing = "timed " if possible & k.DURATION else "untimed "
    return timing, *kind_names(timing, possible)


@lru_cache(maxsize=1 << 15)
def _word_score(word: str) -> int:
    return _score(_pieces(word, ""))


@lru_cache(maxsize=1 << 12)
def _kinds_score(possible: Kinds) -> int:
    return _score(_of_kinds(possible)) + regressions()["text"].biases[1]


def _score(features: Iterable[str]) -> int:
    return sum(map(_timeout_weights().get, features, repeat(0)))


@cache
def _timeout_weights() -> dict[str, int]:
    """Of two answers the first is the reference, with no weight of its own."""
    return {feature: weight for feature, (_, weight) in regressions()["text"].weights.items()}
