import json

import httpx2
import pytest
from fastapi.testclient import TestClient

import sopguard
from tests.support.fleet import config, save
from tests.support.server import open_app, serving

LOANS = "/api/v1/config/loans"
BODY_ROUTES = (
    ("PUT", LOANS),
    *(("POST", f"/api/v1/{route}") for route in ("enhance", "ground", "evaluation", "chat/completions")),
    *(("POST", f"/api/v1/review/loans/{act}") for act in ("approve", "correct", "withdraw", "alike")),
)
BAD_BODIES = {
    b"": "empty",
    b'{"a":\n}': "line 2",
    b'{"a":1,"a":2}': "appears twice",
    b'{"a":NaN}': "NaN",
    b'{"a":1e400}': "too large",
    b'{"a":' + b"9" * 5000 + b"}": "too many digits",
    b"{} {}": "follows",
    b"[" * 100_000: "nested more than 64",
    b'{"a":"\xff"}': "not UTF-8",
    b"[]": "JSON object",
}


def problem(response, status):
    document = response.json()
    assert (response.status_code, document["status"]) == (status, status), document
    assert response.headers["content-type"] == "application/problem+json"
    assert document["type"].endswith(document["code"]) and document["title"]
    return document["detail"]


def test_a_malformed_body_is_refused_with_its_cause_on_every_route(client):
    for method, route in BODY_ROUTES:
        for body, cause in BAD_BODIES.items():
            assert cause in problem(client.request(method, route, content=body), 422 if body == b"[]" else 400)


def test_odd_values_in_any_field_are_the_callers_mistake(client):
    save(client, "loans")
    names = ("answer", "sources", "revision", "reason", "by", "timers", "remove", "model", "messages", "basic_settings")
    usable = {"answer": "It costs $5.", "revision": 2, "timers": []}
    for method, route in BODY_ROUTES:
        for value in ("\ud800", "\x00", 10**30, None, [{}], {"\ud800": []}):
            for body in (dict.fromkeys(names, value), {"revision": value}, usable | {"answer": value}):
                assert client.request(method, route, content=json.dumps(body)).status_code < 500, (route, body)


def test_a_misspelt_instruction_is_named(client):
    assert "'instructions'" in problem(client.put(LOANS, json={"basic_settings": {"instructions": "Hi."}}), 422)


@pytest.mark.parametrize(
    ("route", "named"),
    [
        *((f"config/loans?wait={wait}", "wait") for wait in ("-1", "nan", "inf", "soon")),
        ("config/loans/diff?wait=nan", "wait"),
        ("config/a%00b", "chatbot id"),
        (f"config/{'x' * 257}", "chatbot id"),
        ("chatbots?limit=0", "limit"),
        ("chatbots?status=fine", "status"),
        ("chatbots?after=%ff", "after"),
        ("chatbots?search=%00", "search"),
    ],
)
def test_a_bad_parameter_is_named(client, route, named):
    assert named in problem(client.get(f"/api/v1/{route}"), 422)


def test_a_parameter_is_named_as_the_caller_wrote_it(client):
    assert problem(client.get("/api/v1/chatbots?status=ok&status=fine"), 422).startswith("status: ")


def test_unknown_routes_methods_and_encodings_get_problems_too(client):
    problem(client.get("/api/v1/nothing"), 404)
    problem(client.patch(LOANS), 405)
    problem(client.put(LOANS, content=b"x", headers={"Content-Encoding": "gzip"}), 415)


def test_a_body_over_the_limit_is_refused_whether_or_not_its_length_is_declared():
    body = json.dumps(config()).encode()
    app = open_app(sopguard.Settings(server={"max_body_bytes": len(body)}))
    with serving(app) as url, httpx2.Client(base_url=url, timeout=None) as client:
        assert client.put(LOANS, content=body).status_code == 200
        assert "max_body_bytes" in problem(client.put(LOANS, content=body + b" "), 413)
        assert "max_body_bytes" in problem(client.put(LOANS, content=iter([body, b" "])), 413)


def test_an_unforeseen_error_shows_its_place_in_the_log_and_its_text_nowhere(caplog):
    app = open_app()
    text = "a customer's secret"

    @app.get("/api/v1/broken")
    async def broken():
        raise KeyError(text)

    with TestClient(app) as client:
        response = client.get("/api/v1/broken")
    assert text not in problem(response, 500)
    failure = next(record for record in caplog.records if record.message == "request failed")
    assert (failure.error, failure.request_id) == ("KeyError", response.headers["x-request-id"])
    assert failure.stack[-1].endswith("broken") and text not in str(vars(failure))
