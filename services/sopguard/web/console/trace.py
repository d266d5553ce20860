"""A conversation played against timers, laid out on one axis."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.durations import find_durations
from sopguard_validators.text.fold import fold
from sopguard_validators.timers.schedule import Schedule

_SEPARATOR = re.compile(r"[;；，、،\n]|(?<!\d),|,(?!\d)")
"""A comma between digits may be a decimal one, so it separates nothing."""
_MAX_MOMENTS = 50
_LATEST_SECONDS = 365 * 86400
_MAX_TICKS = 5
_TICK_SECONDS = (1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


@dataclass(frozen=True, slots=True)
class Event:
    at: float
    timer: Timer | None
    """None where the user writes."""
    too_late: bool = False
    """The conversation had ended by then."""


@dataclass(frozen=True, slots=True)
class Trace:
    events: list[Event]
    ended_at: float | None
    notes: tuple[str, ...]
    """Why a timer is missing."""
    ticks: list[int]
    """Round times, from 0 to past the last event."""

    def x(self, seconds: float) -> str:
        return f"{100 * seconds / self.ticks[-1]:.2f}%"


def play(timers: Sequence[Timer], activity: str) -> Trace:
    """`activity` lists when the user writes, such as `5 min, 1 h 10 min`. A bare number is minutes."""
    items = {item.strip() for item in _SEPARATOR.split(activity)} - {""}
    if len(items) > _MAX_MOMENTS:
        raise InputError(f"a trace may have {_MAX_MOMENTS} moments at most")
    moments = set(map(_moment, sorted(items)))
    schedule = Schedule(timers, activity=moments)
    ended_at = schedule.ended_at
    events = [Event(moment, None, too_late=ended_at is not None and moment > ended_at) for moment in moments]
    events += [Event(firing.at, firing.timer) for firing in schedule.firings]
    events.sort(key=lambda event: event.at)
    return Trace(events, ended_at, schedule.notes, _ticks(events[-1].at if events else 600))


def _moment(text: str) -> float:
    folded = fold(text).removesuffix(".")
    whole = [found for found in find_durations(folded) if found.span == (0, len(folded)) and found.up_to is None]
    if re.search(r"\d,\d", folded):
        raise InputError(f"{quote(text)} can be read two ways; write 1.5 for a fraction, and 1, 5 for two times")
    if re.fullmatch(r"\d+(\.\d+)?", folded):
        seconds = float(folded) * 60
    elif whole:
        seconds = whole[0].seconds
    else:
        raise InputError(f"{quote(text)} is not a time; write times such as 45 s, 12 min or 1 h 30 min, with commas")
    if seconds > _LATEST_SECONDS:
        raise InputError(f"{quote(text)} is more than a year into the conversation")
    return seconds


def _ticks(last: float) -> list[int]:
    days = math.ceil((last + 1) / 86400 / _MAX_TICKS)
    step = next((step for step in _TICK_SECONDS if step * _MAX_TICKS > last), days * 86400)
    return [step * index for index in range(int(last // step) + 2)]
