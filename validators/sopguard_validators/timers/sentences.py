"""An SOP as sentences, each knowing its place in the layout. A sentence is tagged only when something asks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal, TypeAlias

from sopguard_validators.languages.detect import languages_of, main_language
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.text import passages
from sopguard_validators.text.durations import Duration, durations_among
from sopguard_validators.text.fold import Folded, fold
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import Cue, Kinds, kinds, kinds_of
from sopguard_validators.timers.lexer import QUOTE, tag
from sopguard_validators.timers.meaning import settle

Role: TypeAlias = Literal["heading", "row", "item", "prose"]

_MARKER = re.compile(
    r"(?:[-*•·+>–]\s+|\d{1,2}(?:\.\d{1,2})+\s+(?=[A-Z])|[(（]?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})(?:[.)]\s+|[、）º°])|\d{1,2}\.(?=[\u3400-\u9fff]))+"
)
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]{1,80}\*\*[:：]?|【[^】]{1,40}】|\[[^\]]{1,60}\]|={2,}[^=]{1,80}={2,}|<\w+>")
_QUOTATION = re.compile(passages.QUOTED)
_CELL_BORDER = re.compile(r"[|｜]|\w\t+\w")
_LONGEST_ROW = 400
_FIGURES = kinds("duration", "number")
_JSON_MEMBER = re.compile(r'[{\[\s]*"[\w -]{1,40}"\s*:')
_SHORTENED = re.compile(r"(?:\d|\w\s)\s?(?P<unit>[^\W\d_]{2,4})\.$|\d\.$")


@dataclass(eq=False)
class Sentence:
    source: str = field(repr=False)
    span: Span
    """Without its list marker."""
    line: Span
    role: Role
    opens_line: bool = True
    index: int = 0
    default_language: Language | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        text = self.span.of(self.source).replace(QUOTE, " ")
        self.quotes: list[Span] = []
        self._masked = text if _JSON_MEMBER.match(text) else _QUOTATION.sub(self._mask, text)
        self.folded = fold(self._masked)
        self.words: list[str] = WORD.findall(self.folded)

    def _mask(self, quotation: re.Match[str]) -> str:
        inside = Span(self.span.start + quotation.start() + 1, self.span.start + quotation.end() - 1)
        self.quotes.append(passages.trim(self.source, inside))
        return QUOTE.ljust(len(quotation[0]))

    @property
    def marker(self) -> Span:
        """The list marker before it, which is empty unless it opens an item."""
        return Span(self.line.start if self.opens_line else self.span.start, self.span.start)

    @property
    def text(self) -> str:
        return self.span.of(self.source)

    @cached_property
    def durations(self) -> list[Duration]:
        return list(durations_among(self.words))

    @property
    def has_figures(self) -> bool:
        """Whether it holds a number, or a blank for one."""
        return bool(self.kinds & _FIGURES) or "{" in self.words

    @cached_property
    def spoken(self) -> tuple[Language, ...]:
        return languages_of(self.folded, self.words, self.default_language)

    @property
    def cues(self) -> list[Cue]:
        return self._tagged[0]

    @property
    def kinds(self) -> Kinds:
        """What it says, once negations and message content are accounted for."""
        return self._tagged[1]

    @property
    def mentions(self) -> Kinds:
        """What it speaks of at all."""
        return self._tagged[2]

    @cached_property
    def _tagged(self) -> tuple[list[Cue], Kinds, Kinds]:
        cues = tag(self.words, self.spoken, self.durations, self.quotes)
        mentioned = kinds_of(cues)
        settle(cues, self.words, mentioned)
        settled = kinds_of(cues)
        return cues, settled, mentioned | settled

    def refresh(self) -> None:
        """Take in a change to its cues."""
        self.__dict__["_tagged"] = self.cues, kinds_of(self.cues), self.mentions

    def locate(self, first: int, end: int) -> Span:
        """Where a run of words is in the source. It reaches to the next word, so it takes a quotation whole."""
        start = self._offsets[first] if first else self.span.start
        stop = self._offsets[end] if end < len(self.words) else self.span.end
        return passages.trim(self.source, Span(start, max(start, stop)))

    @cached_property
    def _offsets(self) -> list[int]:
        folded = Folded(self._masked)
        return [self.span.start + folded.origin(word.start()) for word in WORD.finditer(folded.text)]


def split(source: str) -> list[Sentence]:
    found = list(chain.from_iterable(_of_line(source, line) for line in passages.lines(source)))
    language = main_language(list(chain.from_iterable(sentence.words for sentence in found)))
    for index, sentence in enumerate(found):
        sentence.index, sentence.default_language = index, language
    return found


def _of_line(source: str, line: Span) -> Iterator[Sentence]:
    text = line.of(source)
    is_row = bool(_CELL_BORDER.search(text)) and len(text) <= _LONGEST_ROW
    if is_row or _HEADING.fullmatch(text):
        yield Sentence(source, line, line, "row" if is_row else "heading")
        return
    marker = _MARKER.match(text)
    body = Span(line.start + (marker.end() if marker else 0), line.end)
    spans: list[Span] = []
    for span in passages.sentences_within(source, body):
        if spans and _stop_is_an_abbreviation(source, spans[-1], span):
            spans[-1] = Span(spans[-1].start, span.end)
        else:
            spans.append(span)
    yield from (Sentence(source, span, line, "item" if marker else "prose", span == spans[0]) for span in spans)


def _stop_is_an_abbreviation(source: str, left: Span, right: Span) -> bool:
    """The stop in "90 seg. de silencio", "10 Min. Stille" or "20. dakikada" ends no sentence."""
    found = _SHORTENED.search(source, max(left.start, left.end - 8), left.end)
    if not found:
        return False
    following = source[right.start : right.start + 16]
    word = found["unit"] or following.partition(" ")[0]
    is_unit = any(language.can_be_unit(fold(word)) for language in languages())
    return is_unit and (not following[0].isupper() or word.istitle())
