"""Vary an example each time it is seen, so that the network cannot learn a rule by its neighbours or its place."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from timer_labels import Example

from sopguard_validators.timers.network import FEATURES, MARKS

_LINE, _PARAGRAPH, _SENTENCE, _TITLE, _DURATION = map(
    FEATURES.index, ("opens_line", "opens_paragraph", "opens_sentence", "title", "duration")
)
_SHORT_LINE, _LONG_LINE = 9, 90
LONGEST = 512


class Remixer:
    """Drops lines of business text, and puts in others from any example in the same language."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._lines: defaultdict[str, list[tuple[Example, range]]] = defaultdict(list)
        for each in examples:
            for rows in _lines(each):
                if _is_business(each, rows) and _SHORT_LINE <= len(rows) <= _LONG_LINE:
                    is_look_alike = each.features[rows, _DURATION].any() or len(each.ids) < _LONG_LINE
                    self._lines[each.language] += [(each, rows)] * (3 if is_look_alike else 1)

    def __call__(self, each: Example) -> Example:
        dropped, added = random.choice((0, 0.4, 0.7, 0.7)), random.choice((0, 0.3, 0.6, 0.8))
        dropped = max(dropped, 1 - LONGEST / len(each.ids))
        lines = _lines(each)
        is_timed = [not _is_business(each, rows) for rows in lines]
        parts: list[tuple[Example, range]] = []
        inline: list[int] = []
        for index, rows in enumerate([*lines, range(0)]):
            beside = is_timed[max(0, index - 1) : index + 1]
            is_edge = any(beside) and (len(beside) == 1 or not all(beside))
            if self._lines[each.language] and random.random() < added * (1 if is_edge else 0.1):
                if parts and is_timed[index - 1] and random.random() < 0.3:
                    inline.append(len(parts))
                parts.append(random.choice(self._lines[each.language]))
            stays = len(rows) < _SHORT_LINE and dropped <= 0.7  # it may be a heading that says whose rules follow
            if rows and (is_timed[index] or stays or random.random() >= dropped):
                parts.append((each, rows))
        return _joined(each, parts or [(each, lines[0])], inline)


def _lines(each: Example) -> list[range]:
    starts = np.flatnonzero(each.features[1:, _LINE]) + 1
    return [range(*edges) for edges in pairwise([0, *starts.tolist(), len(each.ids)])]


def _is_business(each: Example, rows: range) -> bool:
    marks = each.marks[rows.start : rows.stop]
    return not marks[:, MARKS.index("rule")].any() and not (marks[:, MARKS.index("when")] > 0).any()


def _joined(each: Example, parts: Sequence[tuple[Example, range]], inline: Sequence[int]) -> Example:
    arrays = {
        name: np.concatenate([getattr(source, name)[rows.start : rows.stop] for source, rows in parts])[: 2 * LONGEST]
        for name in ("ids", "features", "marks", "choices")
    }
    moved: dict[int, int] = {}
    start = 0
    for index, (source, rows) in enumerate(parts):
        if start < len(arrays["ids"]):
            arrays["features"][start, _LINE] = index > 0 and index not in inline
            arrays["features"][start, _PARAGRAPH] *= arrays["features"][start, _LINE]
        if source is each:
            moved.update(zip(rows, range(start, len(arrays["ids"])), strict=False))
        start += len(rows)
    messages = [
        (moved[row], [moved[at] for at in quotations], chosen)
        for row, quotations, chosen in each.messages
        if all(at in moved for at in (row, *quotations))
    ]
    return replace(each, **arrays, messages=messages)
