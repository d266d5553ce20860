"""The queue of `held` and `review` configs, and an admin's ways to settle them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sopguard.configs.decision import DECIDED, Decision, judge, objections, with_copies
from sopguard.configs.errors import DecisionError
from sopguard.configs.fleet import LARGEST_PAGE, PAGE_SIZE, Chatbot, Fleet, Page, read_page
from sopguard.configs.ledger import Ledger, expect, listing, passages_hash, require, unsettled
from sopguard.configs.loader import Loader
from sopguard.store.protocol import Query, Where
from sopguard.store.records import ChatbotRecord
from sopguard_pipeline.enhance.assemble import timeout_passages
from sopguard_pipeline.offload import offload
from sopguard_validators.checks.constraints import find_constraints
from sopguard_validators.contract.config import DEFAULT_TENANT, MAX_ID_LENGTH, Draft, Timer
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Finding, Status, quote
from sopguard_validators.contract.result import RULES_ENGINE, Result
from sopguard_validators.contract.shape import JsonObject, Shape
from sopguard_validators.text.alignment import align
from sopguard_validators.text.cutting import cut
from sopguard_validators.text.passages import Span, subtract
from sopguard_validators.timers.read import read_timeouts

QUEUED: tuple[Status, ...] = ("held", "review")
_SETTLED_IN_BULK = "settled together with other chatbots that have the same timeout rules"


@dataclass(frozen=True, slots=True)
class Case:
    """All that an admin needs to settle one chatbot."""

    chatbot: Chatbot
    result: Result
    draft: Draft | None
    """What approving would serve."""
    passages: tuple[str, ...]
    """Everything in the SOP that is or may be a timeout rule."""
    removed: tuple[str, ...]
    """What the draft takes out of the SOP."""
    decision: Decision | None
    """The decision that stands, if one does."""

    def to_dict(self) -> JsonObject:
        return {
            "chatbot": self.chatbot.model_dump(mode="json"),
            "result": self.result.to_dict(),
            "draft": self.draft and self.draft.model_dump(mode="json"),
            "passages": list(self.passages),
            "removed": list(self.removed),
            "decision": self.decision and self.decision.model_dump(mode="json"),
        }


class Settled(Shape):
    """One chatbot of a bulk decision."""

    tenant_id: str
    chatbot_id: str
    error: str | None = None
    """Why it was left in the queue."""


class AlikePage(Page[Chatbot]):
    total: int
    """On all pages."""


class Review:
    """`ConfigService.review`. `revision` is the chatbot's as the admin saw it; any other raises ConflictError."""

    def __init__(self, ledger: Ledger, loader: Loader, fleet: Fleet) -> None:
        self._ledger = ledger
        self._loader = loader
        self._fleet = fleet

    async def queue(
        self, *, tenant_id: str | None = None, search: str = "", after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Chatbot]:
        return await self._fleet.page(tenant_id=tenant_id, status=QUEUED, search=search, after=after, limit=limit)

    async def case(self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT) -> Case:
        record = await self._ledger.existing(tenant_id, chatbot_id)
        while True:
            result = await self._loader.load_stored(record)
            before, record = record, await self._ledger.existing(tenant_id, chatbot_id)
            if record == before:
                return await offload(_case, record, result)

    async def approve(
        self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, by: str, revision: int, reason: str | None = None
    ) -> Result:
        """Serve the draft as it stands."""
        case = await self._case_at(tenant_id, chatbot_id, revision)
        if case.draft is None:
            raise DecisionError(f"{quote(chatbot_id)} has no draft to approve; enter its timers instead")
        doubts = [found for found in objections(case.result.findings) if found.code.startswith("enhance.")]
        return await self._decide(case, case.draft, by, reason, doubts)

    async def correct(
        self,
        chatbot_id: str,
        *,
        tenant_id: str = DEFAULT_TENANT,
        timers: Sequence[Timer],
        remove: Sequence[str] = (),
        by: str,
        revision: int,
        reason: str | None = None,
    ) -> Result:
        """Serve these timers, and the SOP without the passages in `remove`."""
        case = await self._case_at(tenant_id, chatbot_id, revision)
        draft = await offload(_entered, case, timers, [remove] if isinstance(remove, str) else remove)
        return await self._decide(case, draft, by, reason)

    async def withdraw(self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, revision: int) -> Result:
        """Drop the decision, and serve what the checks alone allow."""

        def edit(record: ChatbotRecord) -> ChatbotRecord:
            if expect(require(record), revision).decision is None:
                raise DecisionError(f"{quote(chatbot_id)} has no decision to withdraw")
            return unsettled(record).changed(decision=None)

        record = await self._ledger.update(tenant_id, chatbot_id, edit, announce=True)
        return await self._loader.load_stored(record)

    async def alike(
        self, chatbot_id: str, *, tenant_id: str = DEFAULT_TENANT, all_tenants: bool = False
    ) -> tuple[Chatbot, ...]:
        """The other queued chatbots whose timeout passages are identical to this one's."""
        own, where = await self._alike(tenant_id, chatbot_id, all_tenants)
        records = self._ledger.store.scan(ChatbotRecord, Query(LARGEST_PAGE, where))
        return tuple([Chatbot.of(record) async for record in records if record.id != own.id])

    async def alike_page(
        self,
        chatbot_id: str,
        *,
        tenant_id: str = DEFAULT_TENANT,
        all_tenants: bool = False,
        after: str | None = None,
        limit: int = PAGE_SIZE,
    ) -> AlikePage:
        """One page of `alike`. The page where this chatbot itself would stand is one short."""
        own, where = await self._alike(tenant_id, chatbot_id, all_tenants)

        def show(record: ChatbotRecord) -> Chatbot | None:
            return None if record.id == own.id else Chatbot.of(record)

        page = await read_page(self._ledger.store, ChatbotRecord, Query(limit, where), after, show)
        total = await self._ledger.store.count(ChatbotRecord, where) - (own.passages_hash in where["passages_hash"])
        return AlikePage(items=page.items, next=page.next, total=total)

    async def settle_alike(
        self,
        chatbot_id: str,
        *,
        tenant_id: str = DEFAULT_TENANT,
        by: str,
        revision: int | None = None,
        all_tenants: bool = False,
        only: Sequence[Chatbot] | None = None,
    ) -> tuple[Settled, ...]:
        """Make this chatbot's decision for each of `alike` too, or for `only` those, as they were listed.

        Each is checked against its own SOP.
        """
        decision = (await self._case_at(tenant_id, chatbot_id, revision)).decision
        if decision is None:
            raise DecisionError(f"{quote(chatbot_id)} has no decision to copy; approve or correct it first")
        settled = []
        if only is None:
            only = await self.alike(chatbot_id, tenant_id=tenant_id, all_tenants=all_tenants)
        for other in only:
            error = None
            # What one tenant's admin wrote is not for another tenant's eyes.
            reason = decision.reason if other.tenant_id == tenant_id or decision.by == by else _SETTLED_IN_BULK
            try:
                await self._copy(decision, other, by, reason)
            except InputError as refusal:
                error = str(refusal)
            settled.append(Settled(tenant_id=other.tenant_id, chatbot_id=other.chatbot_id, error=error))
        return tuple(settled)

    async def _alike(self, tenant_id: str, chatbot_id: str, all_tenants: bool) -> tuple[ChatbotRecord, Where]:
        own = await self._ledger.existing(tenant_id, chatbot_id)
        passages = await passages_hash((await self._ledger.raw(own)).instruction)
        where = {"passages_hash": [passages] if passages else []}
        return own, where if all_tenants else where | {"tenant_id": [tenant_id]}

    async def _copy(self, decision: Decision, chatbot: Chatbot, by: str, reason: str | None) -> None:
        case = await self._case_at(chatbot.tenant_id, chatbot.chatbot_id, chatbot.revision)
        source = case.result.raw.instruction
        if not await offload(decision.stands_for, source, case.result):
            raise DecisionError("its SOP lacks a rule that one of the timers rests on, or may have another")
        draft = await offload(decision.carried_to, source, case.draft)
        await self._decide(case, draft, by, reason)

    async def _case_at(self, tenant_id: str, chatbot_id: str, revision: int | None) -> Case:
        record = expect(await self._ledger.existing(tenant_id, chatbot_id), revision)
        result = await self._loader.load_stored(record)
        if record.status == "pending":
            # A command that only reads shows the rules engine's verdict without recording it. This load just has.
            latest = await self._ledger.existing(tenant_id, chatbot_id)
            record = latest if (latest.edited, latest.engine) == (record.edited, RULES_ENGINE) else record
        return await offload(_case, record, result)

    async def _decide(
        self, case: Case, draft: Draft, by: str, reason: str | None, doubts: Sequence[Finding] = ()
    ) -> Result:
        raw, reason = case.result.raw, (reason or "").strip() or None
        if not (by.strip() and by.isprintable() and len(by) <= MAX_ID_LENGTH):
            raise InputError(f"`by` must say who decides, in 1 to {MAX_ID_LENGTH} printable characters")
        draft, overruled = await offload(judge, raw.instruction, draft, reason, doubts)
        decision = Decision(
            by=by.strip(),
            at=self._ledger.clock(),
            reason=reason,
            instruction=raw.instruction,
            draft=draft,
            overruled=overruled,
            engine=case.result.engine,
        )
        fields = await listing(await offload(decision.serve, raw, None), decided=True)

        def edit(record: ChatbotRecord) -> ChatbotRecord:
            return expect(record, case.chatbot.revision).changed(decision=decision.to_json(), **fields)

        record = await self._ledger.update(raw.tenant_id, raw.chatbot_id, edit, announce=True)
        return await self._loader.load(raw, record.purges, wait=0)


def _case(record: ChatbotRecord, result: Result) -> Case:
    source = result.raw.instruction
    draft = result.served if result.status == "ok" else result.draft
    removed = tuple(span.of(source) for span in align(source, draft.instructions).removed) if draft else ()
    stands = any(found.code == DECIDED.name for found in result.findings)
    decision = Decision.from_json(record.decision) if stands else None
    return Case(Chatbot.of(record), result, draft, timeout_passages(source), removed, decision)


def _entered(case: Case, timers: Sequence[Timer], remove: Sequence[str]) -> Draft:
    source = case.result.raw.instruction
    likely = [*read_timeouts(source).passages, *(align(source, case.draft.instructions).removed if case.draft else ())]
    instructions = cut(source, [place for text in remove if text.strip() for place in _places(source, text, likely)])
    constraints = case.draft.constraints if case.draft else find_constraints(instructions)
    return with_copies(Draft(instructions=instructions, constraints=constraints, timers=tuple(timers)))


def _places(source: str, passage: str, likely: Sequence[Span]) -> list[Span]:
    """Where a passage stands: among the timeout rules if it does there, since a heading's word may recur elsewhere.

    Blank space may differ, because a form or a shell changes line ends.
    """
    places = [Span(*found.span()) for found in re.finditer(r"\s+".join(map(re.escape, passage.split())), source)]
    if not places:
        raise DecisionError(f"the SOP does not say {quote(passage)}; copy the passage to remove word for word")
    return [place for place in places if subtract([place], likely) != [place]] or places
