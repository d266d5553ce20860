"""Timers over the chat route. The host keeps a conversation's timeline, and sends it with each request."""

from collections.abc import Sequence
from typing import Annotated, Self, TypeAlias

from pydantic import Field, StrictBool

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.shape import JsonObject, Shape
from sopguard_validators.timers.hours import LATEST, Hours
from sopguard_validators.timers.schedule import Firing, Schedule

UnixTime: TypeAlias = Annotated[float, Field(ge=0, le=LATEST, strict=True)]

_MAX_EVENTS = 5000


class Timeline(Shape):
    """What has happened in a conversation, in Unix seconds. An empty one starts the timers."""

    started_at: UnixTime | None = None
    activity: tuple[UnixTime, ...] = Field(default=(), max_length=_MAX_EVENTS)
    """When the user acted. The server adds each message that it answers."""
    speech: tuple[tuple[UnixTime, UnixTime | None], ...] = Field(default=(), max_length=_MAX_EVENTS)
    """When a voice bot began and stopped talking."""
    handled: dict[str, StrictBool] = Field(default_factory=dict)
    """Whether each firing so far did fire. The server adds each one that it runs."""

    def at(self, now: float, *, user_acts: bool) -> Self:
        started_at = now if self.started_at is None else self.started_at
        activity = (*self.activity, now) if user_acts else self.activity
        return self.model_copy(update={"started_at": started_at, "activity": activity})

    def after(self, firing: Firing, *, fired: bool) -> Self:
        return self.model_copy(update={"handled": self.handled | {firing.id: fired}})


def outlook(
    timeline: Timeline, timers: Sequence[Timer], hours: Hours | None, now: float
) -> tuple[Firing | None, JsonObject]:
    """The first firing that is due, and what the response says of the schedule."""
    schedule = Schedule(timers, hours=hours, **dict(timeline))
    due = next(iter(schedule.due(now, skip_stale=True)), None)
    coming = due or schedule.next(now)
    return due, {"next_at": coming and coming.at, "ended": schedule.ended(now) and not due, "notes": schedule.notes}
