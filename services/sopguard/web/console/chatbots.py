"""The list of chatbots, and the diff and history pages of one."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Response

from sopguard.configs.errors import NotFoundError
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
    status: Status | Literal["queue", ""] = "",
    search: Search = "",
    tenant: str = "",
    after: str = "",
) -> Response:
    tenant_id = caller.tenant(tenant or None)
    statuses: tuple[Status, ...] = QUEUED if status == "queue" else (status,) if status else ()
    fleet = runtime.service.fleet
    page, counts = await asyncio.gather(
        fleet.page(tenant_id=tenant_id, status=statuses, search=search, after=after),
        fleet.counts(tenant_id=tenant_id),
    )
    return pages.show(
        "chatbots.html", page=page, counts=counts, status=status, search=search, tenant=tenant, after=after
    )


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
