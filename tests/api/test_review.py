from fastapi.testclient import TestClient

from tests.support.fleet import CLOSE, HELD_SOP, UNSETTLED, save, schedule
from tests.support.server import bearer, new_key, open_app

REVIEW = "/api/v1/review/returns"


def revision(client, **options):
    return client.get(REVIEW, **options).json()["chatbot"]["revision"]


def correction(client, **changes):
    return {"revision": revision(client), "timers": [CLOSE], "remove": [UNSETTLED], "reason": "Agreed."} | changes


def queue(client):
    return [(item["tenant_id"], item["chatbot_id"]) for item in client.get("/api/v1/review").json()["items"]]


def test_a_correction_is_served_and_recorded_until_it_is_withdrawn():
    key = new_key("admin", "acme", name="support desk")
    with TestClient(open_app(), headers=bearer(key)) as client:
        assert save(client, "returns", HELD_SOP)["status"] == "held"
        assert (queue(client), client.get(REVIEW).json()["passages"]) == ([("acme", "returns")], [UNSETTLED])

        assert client.post(f"{REVIEW}/correct", json=correction(client)).status_code == 200
        served = client.get("/api/v1/config/returns").json()
        assert (served["status"], schedule(served), queue(client)) == ("ok", [("idle", 600, "close")], [])
        assert UNSETTLED not in served["config"]["instructions"]
        assert client.get(REVIEW).json()["decision"]["by"] == f"support desk (key {key.split('_')[1]})"

        assert client.post(f"{REVIEW}/withdraw", json={"revision": revision(client)}).json()["status"] == "held"


def test_a_draft_is_approved(client):
    sop = 'Book tables.\nIf the guest has not replied for 3 minutes, send "Hello [Name], are you there?"'
    assert save(client, "returns", sop)["status"] == "review"
    approval = {"revision": revision(client), "reason": "The platform fills it in."}
    served = client.post(f"{REVIEW}/approve", json=approval).json()
    assert (served["status"], schedule(served)) == ("ok", [("idle", 180, "message")])


def test_a_refusal_says_whether_a_reason_would_overrule_it(client):
    save(client, "returns", HELD_SOP)
    unexplained = client.post(f"{REVIEW}/correct", json=correction(client, reason=None)).json()
    assert (unexplained["code"], unexplained["needs_reason"]) == ("decision-refused", True)
    lossy = client.post(f"{REVIEW}/correct", json=correction(client, remove=["Never refund a gift card in cash."]))
    assert (lossy.status_code, lossy.json()["needs_reason"]) == (422, False)
    assert "gift card" in lossy.json()["findings"][0]["message"]


def test_the_second_of_two_admins_is_told(client):
    save(client, "returns", HELD_SOP)
    first, second = correction(client), correction(client, timers=[CLOSE | {"delay_seconds": 300}])
    assert [client.post(f"{REVIEW}/correct", json=body).status_code for body in (first, second)] == [200, 409]
    assert schedule(client.get("/api/v1/config/returns").json()) == [("idle", 600, "close")]


def test_only_an_operator_settles_other_tenants_chatbots():
    operator, admin = bearer(new_key("operator")), bearer(new_key("admin", "default"))
    with TestClient(open_app(), headers=operator) as client:
        save(client, "returns", HELD_SOP)
        save(client, "twin", f"Sell shoes.\n{UNSETTLED}")
        save(client, "returns", HELD_SOP, headers={"X-Tenant-ID": "globex"})
        client.post(f"{REVIEW}/correct", json=correction(client))
        everywhere = {"revision": revision(client), "all_tenants": True}

        assert client.post(f"{REVIEW}/alike", json=everywhere, headers=admin).status_code == 403
        assert client.get(f"{REVIEW}/alike?all_tenants=true", headers=admin).status_code == 403
        assert [item["chatbot_id"] for item in client.get(f"{REVIEW}/alike", headers=admin).json()["items"]] == ["twin"]

        client.post(f"{REVIEW}/alike", json={"revision": revision(client)}, headers=admin)
        assert queue(client) == [("globex", "returns")]
        settled = client.post(f"{REVIEW}/alike", json=everywhere).json()["items"]
        assert (settled, queue(client)) == ([{"tenant_id": "globex", "chatbot_id": "returns", "error": None}], [])


def test_chatbots_alike_are_listed_and_settled_a_page_at_a_time(client):
    for name in ("returns", "a", "b", "c"):
        save(client, name, HELD_SOP)
    first = client.get(f"{REVIEW}/alike?limit=2").json()
    second = client.get(f"{REVIEW}/alike", params={"after": first["next"]}).json()
    assert [[item["chatbot_id"] for item in page["items"]] for page in (first, second)] == [["a", "b"], ["c"]]
    assert (first["total"], second["next"]) == (3, None)

    client.post(f"{REVIEW}/correct", json=correction(client))
    settled = client.post(f"{REVIEW}/alike?limit=2", json={"revision": revision(client)}).json()
    assert (len(settled["items"]), queue(client)) == (2, [("default", "c")])
    client.post(f"{REVIEW}/alike", params={"after": settled["next"]}, json={"revision": revision(client)})
    assert queue(client) == []


def test_metrics_count_chatbots_by_status(client):
    save(client, "returns", HELD_SOP)

    assert 'sopguard_chatbots{status="held"} 1.0' in client.get("/metrics").text
