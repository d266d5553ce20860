"""Put a raw config and the work on its instruction together into what is served."""

from sopguard_pipeline.enhance import codes
from sopguard_pipeline.enhance.rules import rules_outcome
from sopguard_validators.checks.ownership import check_not_owned
from sopguard_validators.contract.config import Draft, RawConfig
from sopguard_validators.contract.result import RULES_ENGINE, Outcome, Result
from sopguard_validators.timers.read import read_timeouts
from sopguard_validators.timers.reading import Reading


def assemble(raw: RawConfig, outcome: Outcome, *, strict: bool = False) -> Result:
    if replaced := check_not_owned(raw.to_dict()):
        status = "review" if outcome.status == "ok" else outcome.status
        outcome = outcome.model_copy(update={"status": status, "findings": (*outcome.findings, *replaced)})
    return Result.of(raw, outcome, strict=strict)


def pending(raw: RawConfig, last: Result | None, *, strict: bool = False) -> Result:
    """What to serve until the work is done: the whole SOP, and timers only where they are known to be right."""
    reading = read_timeouts(raw.instruction)
    if last and _rules_stand(last, reading):
        timers, engine, origin = last.timers, last.engine, "the last served timers, whose rules are unchanged"
    else:
        rules = assemble(raw, rules_outcome(reading), strict=strict)
        timers, engine = rules.timers, RULES_ENGINE
        origin = "the rules engine's timers" if timers else "no timers"
    finding = codes.PENDING.found(f"not enhanced yet; serving the whole SOP with {origin}")
    return Result(raw, Draft(instructions=raw.instruction, timers=timers), "pending", engine, (finding,))


def timeout_passages(instruction: str) -> tuple[str, ...]:
    """Everything that is or may be a timeout rule. Two SOPs with equal passages have the same timeout rules."""
    return _passages(read_timeouts(instruction))


def _passages(reading: Reading) -> tuple[str, ...]:
    return tuple(_single_spaced(span.of(reading.source)) for span in reading.passages)


def _rules_stand(last: Result, reading: Reading) -> bool:
    before, now = set(timeout_passages(last.raw.instruction)), set(_passages(reading))
    if not last.timers:
        return before == now
    text = _single_spaced(reading.source)
    return now <= before and all(_single_spaced(timer.rule or "") in text for timer in last.timers)


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
