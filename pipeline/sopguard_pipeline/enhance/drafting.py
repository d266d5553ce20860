"""One SOP's conversation with the model: in one part or several, and again where a check failed."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TypeAlias

from sopguard_pipeline.enhance import codes, prompt
from sopguard_pipeline.enhance.parts import split
from sopguard_pipeline.enhance.prompt import RuntimeConfig
from sopguard_pipeline.enhance.settings import EnhanceSettings
from sopguard_pipeline.models.client import ModelClient
from sopguard_pipeline.models.errors import PromptTooLongError, TruncatedError, UnusableReplyError
from sopguard_pipeline.models.exchange import Message
from sopguard_pipeline.models.meter import Meter
from sopguard_pipeline.models.wrapping import without_fence, without_thinking
from sopguard_validators.checks.ownership import INVALID_FIELD, check_reply
from sopguard_validators.contract.config import Draft
from sopguard_validators.contract.findings import Finding, quote
from sopguard_validators.text import strict_json
from sopguard_validators.text.passages import Lines, Span

Gate: TypeAlias = Callable[[], AbstractAsyncContextManager[object]]
"""Entered around each model request, so that a service can cap them and back off."""

_SMALLEST_PART = 250
_NO_QUESTION = ("", "null", "none", "n/a")
"""What a model writes for null where no schema is enforced."""
_CUSTOMER_FIELDS = ("skills", "basic_settings")


@dataclass(frozen=True, slots=True)
class Part:
    """A stretch of the SOP, and the model's latest reply for it."""

    span: Span
    model: str
    text: str
    reply: RuntimeConfig | None
    """None if the text is not the object that was asked for; `findings` then says why."""
    findings: tuple[Finding, ...] = ()


class Drafting:
    def __init__(
        self, source: str, passages: Sequence[Span], client: ModelClient, settings: EnhanceSettings, gate: Gate
    ) -> None:
        self.meter = Meter()
        self.parts: list[Part] = []
        self._source = source
        self._sequences = passages
        self._client = client
        self._settings = settings
        self._gate = gate
        self._slots = asyncio.Semaphore(settings.concurrent_parts)

    @property
    def draft(self) -> Draft | None:
        """The parts joined, once every one has a reply."""
        drafts = [part.reply.draft() for part in self.parts if part.reply]
        if not drafts or len(drafts) < len(self.parts):
            return None
        return Draft(
            instructions="\n".join(draft.instructions for draft in drafts),
            constraints=tuple(constraint for draft in drafts for constraint in draft.constraints),
            timers=tuple(timer for draft in drafts for timer in draft.timers),
        )

    @property
    def findings(self) -> list[Finding]:
        return [finding for part in self.parts for finding in part.findings]

    @property
    def engine(self) -> str:
        return ", ".join(dict.fromkeys(part.model for part in self.parts)) or self._client.name

    async def ask(self) -> None:
        whole = Span(0, len(self._source))
        spans = split(self._source, whole, self._settings.part_characters, self._sequences)
        self.parts = await _gather(map(self._ask, spans))

    async def reask(self, errors: Sequence[Finding]) -> None:
        """Ask again for the parts that have no usable reply, or that the errors of the joined draft concern."""
        lines = Lines(self._source)
        placeless = [error for error in errors if error.line is None]
        any_timers = any(part.reply and part.reply.timers for part in self.parts)

        async def again(part: Part) -> list[Part]:
            own = range(lines.number(part.span.start), lines.number(part.span.end - 1) + 1)
            problems = [error for error in errors if error.line in own]
            if part.reply is None:
                problems += part.findings
            elif part.reply.timers or not any_timers:
                problems += placeless
            if not problems:
                return [part]
            return await self._ask(part.span, prompt.reask(part.span.of(self._source), part.text, problems))

        self.parts = await _gather(map(again, self.parts))

    async def _ask(self, span: Span, messages: list[Message] | None = None) -> list[Part]:
        messages = messages or prompt.first_request(span.of(self._source))
        try:
            async with self._slots, self._gate():
                parsed = await self._client.structured(messages, RuntimeConfig, meter=self.meter)
        except UnusableReplyError as error:
            return [_salvage(span, error)]
        except (TruncatedError, PromptTooLongError) as error:
            length = span.end - span.start
            # A cut reply shows how much fits; constraints and JSON take their share of that.
            fits = max(len(error.text) // 2, length // 4) if isinstance(error, TruncatedError) else length
            size = max(_SMALLEST_PART, min(length * 2 // 3, fits))
            smaller = split(self._source, span, size, self._sequences)
            if len(smaller) == 1:
                raise
            return await _gather(map(self._ask, smaller))
        return [_answered(span, parsed.reply.model, parsed.reply.text, parsed.value)]


def _answered(span: Span, model: str, text: str, reply: RuntimeConfig, notes: Sequence[Finding] = ()) -> Part:
    question = (reply.open_question or "").strip()
    if question.lower().rstrip(".") not in _NO_QUESTION:
        notes = [*notes, codes.UNSETTLED.found(f"the model asks the SOP's author: {quote(question, 300)}")]
    return Part(span, model, text, reply, tuple(notes))


def _salvage(span: Span, error: UnusableReplyError) -> Part:
    """A model's own version of a customer's field is certain to be worthless, so it is no reason to ask again."""
    text = without_fence(without_thinking(error.text))
    if error.cause == "unknown_field":
        try:
            fields = dict(strict_json.loads(text))
            dropped = [name for name in _CUSTOMER_FIELDS if fields.pop(name, None) is not None]
            reply = RuntimeConfig.model_validate(fields)
        except (TypeError, ValueError):
            pass
        else:
            notes = [codes.FIELD_DROPPED.found(f"dropped the model's own {name}") for name in dropped]
            return _answered(span, error.model, json.dumps(fields, ensure_ascii=False), reply, notes)
    findings = check_reply(text, RuntimeConfig) or [INVALID_FIELD.found(error.detail)]
    return Part(span, error.model, text or error.text, None, tuple(findings))


async def _gather(requests: Iterable[Awaitable[list[Part]]]) -> list[Part]:
    """In order. The first failure is raised as itself, and stops the requests that would be paid for in vain."""
    tasks = [asyncio.ensure_future(request) for request in requests]
    try:
        return [part for parts in await asyncio.gather(*tasks) for part in parts]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
