"""A server that nobody has set up lets nobody in."""

import re
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from pymongo import MongoClient

import sopguard
from sopguard.web.auth.keyring import digest, session_for
from tests.support.server import bearer, eventually, new_key, on_store, open_app
from tests.support.service import store_url  # noqa: F401

CHATBOTS = "/api/v1/chatbots"


def printed(capsys):
    return re.findall(r"^    (\S+)$", capsys.readouterr().out, re.MULTILINE)


def change_keys(url, key_id=None, **fields):
    """Set fields of one key, or with none given remove every key."""
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None)) as db:
            for name, value in fields.items():
                db.execute(f"UPDATE api_keys SET {name} = ? WHERE id = ?", [value, key_id])
            db.execute("DELETE FROM api_keys WHERE ?", [not fields])
        return
    with MongoClient(url) as client:
        keys = client.get_default_database().sopguard_api_keys
        keys.update_one({"_id": key_id}, {"$set": fields}) if fields else keys.drop()


def test_the_first_key_is_printed_once_and_again_only_for_a_store_that_was_emptied(store_url, capsys):  # noqa: F811
    with (
        TestClient(sopguard.create_app(store=store_url)) as one,
        TestClient(sopguard.create_app(store=store_url)) as two,
    ):
        key, link = printed(capsys)
        for client in (one, two):
            assert client.delete("/api/v1/config/loans?purge=true").status_code == 401
            assert client.get("/metrics", headers=bearer(key)).status_code == 200
        assert (two.get("/console").url.path, two.get(link).url.path) == ("/console/sign-in", "/console")

    change_keys(store_url)

    with TestClient(sopguard.create_app(store=store_url)) as client:
        new, _ = printed(capsys)
        assert [client.get(CHATBOTS, headers=bearer(each)).status_code for each in ("x", key, new)] == [401, 401, 200]


def test_the_open_flag_overlooks_only_the_first_key(capsys):
    with TestClient(sopguard.create_app()):
        assert printed(capsys)
    with TestClient(open_app()) as client:
        assert client.get(CHATBOTS).status_code == 200
        new_key("read", "acme")
        eventually(lambda: client.get(CHATBOTS).status_code == 401)


def test_no_other_keys_session_works_as_a_link():
    secret = new_key("admin", "acme")
    [key] = on_store(lambda service: service.keys.all())
    with TestClient(sopguard.create_app()) as client:
        page = client.get("/console/sign-in", params={"session": session_for(key, digest(secret), 2**33)})
        assert "That link has ended" in page.text and "sopguard_session" not in client.cookies


@pytest.mark.parametrize("damage", [{"role": "king"}, {"state": "?"}, {"created_at": "soon"}, {"name": None}], ids=str)
def test_a_damaged_key_opens_nothing_and_stops_nothing(store_url, damage, caplog):  # noqa: F811
    damaged = new_key("operator", store=store_url)
    change_keys(store_url, damaged.split("_")[1], **damage)

    with TestClient(open_app(store=store_url)) as client:
        keys = "x", damaged, new_key("read", "acme", store=store_url)
        assert [client.get(CHATBOTS, headers=bearer(key)).status_code for key in keys] == [401, 401, 200]
        assert client.get("/api/v1/health").json()["status"] == "ok"
    assert damaged.split("_")[1] in caplog.text
