"""A config's timers as sources. Their rules were cut from the instructions, and a bot may still speak of them."""

from collections.abc import Iterable

from sopguard_validators.claims.shapes import Source
from sopguard_validators.contract.config import Timer
from sopguard_validators.text.durations import describe

_EVENTS = {
    "close": "This chat closes",
    "handoff": "This chat is transferred to a human agent",
    "message": "A reminder is sent",
}
_BASELINES = {"idle": "after {} of inactivity", "fixed": "{} after it starts"}


def timer_sources(timers: Iterable[Timer]) -> list[Source]:
    """What each served timer does, in a plain sentence, and then the SOP's own wording of it."""
    sources = []
    for timer in timers:
        if event := _EVENTS.get(timer.action):
            wait = _BASELINES[timer.mode].format(describe(timer.delay_seconds))
            conditions = (*timer.when, *(["counting working time only"] if timer.clock == "business" else []))
            limits = f" ({'; '.join(conditions)})" if conditions else ""
            sources.append(Source(kind="instruction", text=f"{event} {wait}{limits}.\n{timer.rule or ''}".strip()))
    return sources
