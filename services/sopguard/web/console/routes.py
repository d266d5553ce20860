"""The console's routes, its static files and its error page."""

import hashlib
from pathlib import PurePath

from fastapi import APIRouter, Depends, Request, Response

from sopguard.web.console import chatbots, playground, reference, review, signin
from sopguard.web.console.rendering import STYLESHEETS, asset
from sopguard.web.console.visit import Console, Pages, admit
from sopguard.web.problems import Problem

_STATIC = (*STYLESHEETS, "console.js", "icon.svg")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter()
for module in (chatbots, review, playground):
    router.include_router(module.router, prefix="/console", dependencies=[Depends(admit)])
router.include_router(signin.router, prefix="/console")
router.include_router(reference.router)


@router.get("/")
async def front_page(pages: Console) -> Response:
    return pages.redirect()


@router.get("/console/static/{name}")
async def static_file(request: Request, name: str) -> Response:
    if name not in _STATIC:
        raise Problem(404, "not-found", "there is no such file")
    content = asset(name).encode()
    headers = {"etag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "cache-control": "no-cache"}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


def serves(request: Request) -> bool:
    """Whether a person is looking, who should get a page rather than a problem document."""
    return _own_path(request).split("/")[1:2] == ["console"]


def error_page(request: Request, problem: Problem) -> Response:
    pages = Pages(request)
    if problem.status != 401:
        return pages.show("error.html", problem.status, problem=problem)
    page = _own_path(request).removeprefix("/console").strip("/")
    query = request.scope["query_string"].decode("latin-1")
    return pages.redirect("sign-in", next=request.method == "GET" and f"{page}?{query}".rstrip("?"))


def _own_path(request: Request) -> str:
    path: str = request.scope["path"]
    return path.removeprefix(request.scope.get("root_path", ""))
