"""Outcomes as they are stored, and whether a stored one may still be served."""

import asyncio
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sopguard.store.records import CachedRecord, WorkRecord
from sopguard_pipeline.enhance.codes import NO_DRAFT, RULES_USED
from sopguard_pipeline.enhance.enhancer import revalidate
from sopguard_validators.contract.findings import Finding
from sopguard_validators.contract.result import CHECKS_VERSION, CONFIG_CACHE_VERSION, Outcome, Result


@dataclass(frozen=True, slots=True)
class Made:
    """An outcome, and the run of the model that it came from: None if no model was configured."""

    outcome: Outcome
    work_id: str | None = None

    def fields(self, instruction: str) -> dict[str, str | None]:
        """What both kinds of record keep of it."""
        text = json.dumps(self.outcome.model_dump(mode="json"), separators=(",", ":"))
        return {"outcome": text, "seal": digest(instruction, text), "work_id": self.work_id}


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def causes(findings: Iterable[Finding]) -> Iterator[str]:
    """What the enhancer says of why it had to do without the model."""
    return (found.message for found in findings if found.code in (NO_DRAFT.name, RULES_USED.name))


def read(record: CachedRecord | WorkRecord | None, instruction: str) -> Made | None:
    """What a record holds, if sopguard wrote that for this instruction, under whichever versions."""
    if record is None or record.outcome is None or record.seal != digest(instruction, record.outcome):
        return None
    try:
        outcome = Outcome.model_validate(json.loads(record.outcome), extra="ignore")
    except ValueError:
        return None
    if isinstance(record, CachedRecord):
        outcome = outcome.model_copy(update={"checks_version": record.checks_version})
    return Made(outcome, record.work_id)


async def usable(record: CachedRecord | WorkRecord | None, instruction: str) -> Made | None:
    """What a record holds, if it is of this cache version and has passed, or now passes, today's checks."""
    made = read(record, instruction) if record and record.cache_version == CONFIG_CACHE_VERSION else None
    if made is None or made.outcome.checks_version >= CHECKS_VERSION:
        return made
    if made.work_id is None:
        return None  # the rules engine reads better now, too, and costs nothing
    outcome = await asyncio.to_thread(revalidate, instruction, made.outcome)
    return None if outcome.status == "held" else Made(outcome, made.work_id)


def cached_record(result: Result, made: Made, revision: int, *, decided: bool) -> CachedRecord:
    return CachedRecord(
        revision=revision,
        tenant_id=result.tenant_id,
        chatbot_id=result.chatbot_id,
        config_hash=result.config_hash,
        cache_version=CONFIG_CACHE_VERSION,
        checks_version=made.outcome.checks_version,
        status=result.status,
        engine=result.engine,
        decided=decided,
        config=json.dumps(result.config, separators=(",", ":")),
        **made.fields(result.raw.instruction),
    )
