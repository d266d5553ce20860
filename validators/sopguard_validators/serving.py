"""What a host is served for an outcome. The host's settings apply only here, so changing them costs no model call."""

from collections.abc import Iterator, Sequence

from sopguard_validators.checks.constraints import sound_copies
from sopguard_validators.contract.config import Draft, RawConfig, Timer
from sopguard_validators.contract.findings import Finding, Status, quote
from sopguard_validators.contract.result import STRICT, Outcome, Result
from sopguard_validators.timers.codes import CONDITION_UNSURE, DELAY_UNSURE, MESSAGE_UNSURE, NEEDS_HOST
from sopguard_validators.timers.remarks import name
from sopguard_validators.timers.schedule import outlasts

_WITHHOLDING = (CONDITION_UNSURE.name, DELAY_UNSURE.name, MESSAGE_UNSURE.name)
"""Doubts under which a timer could reach the wrong customer, fire at any time at all, or say what is not for them."""


def serve(raw: RawConfig, outcome: Outcome, *, strict: bool = False, extended: bool = False) -> Result:
    """`strict` holds what would need review. `extended` says that the host honours conditions, tasks and the like."""
    status, findings, draft = outcome.status, outcome.findings, outcome.draft
    honoured = _served(_strictly(status, strict), raw.instruction, draft, findings)
    served = honoured
    if not extended and (duties := tuple(host_duties(honoured.timers))):
        status, findings = "review", (*findings, *duties)
        served = _served(_strictly(status, strict), raw.instruction, draft, findings)
        served = served.model_copy(update={"timers": for_plain_host(served.timers)})
    if strict and status == "review":
        findings += (STRICT.found("held until it is reviewed, because the strict setting is on"),)
    return Result(
        raw=raw,
        served=served,
        status=_strictly(status, strict),
        engine=outcome.engine,
        findings=findings,
        usage=outcome.usage,
        draft=None if status == "ok" else draft,
        checks_version=outcome.checks_version,
        extended_timers=honoured.timers,
    )


def for_plain_host(timers: Sequence[Timer]) -> tuple[Timer, ...]:
    """Without the timers that a host would fire wrongly if it knew only the plain fields, and those after them."""
    wrong = [t for t in timers if t.when or t.clock != "wall" or t.action == "task" or _follows_handoff(t, timers)]
    return tuple(t for t in timers if not any(t.mode == w.mode and t.delay_seconds >= w.delay_seconds for w in wrong))


def _strictly(status: Status, strict: bool) -> Status:
    return "held" if strict and status == "review" else status


def _served(status: Status, instruction: str, draft: Draft | None, findings: Sequence[Finding]) -> Draft:
    """Only a draft that passed every check may take text out of the SOP, and a held one gives no timers."""
    if draft is None:
        return Draft(instructions=instruction)
    if status == "ok":
        return draft
    may_fire = status != "held" and all(finding.code not in _WITHHOLDING for finding in findings)
    constraints = sound_copies(instruction, draft.constraints)
    return Draft(instructions=instruction, constraints=constraints, timers=draft.timers if may_fire else ())


def host_duties(timers: Sequence[Timer]) -> Iterator[Finding]:
    """What a host would have to do for each timer that is more than plain."""
    for timer in timers:
        duties = [f"check {quote(condition)}" for condition in timer.when]
        duties += (f"do the {task.kind} task {quote(task.value)}" for task in timer.tasks)
        duties += ["fire it only once"] * timer.once + ["count working time only"] * (timer.clock != "wall")
        duties += ["keep the timer running after the handoff"] * _follows_handoff(timer, timers)
        if duties:
            served = "is served as it is" if timer in for_plain_host(timers) else "is not served"
            yield NEEDS_HOST.found(f"for {name(timer)}, the host would have to {' and '.join(duties)}; it {served}")


def _follows_handoff(timer: Timer, timers: Sequence[Timer]) -> bool:
    return any(outlasts(timer, each) for each in timers if not each.when)
