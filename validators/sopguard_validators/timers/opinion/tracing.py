"""Trace each timer of a schedule to the wait that could have yielded its delay."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from sopguard_validators.contract.config import Action, Mode
from sopguard_validators.timers.rules.parts import Part

Link: TypeAlias = Literal["own", "after", "before", "repeat"]
"""A wait is the delay itself, or counts on from an earlier timer, or back from a later one, or comes round again."""


class Event(NamedTuple):
    """A timer, less its wording."""

    mode: Mode
    delay: int
    action: Action


class Trace(NamedTuple):
    event: Event
    part: Part
    link: Link


def trace(events: Sequence[Event], parts: Sequence[Part], merit: Callable[[Trace], float]) -> list[Trace] | None:
    """The trace of most merit for each event in turn, or None if one has no wait behind it."""
    traces: list[Trace] = []
    for event in sorted(events):
        delays = [other.delay for other in events if other.mode == event.mode]
        unused = (part for part in parts if all(part is not each.part for each in traces))
        options = [Trace(event, part, link) for part in unused for link in _links(part, event, delays)]
        if traces and event.mode == traces[-1].event.mode:
            last = traces[-1]
            options += [Trace(event, last.part, "repeat")] * (event.delay - last.event.delay in _lengths(last.part))
        if not options:
            return None
        traces.append(max(options, key=merit))
    return traces


def left_over(parts: Sequence[Part], traces: Sequence[Trace]) -> list[Part]:
    """The waits that no timer uses, but for one that restates a sum: "another 10 minutes (30 in all)"."""
    sums = {each.event.delay for each in traces if each.link != "own"}
    return [part for part in parts if all(part is not each.part for each in traces) and sums.isdisjoint(_lengths(part))]


def _links(part: Part, event: Event, delays: Sequence[int]) -> Iterator[Link]:
    lengths = _lengths(part)
    earlier = max((delay for delay in delays if delay < event.delay), default=None)
    if event.delay in lengths:
        yield "own"
    if earlier is not None and event.delay - earlier in lengths:
        yield "after"
    if event.action == "message" and any(delay - event.delay in lengths for delay in delays):
        yield "before"


def _lengths(part: Part) -> set[int]:
    """The seconds that a wait can stand for. One with no unit borrows a unit from its sentence, or is minutes."""
    wait = part.wait
    if wait is None or not wait.value:
        return set()
    units = {1} if wait.unit else {60, *(duration.unit for duration in part.sentence.statement.durations)}
    return {round(wait.value * unit) for unit in units}
