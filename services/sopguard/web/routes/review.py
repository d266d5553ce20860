"""The review queue, and decisions."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from sopguard.configs.decision import Proposal
from sopguard.configs.fleet import LARGEST_PAGE, Chatbot, Page
from sopguard.configs.review import AlikePage, Case, Listed, Settled
from sopguard.web import openapi
from sopguard.web.auth.access import MAX_NAME_LENGTH, Caller
from sopguard.web.body import JsonBody, documented, parse
from sopguard.web.context import ADMIN, After, ChatbotId, Limit, Running, Search, Tenant, TenantFilter, Who
from sopguard.web.responses import AsciiJson, encode
from sopguard_pipeline.offload import offload_json
from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.shape import Shape

router = APIRouter(tags=["Review"], dependencies=ADMIN)

Person = Annotated[
    str | None, Field(max_length=MAX_NAME_LENGTH, description="Who decides. It is recorded beside the key.")
]


class Seen(Shape):
    revision: Annotated[int, Field(ge=0, lt=2**63)]
    """The chatbot's `revision` as you saw it. If anyone has changed it since, the answer is 409."""


class Approval(Seen):
    reason: Annotated[str | None, Field(max_length=2000)] = None
    """Needed to overrule a timer finding."""
    by: Person = None


class Correction(Approval):
    timers: tuple[Timer, ...]
    remove: tuple[str, ...] = ()
    """The passages to take out of the instructions, word for word."""


class Entry(Shape):
    timers: tuple[Timer, ...] | None = None
    """Leave it out to see what approving the draft would do."""
    remove: tuple[str, ...] = ()


class Selection(Shape):
    only: Annotated[tuple[Listed, ...] | None, Field(max_length=LARGEST_PAGE)] = None
    """Just these, as you saw them listed. By default, the page as it is now."""
    all_tenants: bool = False
    """Reach other tenants' chatbots too. Needs an operator key."""
    by: Person = None

    def listed_for(self, caller: Caller) -> tuple[Listed, ...] | None:
        for chatbot in self.only or ():
            caller.tenant(chatbot.tenant_id)
        return self.only


class Settlement(Seen, Selection):
    pass


@router.get("/review")
async def review_queue(
    runtime: Running, tenant: TenantFilter, search: Search = "", after: After = None, limit: Limit = 50
) -> Page[Chatbot]:
    """One page of the chatbots that are held or need review."""
    return await runtime.service.review.queue(tenant_id=tenant, search=search, after=after, limit=limit)


@router.get("/review/{chatbot_id}", response_model=openapi.Case)
async def review_case(runtime: Running, tenant: Tenant, chatbot_id: ChatbotId) -> Response:
    """What a decision needs: the Result, the draft, the timeout passages, the revision and any standing decision."""
    case = await runtime.service.review.case(chatbot_id, tenant_id=tenant)
    return AsciiJson(await offload_json(len(case.result.raw.json_text), _encoded, case))


def _encoded(case: Case) -> bytes:
    return encode(case.to_dict())


@router.post("/review/{chatbot_id}/preview", response_model=Proposal, openapi_extra=documented(Entry))
async def preview(runtime: Running, tenant: Tenant, chatbot_id: ChatbotId, body: JsonBody) -> Response:
    """What a correction or an approval would serve and overrule. Nothing is stored."""
    given = parse(Entry, body)
    review = runtime.service.review
    proposal = await review.preview(chatbot_id, tenant_id=tenant, timers=given.timers, remove=given.remove)
    return AsciiJson(proposal.model_dump(mode="json"))


@router.post("/review/{chatbot_id}/approve", response_model=openapi.Result, openapi_extra=documented(Approval))
async def approve(runtime: Running, caller: Who, tenant: Tenant, chatbot_id: ChatbotId, body: JsonBody) -> Response:
    """Serve the draft."""
    given = parse(Approval, body)
    result = await runtime.service.review.approve(
        chatbot_id, tenant_id=tenant, by=caller.signature(given.by), revision=given.revision, reason=given.reason
    )
    return await runtime.results.respond(result)


@router.post("/review/{chatbot_id}/correct", response_model=openapi.Result, openapi_extra=documented(Correction))
async def correct(runtime: Running, caller: Who, tenant: Tenant, chatbot_id: ChatbotId, body: JsonBody) -> Response:
    """Serve these timers, and the SOP without these passages."""
    given = parse(Correction, body)
    result = await runtime.service.review.correct(
        chatbot_id,
        tenant_id=tenant,
        timers=given.timers,
        remove=given.remove,
        by=caller.signature(given.by),
        revision=given.revision,
        reason=given.reason,
    )
    return await runtime.results.respond(result)


@router.post("/review/{chatbot_id}/withdraw", response_model=openapi.Result, openapi_extra=documented(Seen))
async def withdraw(runtime: Running, caller: Who, tenant: Tenant, chatbot_id: ChatbotId, body: JsonBody) -> Response:
    """Drop the standing decision."""
    revision, by = parse(Seen, body).revision, caller.signature(None)
    result = await runtime.service.review.withdraw(chatbot_id, tenant_id=tenant, revision=revision, by=by)
    return await runtime.results.respond(result)


@router.get("/review/{chatbot_id}/alike")
async def list_alike(
    runtime: Running,
    caller: Who,
    tenant: Tenant,
    chatbot_id: ChatbotId,
    all_tenants: bool = False,
    after: After = None,
    limit: Limit = 50,
    settled: Annotated[bool, Query(description="List those that were settled from this one instead.")] = False,
) -> AlikePage:
    """One page of the other queued chatbots whose timeout passages are identical. `all_tenants` needs an operator."""
    if all_tenants:
        caller.require("operator")
    return await runtime.service.review.alike_page(
        chatbot_id, tenant_id=tenant, all_tenants=all_tenants, settled=settled, after=after, limit=limit
    )


@router.post("/review/{chatbot_id}/alike", openapi_extra=documented(Settlement))
async def settle_alike(
    runtime: Running,
    caller: Who,
    tenant: Tenant,
    chatbot_id: ChatbotId,
    body: JsonBody,
    after: After = None,
    limit: Limit = 500,
) -> Page[Settled]:
    """Copy this chatbot's standing decision to a page of those. An item's `error` says why it was left as it was."""
    given = parse(Settlement, body)
    page = await list_alike(runtime, caller, tenant, chatbot_id, given.all_tenants, after, limit)
    only, by = given.listed_for(caller), caller.signature(given.by)
    settled = await runtime.service.review.settle_alike(
        chatbot_id, tenant_id=tenant, by=by, revision=given.revision, only=page.items if only is None else only
    )
    return Page(items=settled, next=page.next if only is None else None)


@router.post("/review/{chatbot_id}/alike/withdraw", openapi_extra=documented(Selection))
async def unsettle_alike(
    runtime: Running,
    caller: Who,
    tenant: Tenant,
    chatbot_id: ChatbotId,
    body: JsonBody,
    after: After = None,
    limit: Limit = 500,
) -> Page[Settled]:
    """Withdraw a page of the copies of this chatbot's decision."""
    given = parse(Selection, body)
    page = await list_alike(runtime, caller, tenant, chatbot_id, given.all_tenants, after, limit, settled=True)
    only, by = given.listed_for(caller), caller.signature(given.by)
    undone = await runtime.service.review.unsettle_alike(
        chatbot_id, tenant_id=tenant, by=by, only=page.items if only is None else only
    )
    return Page(items=undone, next=page.next if only is None else None)
