"""Cut a long SOP into parts that a model can write back in full."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import ceil

from sopguard_validators.text.passages import Span, merge, sentences

_SECTION = re.compile(r"(?<=\n)(?=#{1,6}\s|【|\*\*[^\n]{1,80}\*\*:?\s*\n)")
_PARAGRAPH = re.compile(r"\n[ \t\r]*\n(?=[ \t]*\S)")
_LINE = re.compile(r"\n(?=[ \t]*\S)")
_WORD = re.compile(r"[\s，、](?=\S)")


def split(source: str, whole: Span, size: int, keep_together: Iterable[Span]) -> list[Span]:
    """Consecutive parts that cover `whole`, cut at the strongest boundary near each limit.

    No cut falls inside a span of `keep_together`, so a part can be larger than `size`.
    """
    if whole.end - whole.start <= size:
        return [whole]
    levels = _boundaries(source, whole, merge(keep_together))
    parts = []
    start = whole.start
    while (left := whole.end - start) > size:
        even_share = ceil(left / ceil(left / size))
        end = _best_cut(levels, start + even_share // 2, start + even_share, start + size)
        if end is None:
            break
        parts.append(Span(start, end))
        start = end
    return [*parts, Span(start, whole.end)]


def _boundaries(source: str, whole: Span, uncut: Sequence[Span]) -> list[list[int]]:
    """The places where a part may start, strongest kind first."""
    starts = [span.start for span in uncut]

    def allowed(position: int) -> bool:
        index = bisect_left(starts, position) - 1
        return whole.start < position < whole.end and (index < 0 or uncut[index].end <= position)

    section, paragraph, line, word = (
        [found.end() for found in pattern.finditer(source, *whole)] for pattern in (_SECTION, _PARAGRAPH, _LINE, _WORD)
    )
    sentence = [whole.start + span.start for span in sentences(whole.of(source))]
    return [list(filter(allowed, level)) for level in (section, paragraph, line, sentence, word)]


def _best_cut(levels: list[list[int]], earliest: int, ideal: int, latest: int) -> int | None:
    for level in levels:
        if in_reach := level[bisect_right(level, earliest) : bisect_right(level, latest)]:
            return min(in_reach, key=lambda position: abs(position - ideal))
    beyond = (level[index] for level in levels if (index := bisect_right(level, latest)) < len(level))
    return min(beyond, default=None)
