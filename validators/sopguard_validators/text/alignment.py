"""What a text took out of its source, and what it put in. Blank space does not count.

Whole sentences are matched first, which settles nearly everything. Only what lies between them is matched word by word.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from sopguard_validators.text.passages import Span, sentences

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = rf"[^\W{_UNSPACED}]+"
_SIGN = r"[^\s\u200b\ufeff]"
_ADDRESS = r"https?://[!-~]*[a-zA-Z0-9/]|[a-zA-Z0-9][a-zA-Z0-9._+-]{0,63}+@[a-zA-Z0-9.-]*[a-zA-Z0-9]"
TOKEN = re.compile(rf"{_ADDRESS}|(?:(?<!\S)[-+](?=\d))?{_WORD}(?:(?<=\d)[.,:/-](?=\d){_WORD})*|{_SIGN}")
"""A word, a value that a space would break (-1,000.50, an address), or one character: a sign, or a letter of a script
that is written without spaces."""

_CLAUSE_MARKS = frozenset(".,;:!?。，；：！？،؛")
_SMALL_PROBLEM = 40_000
_LARGEST_PROBLEM = 1_000_000_000


class Change(NamedTuple):
    """One place where the two differ. Either span may be empty."""

    removed: Span
    """In the source."""
    added: Span
    """In the text."""


@dataclass(frozen=True, slots=True)
class Alignment:
    changes: tuple[Change, ...]

    @property
    def removed(self) -> list[Span]:
        return [removed for removed, _ in self.changes if removed.start < removed.end]

    @property
    def added(self) -> list[Span]:
        return [added for _, added in self.changes if added.start < added.end]


class _Pieces:
    """A stretch of a text, cut into the units that are compared."""

    def __init__(self, text: str, spans: Sequence[Span], end: int) -> None:
        self.keys = [" ".join(span.of(text).split()) for span in spans]
        self._spans = spans
        self._end = end

    def cover(self, indexes: range) -> Span:
        if indexes:
            return Span(self._spans[indexes.start].start, self._spans[indexes[-1]].end)
        position = self._spans[indexes.start].start if indexes.start < len(self._spans) else self._end
        return Span(position, position)


def align(source: str, text: str) -> Alignment:
    if source == text:
        return Alignment(())
    head, tail = _shared_lines(source, text)
    old, new = (_in_sentences(whole, Span(head, len(whole) - tail)) for whole in (source, text))
    changes: list[Change] = []
    for removed, added in _differences(old.keys, new.keys):
        change = Change(old.cover(removed), new.cover(added))
        changes += _by_word(source, text, change) if removed and added else [change]
    return Alignment(tuple(changes))


def _shared_lines(source: str, text: str) -> tuple[int, int]:
    """How many characters at the start, and at the end, are the same whole lines in both. Most of a draft is."""
    head = source.rfind("\n", 0, Prefix.similarity(source, text)) + 1
    same_end = Postfix.similarity(source[head:], text[head:])
    first_break = source.find("\n", len(source) - same_end)
    return head, len(source) - first_break if first_break >= 0 else 0


def _in_sentences(whole: str, within: Span) -> _Pieces:
    spans = [Span(within.start + start, within.start + end) for start, end in sentences(within.of(whole))]
    return _Pieces(whole, spans, len(whole) - len(whole[within.end :].lstrip()))


def _by_word(source: str, text: str, change: Change) -> Iterator[Change]:
    old, new = (
        _Pieces(whole, [Span(*token.span()) for token in TOKEN.finditer(whole, *span)], span.end)
        for whole, span in ((source, change.removed), (text, change.added))
    )
    settled = 0
    for removed, added in _without_chance_matches(_differences(old.keys, new.keys)):
        if len(added) == 1 and len(removed) > 1 and new.keys[added[0]] == old.keys[removed[-1]].capitalize():
            removed, added = removed[:-1], added[:0]  # what follows a cut opening clause starts the sentence now
        if not added:
            removed = _slide_to_clause_edge(old.keys, removed, settled)
        settled = removed.stop
        yield Change(old.cover(removed), new.cover(added))


def _without_chance_matches(differences: Iterable[tuple[range, range]]) -> list[tuple[range, range]]:
    """A few shared words in the middle of new text are a coincidence, and would split one change into many."""
    joined: list[tuple[range, range]] = []
    for removed, added in differences:
        while joined and added and (before := joined[-1][1]) and added.start - before.stop < len(before) + len(added):
            removed, added = range(joined.pop()[0].start, removed.stop), range(before.start, added.stop)
        joined.append((removed, added))
    return joined


def _slide_to_clause_edge(words: list[str], removed: range, floor: int) -> range:
    """Two clauses that open alike allow several equal cuts. A writer makes the one that starts where a clause does."""
    start, stop = removed.start, removed.stop
    if words[start] in _CLAUSE_MARKS and words[stop : stop + 1] == [words[start]]:
        return range(start + 1, stop + 1)
    while start > 0 and words[start - 1] not in _CLAUSE_MARKS:
        if start <= floor or words[start - 1].lower() != words[stop - 1].lower():
            return removed
        start, stop = start - 1, stop - 1
    return range(start, stop)


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    i = j = 0
    for old_start, new_start, length in _matching_blocks(old, new):
        if i < old_start or j < new_start:
            yield range(head + i, head + old_start), range(head + j, head + new_start)
        i, j = old_start + length, new_start + length


def _matching_blocks(old: list[str], new: list[str]) -> Sequence[tuple[int, int, int]]:
    """difflib keeps runs together as a reader would, but is slow on long input; Indel needs a bit for each pair."""
    size = len(old) * len(new)
    if size <= _SMALL_PROBLEM:
        return SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    if size > _LARGEST_PROBLEM:
        return [(len(old), len(new), 0)]
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(key, len(numbers)) for key in keys] for keys in (old, new)]
    return [(block.a, block.b, block.size) for block in Indel.opcodes(coded[0], coded[1]).as_matching_blocks()]
