"""Put a raw config and the work on its instruction together into what is served."""

from sopguard_pipeline.enhance import codes
from sopguard_pipeline.enhance.rules import rules_outcome
from sopguard_validators.checks.constraints import sound_copies
from sopguard_validators.checks.ownership import check_not_owned
from sopguard_validators.contract.config import Draft, RawConfig
from sopguard_validators.contract.findings import status_of
from sopguard_validators.contract.result import Outcome, Result
from sopguard_validators.serving import serve
from sopguard_validators.text.passages import single_spaced
from sopguard_validators.timers.extras import noticed
from sopguard_validators.timers.read import Reading, read_timeouts
from sopguard_validators.timers.remarks import listed
from sopguard_validators.validate import check_beside_sop


def assemble(raw: RawConfig, outcome: Outcome, *, strict: bool = False, extended: bool = False) -> Result:
    fields, timers = raw.to_dict(), outcome.draft.timers if outcome.draft and outcome.status != "held" else ()
    if found := (*check_not_owned(fields), *check_beside_sop(fields, timers)):
        status = "review" if outcome.status == "ok" and status_of(found) != "ok" else outcome.status
        outcome = outcome.model_copy(update={"status": status, "findings": (*outcome.findings, *found)})
    return serve(raw, outcome, strict=strict, extended=extended)


def pending(raw: RawConfig, last: Result | None, *, strict: bool = False, extended: bool = False) -> Result:
    """What to serve until the work is done: the whole SOP, and timers only where they are known to be right."""
    reading = read_timeouts(raw.instruction)
    drafted = assemble(raw, rules_outcome(reading), strict=strict, extended=extended)
    if last and _rules_stand(last, reading):
        known, origin = last, "the last served timers, whose rules are unchanged"
    else:
        known, origin = drafted, "the rules engine's timers" if drafted.timers else "no timers"
    finding = codes.PENDING.found(f"not enhanced yet; serving the whole SOP with {origin}")
    constraints = sound_copies(raw.instruction, tuple(dict.fromkeys((*known.constraints, *drafted.constraints))))
    served = Draft(instructions=raw.instruction, timers=known.timers, constraints=constraints)
    return Result(raw, served, "pending", known.engine, (finding,), extended_timers=known.extended_timers)


def timeout_passages(instruction: str) -> tuple[str, ...]:
    """Everything that is or may be a timeout rule. Two SOPs with equal passages have the same timeout rules."""
    return _passages(read_timeouts(instruction))


def _passages(reading: Reading) -> tuple[str, ...]:
    """A condition counts wherever it stands. A heading counts only by what it does to the schedule."""
    waits = [wait.span for wait in reading.waits]
    spans = {rule.span for rule in reading.rules if not rule.sentence.is_title or any(map(rule.span.holds, waits))}
    spans |= {reading.sentence_at(each.span) for each in noticed(reading) if not any(map(each.span.overlaps, spans))}
    texts = [single_spaced(span.of(reading.source)) for span in sorted(spans)]
    return (*texts, listed(reading.tables.schedule)) if texts else ()


def _rules_stand(last: Result, reading: Reading) -> bool:
    before, now = set(timeout_passages(last.raw.instruction)), set(_passages(reading))
    if not last.extended_timers:
        return before == now
    text = single_spaced(reading.layout.text)
    copies = (words for timer in last.extended_timers for words in (timer.rule or "", *timer.when))
    return now <= before and all(single_spaced(words) in text for words in copies)
