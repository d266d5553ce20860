"""Signing in with a key. The cookie holds its hash, so any replica knows the visitor until it ends or is revoked."""

import time
from urllib.parse import parse_qsl

from fastapi import APIRouter, Response

from sopguard.store.keys import ApiKey
from sopguard.web.auth.keyring import FIRST_KEY_ID, digest, session_for
from sopguard.web.console.visit import SESSION_COOKIE, Console, Form
from sopguard.web.context import Running

_SESSION_SECONDS = 12 * 3600
_DESTINATIONS = ("diff", "review", "history", "playground")

router = APIRouter()


def print_first_key(key: ApiKey, secret: str, url: str) -> None:
    """To standard output, apart from the log. The link holds a session, which ends, and not the key."""
    link = f"{url}/console/sign-in?session={_new_session(key, digest(secret))}"
    print(
        f"The store had no API key, so sopguard made an operator key. It is not shown again:\n\n    {secret}\n\n"
        f"For {_SESSION_SECONDS // 3600} hours, this link signs you in to the console:\n\n    {link}\n",
        flush=True,
    )


@router.get("/sign-in")
async def sign_in_page(pages: Console, runtime: Running, next: str = "", session: str = "") -> Response:
    # Only the first key has a link. With any key's, one tenant could sign another's admin in to its own console.
    if (key := await runtime.keyring.find_session(session)) and key.key_id == FIRST_KEY_ID:
        response = pages.redirect()
        pages.set_cookie(response, SESSION_COOKIE, session, _SESSION_SECONDS)
        return response
    if not runtime.keyring.required:
        return pages.redirect()
    return pages.show("sign_in.html", next=next, error="That link has ended. Enter the key." if session else None)


@router.post("/sign-in")
async def sign_in(pages: Console, runtime: Running, form: Form) -> Response:
    token = digest(form.get("key", "").strip())
    key = await runtime.keyring.find(token)
    if key is None or key.role == "read":
        error = "That is a read key. The console needs an admin or operator key." if key else "That key is not valid."
        return pages.show("sign_in.html", 403, next=form.get("next", ""), error=error)
    # The destination is built anew from a known page, so a link to this form cannot send anyone elsewhere.
    page, _, query = form.get("next", "").partition("?")
    response = pages.redirect(page if page in _DESTINATIONS else "", **dict(parse_qsl(query)))
    pages.set_cookie(response, SESSION_COOKIE, _new_session(key, token), _SESSION_SECONDS)
    return response


@router.post("/sign-out")
async def sign_out(pages: Console, _: Form) -> Response:
    response = pages.redirect("sign-in")
    pages.set_cookie(response, SESSION_COOKIE, "", seconds=0)
    return response


def _new_session(key: ApiKey, token: str) -> str:
    return session_for(key, token, ends_at=int(time.time()) + _SESSION_SECONDS)
