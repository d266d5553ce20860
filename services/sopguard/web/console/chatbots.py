"""The list of chatbots, and the diff and history pages of one."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from sopguard.configs.errors import NotFoundError
from sopguard.configs.fleet import STATUSES
from sopguard.configs.review import QUEUED
from sopguard.web.body import parse
from sopguard.web.console.visit import Addressed, Admin, Console, Form
from sopguard.web.context import Running, Search
from sopguard.web.routes.configs import stored_diff
from sopguard.web.routes.review import Seen
from sopguard_validators.contract.findings import Status

router = APIRouter()


@router.get("")
async def chatbots_page(
    pages: Console,
    runtime: Running,
    caller: Admin,
    status: Status | Literal["queue", "deleted", ""] = "",
    search: Search = "",
    tenant: str = "",
    after: str = "",
) -> Response:
    tenant_id, fleet = caller.tenant(tenant or None), runtime.service.fleet
    counts = await fleet.counts(tenant_id=tenant_id, search=search)
    show = partial(pages.show, "chatbots.html", counts=counts, status=status, search=search, tenant=tenant)
    if status == "deleted":
        return show(page=await fleet.deleted(tenant_id=tenant_id, search=search, after=after), before=None)
    statuses: tuple[Status, ...] = QUEUED if status == "queue" else (status,) if status else STATUSES
    page = await fleet.page(tenant_id=tenant_id, status=statuses, search=search, after=after)
    before = 0
    if page.items and page.previous:
        before = await fleet.count_before(page.items[0], tenant_id=tenant_id, status=statuses, search=search)
    return show(page=page, before=before, total=sum(counts[name] for name in statuses))


@router.get("/diff")
async def diff_page(pages: Console, runtime: Running, at: Addressed, version: str = "", against: str = "") -> Response:
    make_diff = await stored_diff(runtime.service, at.tenant, at.chatbot, version, against, wait=None)
    return await pages.show_diff("diff.html", make_diff, at=at, version=version)


@router.get("/history")
async def history_page(
    pages: Console, runtime: Running, at: Addressed, after: str = "", restored: str = ""
) -> Response:
    service = runtime.service
    page = await service.history.page(at.chatbot, tenant_id=at.tenant, after=after)
    try:
        chatbot = await service.fleet.get(at.chatbot, tenant_id=at.tenant)
    except NotFoundError:  # deleted, and its versions are still here to restore
        chatbot = None
    return pages.show("history.html", at=at, page=page, chatbot=chatbot, after=after, restored=restored)


@router.post("/history")
async def restore_from_page(pages: Console, runtime: Running, at: Addressed, form: Form) -> Response:
    revision = parse(Seen, {"revision": form["revision"]}).revision if "revision" in form else None
    await runtime.service.history.restore(at.chatbot, form.get("version", ""), tenant_id=at.tenant, revision=revision)
    return pages.redirect("history", **at.query, restored="yes")
