"""Notice text in a language that has no table, so that finding no rule in it is not taken to mean there is none."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from sopguard_validators.languages.tables import languages
from sopguard_validators.text.fold import fold

_FOREIGN_LETTERS = 6
"""Fewer may be a name or a greeting."""
_ENOUGH_WORDS = 12
_KNOWN_SHARE = 0.05


def is_unread(folded: str, words: Sequence[str]) -> bool:
    """Whether a sentence is in an unknown script, or has more telltale words of other languages than of any table's."""
    if not folded.isascii() and len(_unknown_letters().findall(folded)) >= _FOREIGN_LETTERS:
        return True
    telltales = _telltales().intersection(words)
    return len(telltales) > 1 and all(len(each.common.intersection(words)) <= len(telltales) for each in languages())


def has_few_known_words(words: Sequence[str]) -> bool:
    """Whether a whole text in Latin letters lacks the common words that any prose in a known language has."""
    latin = [word for word in words if word.isascii() and word.isalpha()]
    if len(latin) < _ENOUGH_WORDS or len(latin) < len(words) / 2:
        return False
    return all(sum(map(each.common.__contains__, latin)) < _KNOWN_SHARE * len(latin) for each in languages())


@cache
def _unknown_letters() -> re.Pattern[str]:
    return re.compile(rf"[^\W\d_a-z{''.join(language.letters for language in languages())}]")


@cache
def _telltales() -> frozenset[str]:
    lines = files(__package__).joinpath("other_languages.txt").read_text("utf-8").splitlines()
    words = frozenset(fold(" ".join(line.partition(":")[2] for line in lines if not line.startswith("#"))).split())
    return words.difference(*(language.common for language in languages()))
