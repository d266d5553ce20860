"""Find the phrases of one section of the word tables in a sentence. Every reader of words goes through here."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sopguard_validators.languages.phrases import Phrases, longest
from sopguard_validators.languages.tables import Language


class Tag(NamedTuple):
    """The words from `start` up to `end`, and the keys that list them."""

    start: int
    end: int
    kinds: frozenset[str]


def tag(words: Sequence[str], spoken: tuple[Language, ...], section: str) -> Iterator[Tag]:
    """The longest phrase wins, and then the likeliest language. `words` are folded."""
    done = 0
    for start, word in enumerate(words):
        if start >= done and (found := longest(_openings(word, spoken, section), words, start + 1)):
            done = found[0]
            yield Tag(start, done, frozenset(found[1].split()))


@lru_cache(maxsize=1 << 16)
def _openings(word: str, spoken: tuple[Language, ...], section: str) -> list[Phrases[str]]:
    # A common word of the sentence's own language is never looked up in another: Portuguese "no" is not English "no".
    candidates = spoken[:1] if word in spoken[0].common else spoken
    return [node for language in candidates for node in language.section(section).after(word)]
