"""The list of chatbots."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from sopguard.configs.fleet import STATUSES
from sopguard.configs.review import QUEUED
from sopguard.web.console.visit import Admin, Console
from sopguard.web.context import Running, Search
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
    count = partial(fleet.count, tenant_id=tenant_id, search=search)
    counts, found = await fleet.counts(tenant_id=tenant_id, search=search), await count()
    show = partial(pages.show, "chatbots.html", counts=counts, found=found, status=status, search=search, tenant=tenant)
    if status == "deleted":
        return show(page=await fleet.deleted(tenant_id=tenant_id, search=search, after=after), before=None)
    statuses: tuple[Status, ...] = QUEUED if status == "queue" else (status,) if status else STATUSES
    page = await fleet.page(tenant_id=tenant_id, status=statuses, search=search, after=after)
    before = await count(status=statuses, before=page.items[0]) if page.items and page.previous else 0
    return show(page=page, before=before, total=await count(status=statuses) if status else found)
