"""`sopguard warm`, and the same from Python."""

import json

import pytest

from sopguard import ConfigService, StoreError
from tests.support.command import sopguard
from tests.support.provider import Provider, failure
from tests.support.service import VAGUE, bot, draft_of, save_and_die

FLEET = [bot("a"), bot("twin"), bot("b", rules="Be brief."), bot("vague", timeout=VAGUE)]


@pytest.fixture
def fleet(tmp_path):
    file = tmp_path / "fleet.jsonl"
    file.write_text("\n".join(map(json.dumps, FLEET)))
    return file


def test_warm_estimates_then_resumes_after_a_failure_and_lists_what_is_held(fleet):
    refused = {"Be brief."}

    def respond(body):
        sop = body["messages"][1]["content"]
        return failure(413) if sop.splitlines()[0] in refused else draft_of(sop)

    with Provider(respond=respond) as provider:
        command = ("warm", fleet, "--model", "gpt-4o-mini", "--base-url", provider.url)
        [estimate] = sopguard(*command, "--dry-run", "--json").objects
        assert (estimate["configs"], estimate["cached"], estimate["usage"]["model_calls"]) == (4, 0, 3)
        assert estimate["usage"]["input_tokens"] > 0
        assert provider.requests == []

        first = sopguard(*command, "--json")
        assert [line["status"] for line in first.objects] == ["ok", "ok", "pending", "held"]
        assert "Run this again" in first.err and "HTTP 413" in first.err

        refused.clear()
        second = sopguard(*command)

    assert second.code == 1
    assert "held  default/vague" in second.out
    assert "4 configs, 3 ok, 1 held; 1 model call." in second.out


def test_an_estimate_needs_no_key(fleet, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    [estimate] = sopguard("warm", fleet, "--model", "gpt-4o-mini", "--dry-run", "--json").objects
    assert estimate["usage"]["cost_usd"] > 0


def test_an_estimate_with_no_model_says_so_instead_of_quoting_a_price(fleet):
    ran = sopguard("warm", fleet, "--dry-run")
    assert "give --model" in ran.out and "$" not in ran.out


def test_a_bad_item_is_reported_and_the_rest_are_warmed(fleet):
    fleet.write_text(f"{json.dumps(bot())}\n{{}}\n")

    ran = sopguard("warm", fleet)

    assert (ran.code, "fleet.jsonl:2" in ran.err, "1 ok" in ran.out) == (2, True, True)


async def test_with_no_configs_the_stores_chatbots_are_warmed(replica, drafter):
    service = await replica(drafter)
    for config in [*FLEET, bot(tenant_id="other")]:
        await save_and_die(service, config)

    warmed = [each.result.chatbot_id async for each in service.warm(tenant_id="default")]

    assert warmed == ["a", "b", "twin", "vague"]
    assert await service.fleet.counts() == {"ok": 3, "review": 0, "held": 1, "pending": 1}
    estimate = await service.estimate()
    assert (estimate.configs, estimate.cached, estimate.texts, estimate.held) == (5, 4, 1, (("default", "vague"),))


async def test_an_estimate_stores_nothing_and_save_makes_configs_loadable_by_id(replica):
    service = await replica()

    assert (await service.estimate(FLEET)).held == (("default", "vague"),)
    assert (await service.fleet.page()).items == ()

    results = [each.result async for each in service.warm(FLEET, save=True)]
    assert await service.load_by_id("b") == results[2]


async def test_with_the_store_down_warming_pays_for_nothing(tmp_path, drafter):
    async with ConfigService.open(store=f"sqlite:///{tmp_path}", model=drafter.model) as service:
        with pytest.raises(StoreError):
            await anext(service.warm(FLEET))

    assert drafter.sops == []
