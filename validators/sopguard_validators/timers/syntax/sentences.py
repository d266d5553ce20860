"""An SOP as sentences, each knowing its place in the layout: heading, table row, list item or prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sopguard_validators.languages.detect import Mixture, is_joining_word
from sopguard_validators.text import passages
from sopguard_validators.text.durations import can_be_unit
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.lexer import QUOTE
from sopguard_validators.timers.syntax.statement import Statement

Role: TypeAlias = Literal["heading", "row", "item", "prose"]

_BULLET = r"[-*•·+>–]\s+"
_ORDINAL = r"[(（]?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})(?:[.)]\s+|[、）º°])"
_BARE_ORDINAL = r"\d{1,2}(?:\.\d{1,2})+\s+(?=[A-Z])|\d{1,2}\.(?=[\u3400-\u9fff])"
_FIRST_CELL = r"\d{1,2}(?:;\s*|,(?=[^,]+,\S))"  # in "2,10 min,remind" the wait is not 2.10 minutes
_MARKER = re.compile(rf"(?:{_BULLET}|{_ORDINAL}|{_BARE_ORDINAL}|{_FIRST_CELL}|[①-⑳]\s*){{1,3}}")
_HEADING = re.compile(
    r"#{1,6}\s.{0,160}|\*\*[^*]{1,80}\*\*[:：]?|【[^】]{1,40}】|\[[^\]]{1,60}\]|={2,}[^=]{1,80}={2,}|<\w+>|.{1,80}\n\s*[=-]{3,}"
)
_CLOSING_TAG = re.compile(r"</\w+>")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_KEY = re.compile(r"[\w -]{1,24}[:=]")
_FULL_STOP = re.compile(r"\.(?:$|\s+[A-Z])")
_SHORTEST_WRAPPED = 40
_RULING = "-=_*|｜:+~.─━ \t"
_LONGEST_ROW = 400
_QUOTATION = re.compile(passages.QUOTED)
_QUOTATION_MARK = re.compile(rf"[{passages.QUOTATION_MARKS}]")
_JSON_MEMBER = re.compile(r'[{\[\s]*"[\w -]{1,40}"\s*:')
_SHORTENED = re.compile(r"(?:\d|\w\s)\s?(?P<unit>[^\W\d_]{2,4})\.$|\d\.$")


@dataclass(slots=True, eq=False)
class Sentence:
    source: str = field(repr=False)
    index: int
    span: Span
    """Without its list marker."""
    line: Span
    role: Role
    marker: Span
    """The list marker before it, which is empty unless it opens an item."""
    statement: Statement
    quotes: list[Span]
    """The inside of each quotation."""

    @property
    def text(self) -> str:
        return self.span.of(self.source)

    @property
    def kinds(self) -> Kinds:
        return self.statement.kinds

    @property
    def is_blank(self) -> bool:
        """A rule across a table, a closing tag, or other punctuation."""
        if self.source[self.span.start] == "<":
            return bool(_CLOSING_TAG.fullmatch(self.text))
        return not self.text.strip(_RULING)

    @property
    def has_blank(self) -> bool:
        """A template's variable, or a value that the author left open."""
        return "{" in self.statement.words or "??" in self.statement.folded

    @property
    def introduces(self) -> bool:
        return self.role == "heading" or self.text.rstrip("*").endswith((":", "："))

    def locate(self, first: int, end: int) -> Span:
        """Where a run of words is in the source. It reaches to the next word, so it takes a quotation whole."""
        statement = self.statement
        if not first and end == len(statement.words):
            return self.span
        start = self.span.start + (statement.offsets[first] if first else 0)
        stop = self.span.start + statement.offsets[end] if end < len(statement.words) else self.span.end
        return passages.trim(self.source, Span(start, max(start, stop)))


def split(source: str, mixture: Mixture) -> list[Sentence]:
    sentences: list[Sentence] = []
    statements: dict[str, Statement] = {}  # SOPs repeat themselves
    for line in _unwrapped_lines(source):
        role, spans = _layout(source, line)
        for span in spans:
            masked, quotes = _mask_quotations(source, span)
            if masked not in statements:
                statements[masked] = Statement(masked, mixture)
            marker = Span(line.start if span is spans[0] else span.start, span.start)
            sentences.append(Sentence(source, len(sentences), span, line, role, marker, statements[masked], quotes))
    return sentences


def _unwrapped_lines(source: str) -> Iterator[Span]:
    """Lines as their author thinks of them: joined where a sentence was wrapped, or a heading underlined."""
    pending: Span | None = None
    last = Span(0, 0)
    for line in passages.lines(source):
        is_next = pending and source.count("\n", last.end, line.start) == 1
        if pending and is_next and _runs_on(last.of(source), line.of(source)):
            pending = Span(pending.start, line.end)
        else:
            yield from [pending] if pending else []
            pending = line
        last = line
    yield from [pending] if pending else []


def _runs_on(upper: str, lower: str) -> bool:
    if lower[0] == "=" or lower.startswith("---"):
        return bool(_UNDERLINE.fullmatch(lower)) and upper[-1].isalnum()
    if not (upper[-1].isalnum() or upper[-1] == ",") or not (lower[0].islower() or lower[0].isdecimal()):
        return False
    if upper[0] in "#|" or _MARKER.match(lower) or _KEY.match(lower):
        return False
    # Some authors end no line with a stop and begin none with a capital. Their lines are not wrapped.
    is_punctuated = (
        not upper.islower()
        and len(upper) >= _SHORTEST_WRAPPED
        and lower[0].islower()
        and bool(_FULL_STOP.search(lower))
    )
    return is_punctuated or is_joining_word(upper.rpartition(" ")[2])


def _layout(source: str, line: Span) -> tuple[Role, list[Span]]:
    text = line.of(source)
    if ("|" in text or "｜" in text or "\t" in text[4:]) and len(text) <= _LONGEST_ROW:
        return "row", [line]
    if _HEADING.fullmatch(text):
        return "heading", [line]
    marker = _MARKER.match(text)
    body = Span(line.start + marker.end(), line.end) if marker else line
    return "item" if marker else "prose", list(_rejoined(source, passages.sentences_within(source, body)))


def _rejoined(source: str, spans: Iterator[Span]) -> Iterator[Span]:
    pending = next(spans, None)
    if pending is None:
        return
    for span in spans:
        if _stop_is_an_abbreviation(source, pending, span) or _stop_is_in_brackets(source, pending, span):
            pending = Span(pending.start, span.end)
        else:
            yield pending
            pending = span
    yield pending


def _stop_is_in_brackets(source: str, left: Span, right: Span) -> bool:
    closes = source.find(")", *right)
    return (
        closes >= 0
        and source.find("(", right.start, closes) < 0
        and source.rfind("(", *left) > source.rfind(")", *left)
    )


def _stop_is_an_abbreviation(source: str, left: Span, right: Span) -> bool:
    """The stop in "90 seg. de silencio", "10 Min. Stille" or "20. dakikada" ends no sentence."""
    found = _SHORTENED.search(source, max(left.start, left.end - 8), left.end)
    if not found:
        return False
    following = source[right.start : right.start + 16]
    word = found["unit"] or following.partition(" ")[0]
    return can_be_unit(fold(word)) and (not following[0].isupper() or word.istitle())


def _mask_quotations(source: str, span: Span) -> tuple[str, list[Span]]:
    """In an SOP written as JSON the rules themselves are in quotation marks, so those lines stay as they are."""
    text = span.of(source).replace(QUOTE, " ")
    if not _QUOTATION_MARK.search(text) or _JSON_MEMBER.match(text):
        return text, []
    inside = [Span(span.start + found.start() + 1, span.start + found.end() - 1) for found in _QUOTATION.finditer(text)]
    masked = _QUOTATION.sub(lambda quotation: QUOTE.ljust(len(quotation[0])), text)
    return masked, [passages.trim(source, quote) for quote in inside]
