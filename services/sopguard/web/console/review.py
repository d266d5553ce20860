"""The review page: approve a draft, enter the timers, withdraw a decision, or copy it to the chatbots alike."""

from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Response

from sopguard.configs.errors import ConflictError, DecisionError
from sopguard.configs.review import Settled
from sopguard.configs.service import ConfigService
from sopguard.diff.compare import diff_result, timeline
from sopguard.web.auth.access import Caller
from sopguard.web.body import parse
from sopguard.web.console.decision_form import UNITS, DecisionForm, offered_passages
from sopguard.web.console.visit import Address, Addressed, Admin, Console, Form, Pages
from sopguard.web.context import Running
from sopguard.web.problems import Problem, problem_for
from sopguard.web.routes.review import Approval
from sopguard_pipeline.offload import offload
from sopguard_validators.contract.errors import InputError

router = APIRouter()


@router.get("/review")
async def review_page(pages: Console, runtime: Running, caller: Admin, at: Addressed, done: str = "") -> Response:
    return await _show(pages, runtime.service, caller, at, done=done)


@router.post("/review")
async def decide_from_page(pages: Console, runtime: Running, caller: Admin, at: Addressed, fields: Form) -> Response:
    service, form, act = runtime.service, DecisionForm.sent(fields), fields.get("do", "correct")
    if act == "add" or "drop" in fields:
        edited = form.with_row() if act == "add" else form.without_row(fields["drop"])
        return await _show(pages, service, caller, at, form=edited, act="add" if act == "add" else "drop")
    given = parse(Approval, {"revision": form.revision, "reason": form.reason.strip() or None, "by": form.by})
    by = caller.signature(given.by)
    try:
        if act == "settle":
            settled = await service.review.settle_alike(
                at.chatbot, tenant_id=at.tenant, by=by, revision=given.revision, all_tenants=caller.role == "operator"
            )
            return await _show(pages, service, caller, at, settled=settled)
        await _decide(service, at, act, form, given, by)
    except InputError as error:
        return await _show(pages, service, caller, at, form=form, act=act, refusal=error)
    return pages.redirect("review", **at.query, done=act)


async def _decide(service: ConfigService, at: Address, act: str, form: DecisionForm, given: Approval, by: str) -> None:
    review, revision, reason = service.review, given.revision, given.reason
    if act == "approve":
        await review.approve(at.chatbot, tenant_id=at.tenant, by=by, revision=revision, reason=reason)
    elif act == "correct":
        timers, remove = form.timers, form.passages
        await review.correct(
            at.chatbot, tenant_id=at.tenant, timers=timers, remove=remove, by=by, revision=revision, reason=reason
        )
    elif act == "withdraw":
        await review.withdraw(at.chatbot, tenant_id=at.tenant, revision=revision)
    else:
        raise Problem(422, "invalid-input", "the form names no action that the review page has")


async def _show(
    pages: Pages,
    service: ConfigService,
    caller: Caller,
    at: Address,
    *,
    form: DecisionForm | None = None,
    act: str = "",
    refusal: InputError | None = None,
    done: str = "",
    settled: tuple[Settled, ...] | None = None,
) -> Response:
    """The page as things stand now, with whatever the admin had typed still in it."""
    case = await service.review.case(at.chatbot, tenant_id=at.tenant)
    fresh = DecisionForm.for_case(case)
    if form is None or act not in ("correct", "add", "drop"):
        form = replace(fresh, reason=form.reason, by=form.by) if form else fresh
    # A stale revision is replaced only together with the notice that someone else was here.
    if conflict := isinstance(refusal, ConflictError):
        form = replace(form, revision=fresh.revision)
    alike = await service.review.alike_page(at.chatbot, tenant_id=at.tenant, all_tenants=caller.role == "operator")
    return await pages.show_diff(
        "review.html",
        partial(diff_result, case.result),
        problem_for(refusal).status if refusal else 200,
        at=at,
        case=case,
        draft_timers=await offload(timeline, case.result.raw.instruction, case.draft.timers if case.draft else ()),
        alike=alike,
        offered=offered_passages(case),
        units=[(unit, unit) for unit in UNITS],
        form=form,
        act=act,
        done=done,
        settled=settled,
        refusal=refusal and str(refusal).partition("\n")[0],
        conflict=conflict,
        objections=refusal.findings if isinstance(refusal, DecisionError) else (),
        needs_reason=isinstance(refusal, DecisionError) and refusal.needs_reason,
    )
