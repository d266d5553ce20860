"""Numbers in folded text, in digits or in the words of any language with a table."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from sopguard_validators.languages.detect import languages_of
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.passages import Span

_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,])(?:\d{2,3}(?P=mark))*\d{3}(?:(?!(?P=mark))[.,](?P<fraction>\d+))?")
_PLAIN = re.compile(r"\d+(?:[.,]\d+)?")
_MOST_DIGITS = 40
_MOST_WORDS = 16


class Number(NamedTuple):
    value: Decimal
    span: Span
    in_words: bool
    """True if it has no digits. "un", "bir" and 一 are then often articles rather than counts."""


def find_numbers(folded: str, *, language: Language | None = None) -> list[Number]:
    """Each number, in order, in `language` or else the text's own. Clock times and 1.2.3 are not numbers."""
    found = list(WORD.finditer(folded))
    words = [word[0] for word in found]
    spoken = (language,) if language else languages_of(folded, words)
    numbers = []
    start = 0
    while start < len(words):
        read = number_among(words, start, spoken)
        if read:
            span = Span(found[start].start(), found[read[0] - 1].end())
            numbers.append(Number(read[1], span, not words[start][0].isdecimal()))
        start = read[0] if read else start + 1
    return numbers


def number_among(words: Sequence[str], start: int, spoken: Sequence[Language]) -> tuple[int, Decimal] | None:
    """As `number_at`, in the likeliest language that gives the longest number."""
    candidates = spoken[:1] if words[start] in spoken[0].common else spoken
    readings = filter(None, (number_at(words, start, language) for language in candidates))
    return max(readings, key=lambda reading: reading[0], default=None)


def number_at(words: Sequence[str], start: int, language: Language) -> tuple[int, Decimal] | None:
    """The end and the value of the number that begins at a word."""
    parts: list[Decimal] = []
    end = start
    if start < len(words) and words[start][0].isdecimal():
        digits = value_of_digits(words[start], language.decimal_mark)
        if digits is None:
            return None
        parts, end = [digits], start + 1
    while end - start < _MOST_WORDS:
        joiner = language.number_grammar.match(words, end) if parts else None
        found = language.numbers.match(words, joiner[0] if joiner and "and" in joiner[1].split() else end)
        if not found:
            break
        value, multiplies = found[1]
        if multiplies:
            smaller = [part for part in parts if part < value]
            parts = [part for part in parts if part >= value] + [(sum(smaller) or 1) * value]
        elif not parts or (not words[end - 1][0].isdecimal() and _continues(parts[-1], value, language)):
            parts.append(value)
        else:
            break
        end = found[0]
    return (end, sum(parts, Decimal())) if parts else None


def value_of_digits(digits: str, decimal_mark: str = ".") -> Decimal | None:
    """`decimal_mark` settles only what the digits cannot: whether 1.500 is one and a half or fifteen hundred."""
    if len(digits) > _MOST_DIGITS:
        return None
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not (_PLAIN.fullmatch(digits) and grouped["mark"] == decimal_mark == "."):
        whole = digits[: grouped.start("fraction") - 1] if grouped["fraction"] else digits
        return Decimal(whole.replace(grouped["mark"], "") + "." + (grouped["fraction"] or ""))
    return Decimal(digits.replace(",", ".")) if _PLAIN.fullmatch(digits) else None


def _continues(last: Decimal, value: Decimal, language: Language) -> bool:
    """Twenty five is one number, and so are soixante quinze and five-and-twenty. Five ten is two."""
    if language.ones_first and last < 10 <= value < 100 and value % 10 == 0:
        return True
    room = max((size for size in (10, 20, 100, 1000, 1_000_000) if last and last % size == 0), default=0)
    return value < room
