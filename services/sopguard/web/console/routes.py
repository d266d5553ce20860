"""The console's routes, its static files and its error page."""

import hashlib
from pathlib import PurePath

from fastapi import APIRouter, Depends, Request, Response

from sopguard.web.console import chatbots, history, playground, review, signin
from sopguard.web.console.rendering import STYLESHEETS, VIEWER_FILES, asset
from sopguard.web.console.visit import Console, Pages, admit
from sopguard.web.problems import Problem

_STATIC = (*STYLESHEETS, "console.js", "forms.js", "reference.js", "icon.svg", *VIEWER_FILES)
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter()
for module in (chatbots, history, review, playground):
    router.include_router(module.router, prefix="/console", dependencies=[Depends(admit)])
router.include_router(signin.router, prefix="/console")


@router.get("/")
async def front_page(pages: Console) -> Response:
    return pages.redirect()


@router.get("/docs")
async def reference_page(pages: Console) -> Response:
    """The OpenAPI document in Swagger UI, with nothing loaded from another host."""
    return pages.show("reference.html")


@router.get("/console/static/{name}")
async def static_file(request: Request, name: str) -> Response:
    if name not in _STATIC:
        raise Problem(404, "not-found", "there is no such file")
    content = asset(name).encode()
    headers = {"etag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "cache-control": "no-cache"}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


def error_page(request: Request, problem: Problem) -> Response:
    pages = Pages(request)
    if problem.status != 401 or request.method != "GET":
        return pages.show("error.html", problem.status, problem=problem)
    page = pages.path.removeprefix("/console").strip("/")
    query = request.scope["query_string"].decode("latin-1")
    return pages.redirect("sign-in", next=f"{page}?{query}".rstrip("?"))
