"""All the checks, in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sopguard_validators.checks.constraints import check_constraints
from sopguard_validators.checks.documents import read_document
from sopguard_validators.checks.ownership import check_leaks, read_owned
from sopguard_validators.checks.platform_timeouts import check_platform_timeouts
from sopguard_validators.checks.retention import check_retention
from sopguard_validators.checks.skill_timeouts import check_skill_timeouts
from sopguard_validators.checks.skills import check_passthrough
from sopguard_validators.contract.config import DEFAULT_CHATBOT, DEFAULT_TENANT, OWNED_FIELDS, Draft, RawConfig, Timer
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Finding, Status, status_of
from sopguard_validators.contract.result import Outcome, Result
from sopguard_validators.serving import serve
from sopguard_validators.text.alignment import Alignment, align
from sopguard_validators.timers.check import TimerCheck, check_timers
from sopguard_validators.timers.read import Reading, read_timeouts

EXTERNAL_ENGINE = "external"
"""The engine of a config that was only checked: something else made it."""


@dataclass(frozen=True, slots=True)
class Validation:
    """The verdict on a draft, with the working that a repair needs."""

    draft: Draft
    """The draft, with each timer's `rule` filled."""
    findings: tuple[Finding, ...]
    reading: Reading
    alignment: Alignment
    timers: TimerCheck

    @property
    def status(self) -> Status:
        return status_of(self.findings)


def validate(source: str, draft: Draft, *, reading: Reading | None = None, is_own: bool = False) -> Validation:
    """Check a draft against its SOP. A caller with several drafts of one SOP can pass its `reading` again.

    `is_own` says that the `rules` engine made the draft, so that both readers must confirm it.
    """
    reading = reading or read_timeouts(source)
    alignment = align(source, draft.instructions)
    timers = check_timers(reading, draft.timers, alignment.removed, is_own=is_own)
    findings = (
        *check_leaks(source, draft.instructions, alignment),
        *timers.findings,
        *check_retention(source, draft.instructions, alignment, timers),
        *check_constraints(source, draft.instructions, draft.constraints),
    )
    return Validation(draft.model_copy(update={"timers": timers.timers}), findings, reading, alignment, timers)


def check_beside_sop(raw: Mapping[str, Any], timers: Sequence[Timer]) -> list[Finding]:
    """The timeouts that a raw config has outside its SOP: in a platform's settings, and in skills."""
    return [*check_platform_timeouts(raw, timers), *check_skill_timeouts(raw)]


def check_config(
    enhanced: Mapping[str, Any],
    raw: RawConfig | Mapping[str, Any] | None = None,
    *,
    tenant_id: str = DEFAULT_TENANT,
    chatbot_id: str = DEFAULT_CHATBOT,
    strict: bool = False,
    extended: bool = False,
) -> Result:
    """The Result that an enhanced config from any source would get. No model is called and nothing is repaired.

    With `raw`, the SOP is taken from there, and every raw field must have passed through unchanged.
    A document straight from MongoDB is taken too, and is compared with its `original_config`.
    `tenant_id` and `chatbot_id` apply where the configs name none. `strict` holds what would need review.
    `extended` says that the host honours conditions, tasks, `once` and working time.
    """
    if not isinstance(enhanced, Mapping) or not any(name in enhanced for name in OWNED_FIELDS):
        raise InputError("this is not an enhanced config: it has no instructions, constraints or timers")
    fields, original, notes = read_document(enhanced, raw.to_dict() if isinstance(raw, RawConfig) else raw)
    findings = [*notes, *(check_passthrough(original, fields) if original else ())]
    if not isinstance(raw, RawConfig):
        own = {name: value for name, value in fields.items() if name not in OWNED_FIELDS}
        raw = RawConfig.from_dict(own if original is None else original, tenant_id=tenant_id, chatbot_id=chatbot_id)

    draft = None
    if isinstance(owned := read_owned(fields), Draft):
        validation = validate(raw.instruction, owned)
        draft = validation.draft
        findings += (*validation.findings, *check_beside_sop(original or fields, draft.timers))
    else:
        findings += owned
        if isinstance(instructions := enhanced.get("instructions"), str):  # it went into prompts all the same
            findings += check_leaks(raw.instruction, instructions)
    outcome = Outcome(status=status_of(findings), engine=EXTERNAL_ENGINE, draft=draft, findings=tuple(findings))
    return serve(raw, outcome, strict=strict, extended=extended)
