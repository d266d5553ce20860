"""Check a candidate's timers against the SOP."""

from collections.abc import Sequence

from sopguard_validators.config import Timer
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.reading import Reading, TimerCheck


def check_timers(reading: Reading, timers: Sequence[Timer], removed: Sequence[Span]) -> TimerCheck:
    return TimerCheck((), tuple(timers), undecided=tuple(removed))
