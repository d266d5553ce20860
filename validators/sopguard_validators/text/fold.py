"""Fold text for reading: one case, no accents, ASCII digits, plain spaces. What is served is never folded."""

import re
import unicodedata
from functools import cache

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f\u4e00-\u9fff]+")  # Han characters fold to themselves
_VARIANTS = {
    "ı": "i",
    "ى": "ي",
    "ة": "ه",
    "ـ": "",
    "’": "'",
    "‘": "'",
    "–": "-",
    "—": "-",
    "−": "-",
    "،": ",",
    "؟": "?",
}


def fold(text: str) -> str:
    """Word tables are folded the same way, so they can be written with their accents."""
    return text.lower() if text.isascii() else _BEYOND_ASCII.sub(_fold_match, text).lower()


class Folded:
    """Folded text that can point back into the text it was made from."""

    def __init__(self, original: str) -> None:
        self._length = len(original)
        self._origins: list[int] | None = None
        if original.isascii():
            self.text = original.lower()
            return
        pieces = list(map(_fold_character, original))
        self.text = "".join(pieces)
        if len(self.text) != len(original) or "" in pieces:
            self._origins = [index for index, piece in enumerate(pieces) for _ in piece]

    def origin(self, position: int) -> int:
        """The offset in the original text of an offset in the folded text."""
        if self._origins is None:
            return position
        return self._origins[position] if position < len(self._origins) else self._length


def _fold_match(found: re.Match[str]) -> str:
    return "".join(map(_fold_character, found[0]))


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category == "Cf":
        return ""
    if category == "No" or "\uac00" <= character <= "\ud7a3":  # ½ and Hangul would fall apart
        return character
    parts = unicodedata.normalize("NFKD", character.casefold())
    return "".join(_VARIANTS.get(part, part) for part in parts if unicodedata.category(part) != "Mn").lower()
