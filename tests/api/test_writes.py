"""A write does what it says, or is refused."""

import pytest
from fastapi.testclient import TestClient

from tests.support.fleet import config, save
from tests.support.server import open_app
from tests.support.service import store_url  # noqa: F401

LOANS = "/api/v1/config/loans"


def test_if_match_guards_a_save_a_restore_and_a_delete(store_url):  # noqa: F811
    with TestClient(open_app(store=store_url)) as client:

        def put(text, **headers):
            return client.put(LOANS, json=config(text), headers={k.replace("_", "-"): v for k, v in headers.items()})

        assert put("Zero.", If_Match="*").status_code == 412
        first = put("One.", If_None_Match="*")
        assert put("Zero.", If_None_Match="*").status_code == 412
        stale = client.get(LOANS).headers["etag"]
        second = put("Two.", If_Match=f'"other", {stale}')
        assert (first.status_code, second.status_code) == (200, 200)

        refusals = [
            *(put("Lost.", If_Match=tag) for tag in (stale, first.headers["etag"], "nonsense", '""')),
            client.delete(f"{LOANS}?purge=true", headers={"If-Match": stale}),
            client.post(f"{LOANS}/versions/{first.json()['config_hash']}/restore", headers={"If-Match": stale}),
        ]
        assert {(each.status_code, each.json()["code"]) for each in refusals} == {(412, "precondition-failed")}
        assert client.get(LOANS).json()["config"]["instructions"] == "Two."
        assert len(client.get(f"{LOANS}/versions").json()["items"]) == 2
        assert client.delete(LOANS, headers={"If-Match": second.headers["etag"]}).status_code == 204


@pytest.mark.parametrize(
    ("method", "path", "named"),
    [
        ("DELETE", f"{LOANS}?purged=true", '"purged"; this route takes purge, revision'),
        ("DELETE", f"{LOANS}?purge=true&purge=false", "purge is given twice"),
        ("PUT", f"{LOANS}?revison=1", "revison"),
        ("PUT", f"{LOANS}?tenant_id=acme", "tenant_id"),
        ("POST", "/api/v1/enhance?dry_run=true", "dry_run"),
        ("POST", "/api/v1/review/loans/withdraw?revision=1", "takes none"),
    ],
)
def test_a_write_with_a_stray_parameter_does_nothing(client, method, path, named):
    save(client, "loans")
    before = client.get("/api/v1/chatbots?cache-buster=1").json()

    refusal = client.request(method, path, json=config("An edit."))

    assert (refusal.status_code, named in refusal.json()["detail"]) == (422, True)
    assert client.get("/api/v1/chatbots").json() == before


@pytest.mark.parametrize(
    ("number", "kept"), [("0.1", True), (str(2**80), True), ("0.12345678901234567890123", False), ("1e-400", False)]
)
def test_a_number_is_kept_exactly_or_refused(client, number, kept):
    body = f'{{"basic_settings": {{"instruction": "Be brief."}},\n"rate":{number}}}'

    answer = client.put(f"{LOANS}?wait=60", content=body)

    assert f'"rate":{number},' in answer.text if kept else "line 2 of the body" in answer.json()["detail"]
