"""Which lines of a long SOP a page shows at first."""

from itertools import groupby
from typing import NamedTuple

from sopguard.diff.shapes import Diff, TextLine

_CONTEXT_LINES = 3
_SHORT_SOP_LINES = 40
_WORTH_FOLDING_LINES = 6


class Run(NamedTuple):
    lines: list[TextLine]
    folded: bool


def fold_unchanged(diff: Diff) -> list[Run]:
    """Fold the stretches that are far from any change, finding or timer."""
    cited = {timer.line for timer in (*diff.timers, *diff.draft_timers)}
    notable = [i for i, line in enumerate(diff.text) if line.changed or line.findings or line.number in cited]
    if len(diff.text) <= _SHORT_SOP_LINES:
        return [Run(list(diff.text), folded=False)]
    shown = {index + offset for index in (0, *notable) for offset in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    runs = []
    for is_shown, group in groupby(enumerate(diff.text), key=lambda item: item[0] in shown):
        lines = [line for _, line in group]
        runs.append(Run(lines, folded=not is_shown and len(lines) >= _WORTH_FOLDING_LINES))
    return runs
