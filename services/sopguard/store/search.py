"""A search as a regular expression that Python and MongoDB read alike. Stored ids need no folded copy."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from sopguard_validators.text.fold import fold

_ACCENTS = "[\u0300-\u036f\u05b0-\u05c7\u0640\u064b-\u065f\u0670]"
"""Marks that people may leave out: Latin, Greek and Cyrillic accents, and the vowels of Hebrew and Arabic."""


def loose_pattern(search: str) -> str:
    """Matches case-folded text that holds `search`, whatever the accents and the width of either."""
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKC", search).casefold())
    choices = (letter + _spellings().get(fold(letter), "") for letter in bare)
    return f"{_ACCENTS}*".join(f"[{re.escape(characters)}]" for characters in choices)


@cache
def _spellings() -> dict[str, str]:
    """For each plain character, all that fold to it. Decorations such as ª and ⓐ would only lengthen the pattern."""
    found: defaultdict[str, str] = defaultdict(str)
    for character in map(chr, (*range(0x20, 0x3100), *range(0xFF01, 0xFF5F))):
        is_decorated = unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<circle>", "<font>"))
        if character == character.casefold() and len(plain := fold(character)) == 1 and not is_decorated:
            found[plain] += character
    return dict(found)
