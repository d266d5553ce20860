"""Compare one timer with the firing that it stands for."""

from collections.abc import Iterator

from sopguard_validators.config import Action, Mode, Timer
from sopguard_validators.findings import Code, quote
from sopguard_validators.text.durations import describe
from sopguard_validators.timers import codes
from sopguard_validators.timers.cues import kinds
from sopguard_validators.timers.timeline import Expected

_COUNTS_FROM: dict[Mode, str] = {"idle": "the user's last message", "fixed": "the start of the conversation"}
_QUOTATION_MARKS = "\"'“”„‘’«»「」『』"


def name(timer: Timer) -> str:
    return f"the {timer.mode} {timer.action} at {describe(timer.delay_seconds)}"


def differences(timer: Timer, firing: Expected, source: str) -> Iterator[tuple[Code, str]]:
    """A reading that the source could bear, though not the likeliest, is undecided rather than wrong."""
    step = firing.step
    if timer.mode != firing.mode:
        says = (
            f"{step.wording} counts from {_COUNTS_FROM[firing.mode]}, so its timer is {firing.mode}, not {timer.mode}"
        )
        if step.mode_is_stated:
            yield codes.WRONG_MODE, says
        else:
            yield codes.UNDECIDED, f"{step.wording}: does it count from {_COUNTS_FROM[timer.mode]}?"
    if timer.action not in firing.actions and not _hints_at(firing, timer.action):
        yield codes.WRONG_ACTION, f"{step.wording} asks for a {firing.actions[0]}, not a {timer.action}"
    elif timer.action != firing.actions[0] and not step.doubt:
        yield codes.UNDECIDED, f"{step.wording}: is that a {timer.action}, or a {firing.actions[0]}?"
    if timer.delay_seconds not in map(round, firing.delays):
        if not (step.is_adrift and timer.delay_seconds > firing.delay):
            yield _wrong_delay(timer, firing)
    elif timer.delay_seconds != round(firing.delay) and not step.doubt:
        likelier = f"at {describe(firing.delay)}, as it seems, or at {describe(timer.delay_seconds)}"
        yield codes.UNDECIDED, f"{step.wording}: is it due {likelier}? Say what the wait counts from."
    if timer.message is not None and not _is_quoted(timer.message, firing, source):
        quoted = f"says {quote(step.messages[0].of(source))}" if step.messages else "quotes no such message"
        yield codes.MESSAGE_CHANGED, f"{name(timer)} sends {quote(timer.message)}, but its rule {quoted}"


def _hints_at(firing: Expected, action: Action) -> bool:
    """A plain "send" or "tell" is thin evidence against an ending that the same words mention."""
    said = firing.step.kinds
    if firing.ends or said & kinds("remind", "quote", "soon", "before_end"):
        return False
    return "announced" in said or (action == "handoff" and "route" in said)


def is_unsummed(timer: Timer, firing: Expected) -> bool:
    return firing.after is not None and timer.delay_seconds == firing.step.seconds != firing.delay


def _wrong_delay(timer: Timer, firing: Expected) -> tuple[Code, str]:
    action: Action = firing.actions[0]
    due = f"the {action} is due at {describe(firing.delay)}, not {describe(timer.delay_seconds)}"
    if firing.after and is_unsummed(timer, firing):
        return (
            codes.CHAIN_NOT_SUMMED,
            f"{firing.step.wording} follows a wait of {describe(firing.after.delay)}, so {due}",
        )
    return codes.WRONG_DELAY, f"by {firing.step.wording}, {due}"


def _is_quoted(message: str, firing: Expected, source: str) -> bool:
    """Without quotation marks, the message can only be some of the rule's own words."""
    steps = [firing.step, *firing.restated_by]
    quoted = [_plain(span.of(source)) for step in steps for span in step.messages]
    if quoted:
        return _plain(message) in quoted
    line = firing.step.parts[-1].sentence.line
    nearby = source[firing.step.span.start : min(line.end, firing.step.span.end + 600) + 600]
    return bool(_plain(message)) and _plain(message) in _plain(nearby)


def _plain(text: str) -> str:
    return " ".join(text.strip().strip(_QUOTATION_MARKS).split())
