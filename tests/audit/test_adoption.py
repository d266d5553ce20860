"""The adoption page, run on a real server that holds another enhancer's documents."""

import json
import re
import shlex
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest
from bson import Binary, Int64, ObjectId
from pymongo import MongoClient

from sopguard import check_config, enhance, what_would_change
from tests.audit.test_collection import KEPT, SKILLS, flat, timers
from tests.release.test_docs import RUN_WITH_AWAIT
from tests.support.command import sopguard
from tests.support.loans import codes

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/adoption.md").read_text("utf-8")


def legacy(name, close=1800.0, **changes):
    own = [timer | {"timer_id": ObjectId(), "enabled": True} for timer in timers(close)]
    fields = {"_id": ObjectId(), "tenant_id": "acme", "timers": own, "constraints": [KEPT.strip()], "hits": Int64(7)}
    return flat(name, **fields | changes)


@pytest.fixture
def cache(mongo_url, monkeypatch):
    monkeypatch.setenv("PLATFORM_URL", mongo_url)
    monkeypatch.setenv("SOPGUARD_STORE", f"{mongo_url}_sopguard")
    documents = [
        legacy("hours"),
        legacy("loans", close=600),
        legacy("cards", skills=[{"name": "apply", "instruction": "Show a button."}]),
        legacy("returns", instructions=KEPT + json.dumps({"skills": SKILLS})),
    ]
    with MongoClient(mongo_url) as client:
        client.get_default_database().cache.insert_many(documents)
        yield client.get_default_database().cache
        client.drop_database(f"{client.get_default_database().name}_sopguard")


def test_the_page_runs_and_leaves_the_platforms_database_as_it_was(cache, mongo_url):
    before = list(cache.find())
    for command, shown in re.findall(r"```console\n\$ sopguard (.*)\n((?:.*\n)*?)```", PAGE):
        ran = sopguard(*shlex.split(command.replace("$PLATFORM_URL", mongo_url)), cwd=ROOT)
        assert (ran.code, ran.err) == (1 if "To blame" in shown else 0, "")
        for line in shown.splitlines():
            assert line.partition("…")[0] in ran.out
    code = "\n".join(re.findall(r"```python\n((?:.*\n)*?)```", PAGE))
    done = subprocess.run([sys.executable, "-c", RUN_WITH_AWAIT], input=code, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert (list(cache.find()), cache.database.list_collection_names()) == (before, ["cache"])


def test_check_config_finds_in_a_document_what_the_audit_finds(cache, mongo_url):
    (report,) = sopguard("audit", mongo_url, "--collection", "cache", "--json").objects
    audited = {(entry["chatbot_id"], count["code"]) for count in report["findings"] for entry in count["blame"]}
    results = [check_config(document) for document in cache.find()]
    assert {(result.chatbot_id, code) for result in results for code in codes(result)} == audited
    assert [result.status for result in results] == ["ok", "held", "held", "held"]
    assert codes(results[0]) == ["ownership.host_field"]


def test_a_raw_document_has_its_own_id_and_dates():
    document = legacy("hours", updated_at=datetime(2025, 3, 1, tzinfo=UTC))
    raw = document["original_config"] | {"_id": ObjectId(), "updated_at": datetime(2025, 1, 1, tzinfo=UTC)}
    assert check_config(document, raw).status == "ok"


KEY = uuid.UUID(int=7)


@pytest.mark.parametrize(
    ("stored", "read"), [(ObjectId("65f0" * 6), "65f0" * 6), (Int64(7), "7"), (KEY, KEY), (Binary.from_uuid(KEY), KEY)]
)
def test_an_id_of_any_bson_type_is_text(stored, read):
    assert check_config(legacy("a", chatbot_id=stored)).chatbot_id == str(read)


def test_timers_that_cannot_be_read_count_as_changed():
    document = legacy("a", timers=[{"wait": "20m"}])
    change = what_would_change(document, enhance(document["original_config"]))
    assert ("timers" in change.changed, change.timers_before, len(change.timers_after)) == (True, None, 2)


def test_a_bad_document_keeps_its_line_and_a_held_one_shows_its_lost_timers(cache, mongo_url):
    vague = {"basic_settings": {"instruction": KEPT + "If the user is silent for a while, close the chat."}}
    cache.insert_many([{"_id": "junk"}, legacy("vague", **vague, original_config=vague | {"skills": SKILLS})])
    ran = sopguard("audit", mongo_url, "--collection", "cache", "--changes", "--json")
    *_, junk, held = ran.objects
    assert (ran.code, len(ran.objects), junk["source"]) == (2, 6, "cache/junk")
    assert (held["status"], len(held["timers_before"]), held["timers_after"]) == ("held", 2, [])
