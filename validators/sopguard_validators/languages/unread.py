"""Notice text in a language that has no table, so that finding no rule in it is not taken to mean there is none."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from sopguard_validators.languages.detect import Mixture
from sopguard_validators.languages.tables import languages
from sopguard_validators.text.fold import fold

_FOREIGN_LETTERS = 6
"""Fewer may be a name or a greeting."""
_LONGEST_NAME = 24
_ENOUGH_WORDS = 12
_KNOWN_SHARE = 0.05


def is_unread(folded: str, words: Sequence[str]) -> bool:
    """Whether a sentence is in an unknown script, or has more telltale words of other languages than of any table's."""
    foreign = 0 if folded.isascii() else len(_unknown_letters().findall(folded))
    if foreign >= _FOREIGN_LETTERS and (foreign > _LONGEST_NAME or not _could_give_a_name(words)):
        return True
    telltales = _telltales().intersection(words)
    return len(telltales) > 1 and all(len(each.common.intersection(words)) <= len(telltales) for each in languages())


def _could_give_a_name(words: Sequence[str]) -> bool:
    """Whether the rest is a sentence of a known language, with no number that could be a wait."""
    is_known = any(len(language.common.intersection(words)) > 1 for language in languages())
    return is_known and not any(word[0].isdecimal() for word in words)


def may_hold_unread(mixture: Mixture) -> bool:
    """A cheap test of a whole text, which spares most SOPs the test of each sentence."""
    has_other_script = not mixture.folded.isascii() and _unknown_letters().search(mixture.folded)
    return bool(has_other_script) or len(_telltales().intersection(mixture.latin_words)) > 1


def reads_as_no_language(mixture: Mixture) -> bool:
    """Whether a text in Latin letters lacks the common words that any prose in a known language has."""
    words = mixture.latin_words
    if len(words) < _ENOUGH_WORDS or any(language.letters for language in mixture.languages):
        return False
    return all(sum(map(each.common.__contains__, words)) < _KNOWN_SHARE * len(words) for each in mixture.languages)


@cache
def _unknown_letters() -> re.Pattern[str]:
    return re.compile(rf"[^\W\d_a-z{''.join(language.letters for language in languages())}]")


@cache
def _telltales() -> frozenset[str]:
    lines = files(__package__).joinpath("other_languages.txt").read_text("utf-8").splitlines()
    words = frozenset(fold(" ".join(line.partition(":")[2] for line in lines if not line.startswith("#"))).split())
    return words.difference(*(language.common for language in languages()))
