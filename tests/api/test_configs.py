import asyncio
import json
import threading
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

import sopguard
from tests.support.fleet import HELD_SOP, config, save, schedule
from tests.support.loans import SCHEDULE, SKILLS, SOP, raw, reply
from tests.support.server import open_app

LOANS = "/api/v1/config/loans"


def test_a_saved_config_is_enhanced_on_load_and_gone_after_a_delete(client):
    saved = client.put(LOANS, json=config()).json()
    assert (saved["tenant_id"], saved["chatbot_id"], saved["status"]) == ("default", "loans", "pending")

    result = client.get(f"{LOANS}?wait=120").json()
    assert (result["status"], result["config_hash"], schedule(result)) == ("ok", saved["config_hash"], SCHEDULE)
    assert "original_config" not in json.dumps(result)

    assert client.delete(LOANS).status_code == 204
    assert client.get(LOANS).status_code == client.delete(LOANS).status_code == 404


def test_the_customers_values_types_and_order_survive(client):
    extra = '{"z":1.0,"a":18446744073709551617,"half":"\\ud800","\\u0000":{"$ref":"#/x","$id":"u"}}'
    body = json.dumps(config())[:-1] + f',"extra":{extra}}}'
    assert client.put(LOANS, content=b"\xef\xbb\xbf" + body.encode()).status_code == 200
    assert f'"extra":{extra}' in client.get(LOANS).text


def test_an_unchanged_result_is_not_sent_again(client):
    save(client, "loans")
    tag = client.get(LOANS).headers["etag"]
    for held in (tag, tag.removeprefix("W/"), f'"other", {tag}', "*"):
        again = client.get(LOANS, headers={"If-None-Match": held})
        assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", tag)

    save(client, "loans", SOP.replace("20 minutes", "25 minutes"))
    changed = client.get(LOANS, headers={"If-None-Match": tag})
    assert (changed.status_code, schedule(changed.json())[0]) == (200, ("idle", 1500, "message"))


def test_a_pending_result_has_another_tag_than_the_final_one():
    may_answer = threading.Event()

    async def slow(_):
        await asyncio.to_thread(may_answer.wait)
        return reply()

    with TestClient(open_app(model=sopguard.ScriptedModel(slow))) as client:
        try:
            first = client.put(f"{LOANS}?wait=0", json=config())
            assert (first.json()["status"], first.json()["config"]["instructions"]) == ("pending", SOP)
        finally:
            may_answer.set()
        final = client.get(f"{LOANS}?wait=120", headers={"If-None-Match": first.headers["etag"]})
        assert (final.status_code, final.json()["status"]) == (200, "ok")


def test_enhance_shares_the_cache_saves_nothing_and_can_be_forced():
    model = sopguard.ScriptedModel.always(reply())
    with TestClient(open_app(model=model)) as client:
        result = client.post("/api/v1/enhance?wait=120", json=raw()).json()
        assert (result["tenant_id"], result["chatbot_id"], schedule(result)) == ("acme", "loans", SCHEDULE)
        acme = {"X-Tenant-ID": "acme"}
        assert client.get(LOANS, headers=acme).status_code == 404

        save(client, "loans", headers=acme)
        assert len(model.requests) == 1
        client.get(f"{LOANS}?refresh=true&wait=120", headers=acme)
        assert len(model.requests) == 2


def test_any_id_is_one_path_segment(api):
    save(api, "a", "Be another chatbot.")
    for chatbot in ("a/b", "a/diff", "快递 客服", "100%", "a%2Fb", "what?#", "/", "عيادة/1"):
        segment = quote(chatbot, safe="")
        assert save(api, segment)["chatbot_id"] == chatbot
        for route in (f"config/{segment}", f"config/{segment}/diff", f"performance/{segment}"):
            assert api.get(f"/api/v1/{route}").json()["chatbot_id"] == chatbot


@pytest.mark.parametrize(("tenant", "encoding"), [("租户", "utf-8"), ("café", "utf-8"), ("café", "latin-1")])
def test_a_tenant_header_may_be_in_either_encoding_that_clients_use(api, tenant, encoding):
    assert save(api, "loans", headers={"X-Tenant-ID": tenant.encode(encoding)})["tenant_id"] == tenant


def test_a_body_cannot_contradict_the_path_or_the_header(client):
    assert client.put("/api/v1/config/other", json=raw()).status_code == 422
    assert client.put(LOANS, json=raw(), headers={"X-Tenant-ID": "globex"}).status_code == 422
    assert client.get("/api/v1/chatbots").json()["items"] == []


def test_a_save_at_a_stale_revision_is_refused(client):
    seen = client.put(LOANS, json=config()).json()["revision"]
    client.put(LOANS, json=config("Someone else's edit."))
    assert client.put(f"{LOANS}?revision={seen}", json=config("Mine.")).json()["code"] == "conflict"
    assert client.get(LOANS).json()["config"]["instructions"] == "Someone else's edit."


def test_performance_gives_the_agent_as_it_was_written(client):
    save(client, "loans")
    assert client.get("/api/v1/performance/loans").json()["originalAgentConfig"] == {
        "instruction": SOP,
        "skills": SKILLS,
    }
    save(client, "bare", skills=None)
    assert client.get("/api/v1/performance/bare").json()["originalAgentConfig"]["skills"] == []
    client.post("/api/v1/enhance", json=config(chatbot_id="by-value"))
    assert client.get("/api/v1/performance/by-value").json()["originalAgentConfig"]["instruction"] == SOP


def test_the_diff_is_against_the_raw_config_or_another_version(client):
    def texts(diff, kind):
        return " ".join(part["text"] for line in diff["text"] for part in line["segments"] if part["kind"] == kind)

    first = save(client, "loans")["config_hash"]
    diff = client.get(f"{LOANS}/diff").json()
    assert "After another 10 minutes" in texts(diff, "removed")
    assert [(timer["step"], timer["total"]) for timer in diff["timers"]][1] == ("+10 min", "30 min")

    save(client, "loans", SOP.replace("a student", "a veteran"))
    diff = client.get(f"{LOANS}/diff?against={first[:8]}").json()
    assert (texts(diff, "removed"), texts(diff, "added")) == ("student", "veteran")


def test_versions_are_listed_read_and_restored_even_after_a_delete(client):
    first = save(client, "loans")["config_hash"]
    second = save(client, "loans", "Be brief.")["config_hash"]
    versions = client.get(f"{LOANS}/versions").json()["items"]
    assert [(version["config_hash"], version["current"]) for version in versions] == [(second, True), (first, False)]
    assert client.get(f"{LOANS}/versions/{first}").json() == config()

    client.delete(LOANS)
    assert client.post(f"{LOANS}/versions/{first[:8]}/restore").json()["config_hash"] == first
    assert client.get(LOANS).json()["config_hash"] == first
    client.delete(f"{LOANS}?purge=true")
    assert client.get(f"{LOANS}/versions").status_code == 404


def test_chatbots_are_listed_by_page_status_and_search(client):
    def ids(**query):
        page = client.get("/api/v1/chatbots", params=query).json()
        return [chatbot["chatbot_id"] for chatbot in page["items"]], page["next"]

    save(client, "alpha")
    save(client, "beta")
    save(client, "gamma", HELD_SOP)
    first, cursor = ids(limit=2)
    assert (first, ids(limit=2, after=cursor)) == (["alpha", "beta"], (["gamma"], None))
    assert ids(status=["review", "held"]) == (["gamma"], None)
    assert ids(search="ET") == (["beta"], None)


def test_ground_gives_a_verdict_for_each_claim(client):
    sources = [{"kind": "instruction", "text": "Items can be returned within 30 days."}]
    for days, verdict in ((30, "supported"), (90, "unsupported")):
        answer = {"sources": sources, "answer": f"Items can be returned within {days} days."}
        grounding = client.post("/api/v1/ground", json=answer).json()
        assert (grounding["verdict"], [claim["verdict"] for claim in grounding["claims"]]) == (verdict, [verdict])
