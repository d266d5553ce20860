"""Tell which tables apply to a text. It matters because "no", "once" and "on" mean different things in each."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

from sopguard_validators.languages.tables import Language, languages


def main_language(words: Sequence[str], default: Language | None = None) -> Language:
    """The Latin-script language with most common words here. `default` has a head start of one word."""
    default = default or languages()[0]
    votes = Counter(chain.from_iterable(filter(None, map(_speakers().get, words))))
    if not votes:
        return default
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] > votes[default] + (default in votes) else default


def languages_of(folded: str, words: Sequence[str], default: Language | None = None) -> tuple[Language, ...]:
    """The tables to read a text with, the likeliest first."""
    english = languages()[0]
    by_script = [] if folded.isascii() else [language for letters, language in _scripts() if letters.search(folded)]
    main = main_language(words, default)
    speakers = _speakers()
    borrowed = [speakers[word][0] for word in words if len(word) > 2 and word in speakers and word not in main.common]
    return tuple(dict.fromkeys([main, *by_script, default or english, english, *borrowed[:1]]))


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
