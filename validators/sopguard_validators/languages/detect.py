"""Tell which tables apply to a text. It matters because "no", "once" and "on" mean different things in each."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.text.fold import fold

_LATIN_WORD = re.compile(r"[a-z]+")
_SHORTEST_EVIDENCE = 3
"""Shorter words turn up in too many languages, and in abbreviations."""


class Mixture:
    """The languages of a whole text. Operators switch between them from sentence to sentence, and within one."""

    def __init__(self, text: str) -> None:
        self.folded = fold(text)
        self.latin_words: list[str] = _LATIN_WORD.findall(self.folded)
        self._main = main_language(self.latin_words)
        self._usual = _with_scripts(self._main, self.folded)
        self._borrowed = {
            word
            for word in _speakers().keys() & self.latin_words
            if len(word) >= _SHORTEST_EVIDENCE and word not in self._main.common
        }
        others = {language for word in self._borrowed for language in _speakers()[word]}
        self.languages = tuple(dict.fromkeys([*self._usual, *(each for each in languages() if each in others)]))

    def languages_of(self, words: Sequence[str]) -> tuple[Language, ...]:
        """The tables to read one of its sentences with, the likeliest first."""
        borrowed = next((word for word in words if word in self._borrowed), None) if self._borrowed else None
        if borrowed is None:
            return self._usual
        return tuple(dict.fromkeys([main_language(words, self._main), *self._usual, _speakers()[borrowed][0]]))


def main_language(words: Sequence[str], default: Language | None = None) -> Language:
    """The Latin-script language with most common words here. `default` wins unless it is clearly behind."""
    default = default or languages()[0]
    votes = Counter(chain.from_iterable(filter(None, map(_speakers().get, words))))
    if not votes:
        return default
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] > votes[default] + (default in votes) else default


def languages_of(folded: str, words: Sequence[str]) -> tuple[Language, ...]:
    """The tables to read a text with when nothing is known of its surroundings, the likeliest first."""
    return _with_scripts(main_language(words), folded)


def is_joining_word(word: str) -> bool:
    """Whether no sentence can end on this word: for, the, and."""
    return word.endswith(",") or any(word in language.joining for language in _speakers().get(word, ()))


def _with_scripts(main: Language, folded: str) -> tuple[Language, ...]:
    by_script = [] if folded.isascii() else [language for letters, language in _scripts() if letters.search(folded)]
    return tuple(dict.fromkeys([main, *by_script, languages()[0]]))


@cache
def _speakers() -> dict[str, list[Language]]:
    speakers: dict[str, list[Language]] = {}
    for language in languages():
        for word in language.common:
            speakers.setdefault(word, []).append(language)
    return speakers


@cache
def _scripts() -> list[tuple[re.Pattern[str], Language]]:
    return [(re.compile(f"[{language.letters}]"), language) for language in languages() if language.letters]
