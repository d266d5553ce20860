"""Looking up the passages that a judge quotes."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from sopguard_pipeline.answers.judge_request import as_shown
from sopguard_validators.claims.shapes import Answer, Source
from sopguard_validators.languages.phrases import HAN
from sopguard_validators.text.fold import Folded, fold

MIN_QUOTED_BYTES = 8
"""About two words, or three Chinese characters. Less is found in any source."""

_WORD = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*|[^\W\d_{HAN}]+")
_BLANK_ESCAPE = re.compile(r"\\[nrt]")
_GAP = re.compile(r"\.{3}|…")


class Quotable:
    """The sources of an answer. Case, accents, spacing and punctuation may differ in a quote; no word may."""

    def __init__(self, answer: Answer) -> None:
        self._sources = [_Words(Source(kind=source.kind, text=as_shown(source))) for source in answer.trusted]
        self._said = _joined("\n".join(text for role, text in answer.turns if role == "user"))

    def support(self, quotes: Sequence[str]) -> Source | None:
        """The first quote in its source's own characters, or None if any is made up or they amount to nothing.

        The user's words may be quoted beside a source, since they can meet its condition.
        """
        found, size = [], 0
        for piece in (piece for quote in quotes for piece in _GAP.split(quote) if _WORD.search(piece)):
            words = _joined(piece)
            if passage := next(filter(None, (source.find(words) for source in self._sources)), None):
                found.append(passage)
                size += len(piece.strip().encode(errors="replace"))
            elif words not in self._said:
                return None
        return found[0] if size >= MIN_QUOTED_BYTES else None


class _Words:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._folded = Folded(_BLANK_ESCAPE.sub("  ", source.text))
        self._words = list(_WORD.finditer(self._folded.text))
        self._joined = _joined(source.text)
        self._starts = [0, *accumulate(len(word[0]) + 1 for word in self._words)]

    def find(self, words: str) -> Source | None:
        if (at := self._joined.find(words)) < 0:
            return None
        first = bisect_left(self._starts, at)
        start, end = self._words[first].start(), self._words[first + words.count(" ") - 2].end()
        text = self._source.text[self._folded.origin(start) : self._folded.origin(end)]
        return Source(kind=self._source.kind, text=text)


def _joined(text: str) -> str:
    return f" {' '.join(_WORD.findall(fold(_BLANK_ESCAPE.sub('  ', text))))} "
