"""The diff page of a chatbot, and its history."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from sopguard.configs.errors import ConflictError, NotFoundError
from sopguard.configs.events import EventKind
from sopguard.configs.fleet import Chatbot
from sopguard.configs.service import ConfigService
from sopguard.web.body import parse
from sopguard.web.console.visit import Address, Addressed, Admin, Console, Form
from sopguard.web.context import Running
from sopguard.web.routes.configs import stored_diff
from sopguard.web.routes.review import Seen

router = APIRouter()

Done = Annotated[int, Query(description="The revision that the admin's own change led to.")]


@router.get("/diff")
async def diff_page(pages: Console, runtime: Running, at: Addressed, version: str = "", against: str = "") -> Response:
    make_diff = await stored_diff(runtime.service, at.tenant, at.chatbot, version, against, wait=None)
    return await pages.show_diff("diff.html", make_diff, at=at, version=version)


@router.get("/history")
async def history_page(
    pages: Console, runtime: Running, at: Addressed, before: str = "", after: str = "", done: Done = 0
) -> Response:
    """`before` pages the events, and `after` the versions."""
    service = runtime.service
    return pages.show(
        "history.html",
        at=at,
        chatbot=await _current(service, at),  # read first, so that a restore is refused if the lists show more
        events=await service.history.events(at.chatbot, tenant_id=at.tenant, after=before),
        versions=await service.history.page(at.chatbot, tenant_id=at.tenant, after=after),
        before=before,
        after=after,
        done=await last_done(service, at, done),
    )


@router.post("/history")
async def restore_from_page(pages: Console, runtime: Running, caller: Admin, at: Addressed, form: Form) -> Response:
    version, revision = form.get("version", ""), parse(Seen, {"revision": form.get("revision", 0)}).revision
    try:
        chatbot = await runtime.service.history.restore(
            at.chatbot, version, tenant_id=at.tenant, revision=revision, by=caller.signature(None)
        )
    except ConflictError:
        current = await _current(runtime.service, at)  # restored by the first click of two, perhaps
        if not current or current.config_hash != version:
            raise
        chatbot = current
    return pages.redirect("history", **at.query, done=chatbot.revision)


async def last_done(service: ConfigService, at: Address, revision: int) -> EventKind | None:
    """The kind of the chatbot's latest change, unless that came after this revision: a notice must not outlive it."""
    events = (await service.history.events(at.chatbot, tenant_id=at.tenant, limit=1)).items if revision else ()
    return events[0].kind if events and events[0].revision <= revision else None


async def _current(service: ConfigService, at: Address) -> Chatbot | None:
    try:
        return await service.fleet.get(at.chatbot, tenant_id=at.tenant)
    except NotFoundError:  # deleted, and its versions are still here to restore
        return None
