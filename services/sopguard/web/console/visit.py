"""One request to the console: who makes it, the form that it sends, and the page that it gets."""

import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sopguard.diff.shapes import Diff
from sopguard.web.auth.access import Caller, checked_id, identify, is_cross_site
from sopguard.web.body import Body, text_of
from sopguard.web.console.rendering import STYLESHEETS, render
from sopguard.web.context import Running
from sopguard.web.problems import Problem
from sopguard_pipeline.offload import offload, offload_json
from sopguard_validators.contract.config import DEFAULT_TENANT

SESSION_COOKIE = "sopguard_session"
_FORM_COOKIE = "sopguard_form"
_MAX_FIELDS = 2000
_MAX_STRANGERS_BYTES = 16_000
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}

Fields = ImmutableMultiDict[str, str]


@dataclass(frozen=True, slots=True)
class Pages:
    """Makes links and pages, wherever a host has mounted the app."""

    request: Request

    @property
    def root(self) -> str:
        return quote(self.request.scope.get("root_path", "").rstrip("/"))

    @property
    def path(self) -> str:
        """Within the app."""
        path: str = self.request.scope["path"]
        return path.removeprefix(self.request.scope.get("root_path", ""))

    @property
    def is_console(self) -> bool:
        return self.path.split("/")[1:2] == ["console"]

    @property
    def url(self) -> Callable[..., str]:
        return partial(_page_url, self.root)

    def redirect(self, page: str = "", /, **query: object) -> Response:
        return RedirectResponse(self.url(page, **query), 303)

    def show(self, template: str, status_code: int = 200, /, **values: object) -> Response:
        common = self._common_values()
        return self._page(render(template, **common, **values), status_code, common["form_token"])

    async def show_diff(
        self, template: str, make_diff: Callable[[], Diff] | None, status_code: int = 200, /, **values: object
    ) -> Response:
        """A diff can have a million parts, so it is made and rendered in one call, off the event loop."""
        common = self._common_values()
        html = await offload(_render_diff, template, make_diff, common | values)
        return self._page(html, status_code, common["form_token"])

    def set_cookie(self, response: Response, name: str, value: str, seconds: int | None = None) -> None:
        secure = self.request.scope["scheme"] == "https"
        response.set_cookie(name, value, seconds, path=self.url(), secure=secure, httponly=True, samesite="lax")

    def _common_values(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "root": self.root,
            "stylesheets": STYLESHEETS,
            "form_token": self.request.cookies.get(_FORM_COOKIE) or secrets.token_urlsafe(),
            "user": self.request.scope.get("sopguard.caller"),
        }

    def _page(self, html: str, status_code: int, form_token: str) -> Response:
        response = HTMLResponse(html.encode(errors="backslashreplace"), status_code, _PAGE_HEADERS)
        # A new token voids the forms in every other tab, so it is set only where the browser would have sent the old.
        withheld = self.request.method != "GET" and is_cross_site(self.request)
        if self.is_console and not withheld and form_token != self.request.cookies.get(_FORM_COOKIE):
            self.set_cookie(response, _FORM_COOKIE, form_token)
        return response


def _render_diff(template: str, make_diff: Callable[[], Diff] | None, values: dict[str, object]) -> str:
    return render(template, diff=make_diff and make_diff(), **values)


def _page_url(root: str, page: str = "", /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True, errors="replace")
    return f"{root}/console{page and '/'}{page}{given and '?'}{given}"


async def _pages(request: Request) -> Pages:
    return Pages(request)


Console = Annotated[Pages, Depends(_pages)]


async def admit(request: Request, runtime: Running) -> Caller:
    caller = await identify(request, runtime.keyring, session=request.cookies.get(SESSION_COOKIE, ""))
    caller.require("admin")
    return caller


Admin = Annotated[Caller, Depends(admit)]


async def _form(request: Request, body: Body) -> Fields:
    """The fields of one of our own forms: the browser says so, and the form repeats a cookie that only we can read."""
    if is_cross_site(request):
        raise Problem(403, "cross-site-request", "this form did not come from the console")
    if "sopguard.caller" not in request.scope and len(body) > _MAX_STRANGERS_BYTES:
        raise Problem(413, "body-too-large", f"this form may have {_MAX_STRANGERS_BYTES:,} bytes at most")
    text = text_of(body)
    try:
        pairs = await offload_json(len(body), parse_qsl, text, keep_blank_values=True, max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Problem(413, "body-too-large", f"a form may have {_MAX_FIELDS:,} fields at most") from None
    fields = Fields([(name, value.replace("\r\n", "\n")) for name, value in pairs])
    expected = request.cookies.get(_FORM_COOKIE)
    if not expected or not hmac.compare_digest(expected.encode(), fields.get("form_token", "").encode()):
        raise Problem(403, "cross-site-request", "the form's cookie was missing or out of date; try again")
    return fields


Form = Annotated[Fields, Depends(_form)]


@dataclass(frozen=True, slots=True)
class Address:
    """A chatbot that the caller may reach. Pages name it in the query, where any id survives a browser, even `..`."""

    tenant: str
    chatbot: str

    @property
    def query(self) -> dict[str, str]:
        return {"tenant": self.tenant, "chatbot": self.chatbot}


async def address(request: Request, caller: Admin, chatbot: str, tenant: str = "") -> Address:
    request.scope["sopguard.tenant"] = tenant_id = caller.tenant(tenant or None) or DEFAULT_TENANT
    return Address(tenant_id, checked_id(chatbot, "the chatbot id"))


Addressed = Annotated[Address, Depends(address)]
