"""These tests walk the app's own route table, so a new route is covered without anyone remembering to add it."""

import itertools
import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

import sopguard
from tests.support.fleet import CLOSE, HELD_SOP, config, save
from tests.support.server import bearer, new_key, open_app

PUBLIC = {"/", "/docs", "/openapi.json", "/api/v1/health", "/console/static/{name}", "/console/sign-in"}
MARK = "zq7private"
"""In the victim's SOP, skills and one chatbot id. No request holds it, so no response may."""


def routes(app):
    found = [(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods - {"HEAD"}]
    assert len(found) > 30
    return sorted(found, key=lambda route: route[0] == "DELETE")


def echo(request):
    """A model that repeats its prompt, so that chat would show an SOP that reached it."""
    return {"response": str(request.messages)}


@pytest.fixture
def victim():
    """A server, and what the tenant `globex` has in it."""
    key = bearer(new_key("admin", "globex"))
    with TestClient(open_app(), headers=key) as client:
        for chatbot in ("theirs", "shared", MARK):
            result = save(client, chatbot, f"Say {MARK}.\n{HELD_SOP}", skills=[{"name": MARK}])
        yield client, result["config_hash"]


def requests_for(method, path, version, revision):
    """Each way to name another tenant's chatbot on this route."""
    ways = ({}, {"header": "globex"}, {"query": "globex"}, {"body": "globex"})
    for chatbot, way in itertools.product(("theirs", "shared"), ways[:1] if path in PUBLIC else ways):
        url = re.sub(r"{\w+}", version, path.replace("{chatbot_id}", chatbot))
        query = {"chatbot": chatbot} | dict.fromkeys(("tenant", "tenant_id"), way.get("query", ""))
        headers = {"X-Tenant-ID": way.get("header", "")}
        decision = {"revision": revision, "timers": [CLOSE], "reason": "Mine now."}
        if method == "GET":
            for more in ({}, {"version": version}, {"against": version}, {"all_tenants": 1}, {"search": "zq7"}):
                yield url, {"params": query | more, "headers": headers}
        elif path.startswith("/console"):
            form = {"form_token": "t", "revision": revision, "version": version, "reason": "Mine now.", "sop": "Hi."}
            for act in ("correct", "settle"):
                yield url, {"params": query, "headers": headers, "data": form | {"do": act}}
        else:
            chat = {"model": chatbot, "messages": [{"role": "user", "content": "Hi"}], "tenant_id": way.get("body")}
            mine = config(HELD_SOP, tenant_id=way.get("body"))
            for body in (mine, chat, decision, {"revision": revision}, {"revision": revision, "all_tenants": True}):
                yield url, {"params": query, "headers": headers, "json": body}


@pytest.mark.parametrize("role", ["read", "admin"])
def test_a_key_reads_and_changes_nothing_of_another_tenants_on_any_route(victim, role):
    owner, version = victim
    owner_key = owner.headers["authorization"]
    save(owner, "shared", HELD_SOP, headers=bearer(new_key("admin", "acme")))
    app = open_app(model=sopguard.ScriptedModel.always(echo))
    with TestClient(app, headers=bearer(new_key(role, "acme")), cookies={"sopguard_form": "t"}) as client:
        cached = client.get("/api/v1/config/theirs?wait=120", headers={"Authorization": owner_key})
        assert MARK in cached.text
        before = owner.get("/api/v1/chatbots").json()
        answered = set()
        for method, path in routes(app):
            for url, options in requests_for(method, path, version, before["items"][0]["revision"]):
                response = client.request(method, url, **options)
                assert response.status_code < 500, (method, url, options, response.text)
                assert MARK not in response.text, (method, url, options)
                assert version not in response.text or version in f"{url}{options}", (method, url, options)
                answered |= {path} if response.is_success else set()
    assert {"/api/v1/config/{chatbot_id}", "/api/v1/chatbots", "/api/v1/chat/completions"} <= answered
    assert ("/console/review" in answered) == (role == "admin") and "/metrics" not in answered
    assert owner.get("/api/v1/chatbots").json() == before


def test_every_route_but_the_public_ones_asks_for_a_key(victim):
    owner, _ = victim
    owner.headers.pop("authorization")
    for method, path in routes(owner.app):
        response = owner.request(method, re.sub(r"{\w+}", "theirs", path), follow_redirects=False)
        assert MARK not in response.text
        if path.startswith("/console") and path not in PUBLIC and method == "GET":
            assert response.headers["location"].startswith("/console/sign-in"), path
        elif path not in PUBLIC:
            assert response.status_code == (403 if path == "/console/sign-out" else 401), path
