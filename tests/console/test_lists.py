"""Finding a chatbot in the console's lists, on both stores."""

import html
import re
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from sopguard.web.auth.access import Caller
from tests.support.fleet import HELD_SOP, config, save
from tests.support.server import open_app


@pytest.fixture(params=["sqlite", "mongodb"])
def client(request):
    store = request.getfixturevalue("mongo_url") if request.param == "mongodb" else None
    with TestClient(open_app(store=store)) as client:
        yield client


def listed(page):
    return re.findall(r'<th scope="row"><a [^>]*><bdi>(.*?)</bdi>', page.text)


def follow(client, page, rel):
    return client.get(html.unescape(re.search(f'rel="{rel}" href="([^"]+)"', page.text)[1]))


def test_search_ignores_case_accents_and_the_width_of_spaces(client):
    searches = {
        "Café Crème": ("cafe creme", "CAFÉ\u00a0CRÈME", "ｃａｆｅ\u3000ｃ", "cafe\u0301 \u200bc"),
        "Re\u0301sume\u0301": ("resume", "résumé"),
        "İstanbul kapı": ("istanbul kapi", "İSTANBUL KAPI"),
        "客服 一号": ("客服\u3000一号",),
        "عيادة الأَسنان": ("عياده الاسنان",),
        "ग्राहक": ("ग्राहक",),
        "a^[b]\\-": ("^[b]\\-",),
        "o" * 256: ("ö" * 256,),
    }
    for chatbot in searches:
        client.put(f"/api/v1/config/{quote(chatbot, safe='')}", json=config("Be brief.")).raise_for_status()
    for chatbot, typed in searches.items():
        for search in typed:
            assert listed(client.get("/console", params={"search": search})) == [chatbot], search


def test_a_list_goes_both_ways_and_its_position_and_counts_follow_the_search(client):
    names = [f"bot{number:03}" for number in range(103)]
    for name in (*names, "another"):
        client.put(f"/api/v1/config/{name}", json=config("Be brief."))
    first = client.get("/console?search=bot")
    second = follow(client, first, "next")
    third = follow(client, second, "next")
    assert listed(first) + listed(second) + listed(third) == names
    assert "1–50 of 103" in first.text and "101–103 of 103" in third.text and "<strong>103</strong>" in third.text
    assert 'rel="prev"' not in first.text and 'rel="next"' not in third.text

    back = follow(client, third, "prev")
    assert listed(back) == listed(second) and "51–100 of 103" in back.text
    assert listed(follow(client, back, "next")) == listed(third)
    assert listed(start := follow(client, back, "prev")) == listed(first) and 'rel="prev"' not in start.text


def test_deleted_chatbots_are_found_and_purged_ones_are_not(client):
    for name in ("kept", "deleted", "purged"):
        save(client, name, HELD_SOP)
    save(client, "deleted-elsewhere", headers={"X-Tenant-ID": "globex"})
    client.delete("/api/v1/config/deleted-elsewhere", headers={"X-Tenant-ID": "globex"})
    client.delete("/api/v1/config/deleted")
    client.delete("/api/v1/config/purged?purge=true")
    assert listed(client.get("/console?status=deleted&tenant=default")) == ["deleted"]
    assert listed(client.get("/console?status=deleted&search=ELSE")) == ["deleted-elsewhere"]
    assert listed(client.get("/console")) == ["kept"]


def test_a_name_may_hold_any_kind_of_space():
    assert Caller("operator").signature("\u200f夜班\u3000客服\u00a0组 ") == "夜班 客服 组"
