"""Play timers against a conversation: what fires, and when. Times are seconds on any clock that the caller likes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.errors import InputError


@dataclass(frozen=True, slots=True)
class Firing:
    """One timer going off."""

    at: float
    timer: Timer


class Schedule:
    """The timers of one conversation. It keeps no state and reads no clock, so any process can rebuild it and ask."""

    def __init__(self, timers: Iterable[Timer], *, started_at: float = 0, activity: Iterable[float] = ()) -> None:
        """`started_at` is when the timers were first registered; `activity` is when the user, not the bot, acted."""
        start = _finite(started_at, "started_at")
        moments = {_finite(moment, "activity") for moment in activity}
        baselines = sorted({start, *(moment for moment in moments if moment > start)})
        # At one instant a message goes out before the close that would cut it off.
        due = sorted(_due(timers, baselines), key=lambda firing: (firing.at, firing.timer.action != "message"))
        last = next((index for index, firing in enumerate(due) if firing.timer.action != "message"), len(due))
        self._firings = tuple(due[: last + 1])

    @property
    def firings(self) -> tuple[Firing, ...]:
        """Everything that fires, in order, if the user does nothing more. A close or a handoff is always last."""
        return self._firings

    def due(self, now: float, *, after: float | None = None) -> tuple[Firing, ...]:
        """What has fired by `now`. Pass the previous call's `now` as `after` to get each firing once."""
        now = _finite(now, "now")
        since = -math.inf if after is None else _finite(after, "after")
        return tuple(firing for firing in self._firings if since < firing.at <= now)

    def next(self, now: float) -> Firing | None:
        """The first firing later than `now`: the time to wake up for."""
        now = _finite(now, "now")
        return next((firing for firing in self._firings if firing.at > now), None)

    def ended(self, now: float) -> bool:
        """Whether a close or a handoff has fired by `now`."""
        return any(firing.timer.action != "message" for firing in self.due(now))


def _due(timers: Iterable[Timer], baselines: list[float]) -> Iterator[Firing]:
    silences = list(zip(baselines, [*baselines[1:], math.inf], strict=True))
    for timer in timers:
        # Activity at the very instant of a firing comes first: a user who has just written is not idle.
        for start, end in silences if timer.mode == "idle" else [(baselines[0], math.inf)]:
            if start + timer.delay_seconds < end:
                yield Firing(start + timer.delay_seconds, timer)


def _finite(moment: float, name: str) -> float:
    if isinstance(moment, bool) or not isinstance(moment, int | float) or not math.isfinite(moment):
        raise InputError(f"{name} must be a finite number of seconds, such as datetime.timestamp() gives: {moment!r}")
    return moment
