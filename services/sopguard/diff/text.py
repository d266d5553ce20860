"""Two texts, word by word. It rests on the checks' own alignment, so a diff shows the changes that findings name."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sopguard.diff.shapes import Segment, TextLine
from sopguard_validators.contract.findings import Finding
from sopguard_validators.text.alignment import Change, align
from sopguard_validators.text.passages import Span

_LINE_BREAK = re.compile(r"\r\n?|\n")
_BLANK = re.compile(r"\s*")
_MOST_WEIGHT = 80
"""A change counts as at most this long, or one long insertion would swallow the unchanged text around it."""


def word_diff(before: str, after: str) -> tuple[Segment, ...]:
    """The `same` and `removed` segments spell `before` exactly. A change in blank space alone is not shown."""
    segments = []
    position = 0
    for removed, added in _without_chance_matches(align(before, after).changes):
        text = added.of(after)
        if text and removed.start == removed.end:
            text = _with_spacing(after, added, follows_word=bool(before[removed.start - 1 : removed.start].strip()))
        segments += [
            Segment(kind="same", text=before[position : removed.start]),
            Segment(kind="removed", text=removed.of(before)),
            Segment(kind="added", text=text),
        ]
        position = removed.end
    segments.append(Segment(kind="same", text=before[position:]))
    return tuple(segment for segment in segments if segment.text)


def _without_chance_matches(changes: Iterable[Change]) -> list[Change]:
    """A comma or a word that two different passages share would shred them. They read better as one replacement."""
    joined: list[Change] = []
    for change in changes:
        while joined and _match_by_chance(joined[-1], change):
            removed, added = joined.pop()
            change = Change(Span(removed.start, change.removed.end), Span(added.start, change.added.end))
        joined.append(change)
    return joined


def _match_by_chance(first: Change, second: Change) -> bool:
    """Whether both changes write something, and on average more than lies between them."""
    written = [min(change.added.end - change.added.start, _MOST_WEIGHT) for change in (first, second)]
    return all(written) and 2 * (second.removed.start - first.removed.end) < sum(written)


def _with_spacing(text: str, added: Span, *, follows_word: bool) -> str:
    """An insertion brings the blank space that parts it from its neighbour, so a new line stays a line."""
    start, end = added
    while follows_word and start and text[start - 1].isspace():
        start -= 1
    if start == added.start and (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        end = blank.end()
    return text[start:end]


def by_line(segments: Iterable[Segment], findings: Sequence[Finding] = ()) -> tuple[TextLine, ...]:
    waiting: dict[int | None, list[Finding]] = {}
    for finding in findings:
        if finding.line is not None:
            waiting.setdefault(finding.line, []).append(finding)
    return tuple(
        TextLine(number=number, segments=pieces, findings=tuple(waiting.pop(number, ())))
        for number, pieces in _lines(segments)
    )


def _lines(segments: Iterable[Segment]) -> Iterator[tuple[int | None, tuple[Segment, ...]]]:
    pieces: list[Segment] = []
    number, in_source = 1, False
    for segment in segments:
        for index, text in enumerate(_LINE_BREAK.split(segment.text)):
            if index:
                ends_source_line = segment.kind != "added"
                yield number if in_source or (ends_source_line and not pieces) else None, tuple(pieces)
                number, pieces, in_source = number + ends_source_line, [], False
            if text:
                pieces.append(Segment(kind=segment.kind, text=text))
                in_source = in_source or segment.kind != "added"
    if pieces:
        yield number if in_source else None, tuple(pieces)
