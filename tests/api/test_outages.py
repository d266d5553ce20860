from fastapi.testclient import TestClient

import sopguard
from tests.support.fleet import config, save, schedule
from tests.support.loans import SCHEDULE, SOP
from tests.support.mongo import Mongod
from tests.support.server import bearer, eventually, new_key, open_app

LOANS, HEALTH = "/api/v1/config/loans", "/api/v1/health"
IMPATIENT = sopguard.Settings(store={"timeout_seconds": 2})


def test_with_the_database_down_cached_configs_and_keys_still_work_and_a_save_is_refused(tmp_path):
    with Mongod(tmp_path) as mongod:
        key, unused = (bearer(new_key(role, "acme", store=mongod.url)) for role in ("admin", "read"))
        with TestClient(open_app(IMPATIENT, store=mongod.url), headers=key) as client:
            served = save(client, "loans")
            assert client.get(HEALTH).json()["status"] == "ok"

            mongod.kill()
            assert client.get(LOANS).json() == client.get(LOANS, headers=unused).json() == served
            eventually(lambda: client.get(HEALTH).json()["store"] == "down")
            health = client.get(HEALTH)
            assert (health.status_code, health.json()["status"]) == (200, "degraded")
            refused = client.put(LOANS, json=config("An edit."))
            assert (refused.status_code, refused.json()["code"]) == (503, "store-unavailable")
            assert "retry-after" in refused.headers
            assert client.get("/api/v1/config/never-loaded").status_code == 503
            assert client.get(LOANS, headers=bearer("sg_made_up")).status_code == 401
            assert client.get(LOANS).json() == served

            # A replica that has never read the keys cannot tell an open server from a closed one.
            with TestClient(open_app(IMPATIENT, store=mongod.url)) as newcomer:
                assert newcomer.get(HEALTH).status_code == 503
                assert newcomer.post("/api/v1/enhance", json=config()).status_code == 503
                mongod.start()
                eventually(lambda: newcomer.get(HEALTH).json()["status"] == "ok")
                assert newcomer.get(LOANS).status_code == 401
                assert newcomer.get(LOANS, headers=key).json() == served

            eventually(lambda: client.put(LOANS, json=config("An edit.")).status_code == 200)


def test_a_save_and_a_delete_reach_another_replica(mongo_url):
    with (
        TestClient(open_app(store=mongo_url)) as one,
        TestClient(open_app(store=mongo_url)) as other,
    ):
        save(one, "loans")
        assert schedule(other.get(LOANS).json()) == SCHEDULE
        assert other.get(LOANS, headers={"If-None-Match": one.get(LOANS).headers["etag"]}).status_code == 304

        edited = save(one, "loans", SOP.replace("20 minutes", "25 minutes"))
        eventually(lambda: other.get(LOANS).json() == edited)
        one.delete(LOANS)
        eventually(lambda: other.get(LOANS).status_code == 404)


def test_with_the_provider_down_a_load_is_pending_and_health_says_why():
    model = sopguard.ScriptedModel.always(sopguard.OutageError("down"))
    settings = sopguard.Settings(service={"backoff_seconds": 600, "max_backoff_seconds": 600})
    with TestClient(open_app(settings, model=model)) as client:
        result = client.put(f"{LOANS}?wait=0", json=config()).json()
        assert (result["status"], schedule(result)) == ("pending", SCHEDULE)
        eventually(lambda: client.get(HEALTH).json()["provider"] == "backing_off")
        assert (client.get(HEALTH).status_code, client.get(HEALTH).json()["status"]) == (200, "degraded")
