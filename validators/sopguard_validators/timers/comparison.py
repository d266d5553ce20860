"""Compare one timer with the firing that it stands for.

A reading that the source could bear, though it is not the likeliest, is undecided rather than wrong.
"""

from collections.abc import Iterator
from typing import TypeAlias

from sopguard_validators.contract.config import Action, Mode, Timer
from sopguard_validators.contract.findings import Code, quote
from sopguard_validators.text.durations import describe
from sopguard_validators.text.passages import QUOTATION_MARKS
from sopguard_validators.timers import codes
from sopguard_validators.timers.rules.timeline import Expected
from sopguard_validators.timers.syntax import kinds as k

Difference: TypeAlias = tuple[Code, str]

_COUNTS_FROM: dict[Mode, str] = {"idle": "the user's last message", "fixed": "the start of the conversation"}
_LONGEST_MESSAGE = 600


def name(timer: Timer) -> str:
    return f"the {timer.mode} {timer.action} at {describe(timer.delay_seconds)}"


def differences(timer: Timer, firing: Expected) -> Iterator[Difference]:
    return filter(None, (compare(timer, firing) for compare in (_mode, _action, _delay, _message)))


def is_unsummed(timer: Timer, firing: Expected) -> bool:
    return firing.after is not None and timer.delay_seconds == firing.step.seconds != firing.delay


def _mode(timer: Timer, firing: Expected) -> Difference | None:
    if timer.mode == firing.mode:
        return None
    rule = firing.step.wording
    if firing.step.mode_is_stated:
        return (
            codes.WRONG_MODE,
            f"{rule} counts from {_COUNTS_FROM[firing.mode]}, so it is {firing.mode}, not {timer.mode}",
        )
    return codes.UNDECIDED, f"{rule}: does it count from {_COUNTS_FROM[timer.mode]}?"


def _action(timer: Timer, firing: Expected) -> Difference | None:
    step, likeliest = firing.step, firing.actions[0]
    if timer.action == likeliest or (timer.action in firing.actions and step.doubt):
        return None
    if timer.action in firing.actions or not step.action_is_stated or _hints_at(timer.action, firing):
        return codes.UNDECIDED, f"{step.wording}: is that a {timer.action}, or a {likeliest}?"
    return codes.WRONG_ACTION, f"{step.wording} asks for a {likeliest}, not a {timer.action}"


def _hints_at(action: Action, firing: Expected) -> bool:
    """Whether the rule has a word for this other action too. A plain "send" is thin evidence against an ending."""
    said = firing.step.kinds
    if action == "message":
        return bool(said & k.REMIND)
    is_thin = not firing.ends and not said & (k.REMIND | k.QUOTE | k.SOON | k.BEFORE_END)
    if action == "handoff":
        return bool((said & k.STAFF and not firing.ends) or (is_thin and said & (k.ANNOUNCED | k.ROUTE)))
    return bool(is_thin and said & k.ANNOUNCED)


def _delay(timer: Timer, firing: Expected) -> Difference | None:
    step, delay = firing.step, timer.delay_seconds
    if delay == round(firing.delay):
        return None
    if delay in map(round, firing.delays) or (step.is_adrift and delay > firing.delay):
        choice = f"at {describe(firing.delay)}, as it seems, or at {describe(delay)}"
        return (
            None if step.doubt else (codes.UNDECIDED, f"{step.wording}: is it due {choice}? Say what it counts from.")
        )
    due = f"the {firing.actions[0]} is due at {describe(firing.delay)}, not {describe(delay)}"
    if firing.after and is_unsummed(timer, firing):
        return codes.CHAIN_NOT_SUMMED, f"{step.wording} follows a wait of {describe(firing.after.delay)}, so {due}"
    return codes.WRONG_DELAY, f"by {step.wording}, {due}"


def _message(timer: Timer, firing: Expected) -> Difference | None:
    """Where the rule has no quotation marks, a message can only be words that stand in it or just after it."""
    if timer.message is None:
        return None
    source, sent = firing.step.sentence.source, _plain(timer.message)
    quoted = [span.of(source) for step in (firing.step, *firing.restated_by) for span in step.messages]
    if quoted:
        is_faithful = sent in map(_plain, quoted)
    else:
        span = firing.step.span
        earlier = firing.step.follows.messages if firing.step.follows and not firing.ends else []  # "send it again"
        nearby = [source[span.start : span.end + _LONGEST_MESSAGE], *(message.of(source) for message in earlier)]
        is_faithful = bool(sent) and any(sent in _plain(text) for text in nearby)
    says = f"says {quote(quoted[0])}" if quoted else "quotes no such message"
    return (
        None
        if is_faithful
        else (codes.MESSAGE_CHANGED, f"{name(timer)} sends {quote(timer.message)}, but its rule {says}")
    )


def _plain(text: str) -> str:
    return " ".join(text.strip().strip(QUOTATION_MARKS).split())
