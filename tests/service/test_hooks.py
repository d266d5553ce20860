"""The host hears, once, of each config that turns held or review."""

import asyncio
import logging

from sopguard import ConfigService
from tests.support.provider import Provider, Response
from tests.support.service import VAGUE, bot, settings_with


async def test_the_callback_is_called_once_in_the_fleet(store_url):
    flagged = []

    async def note(result):
        await asyncio.sleep(0.01)
        flagged.append((result.chatbot_id, result.status))

    async def serve():
        async with ConfigService.open(settings_with(), store=store_url, on_flagged=note) as service:
            for config in (bot("fine"), bot("vague", timeout=VAGUE), bot("owned", timers=[])):
                await service.load(config)

    await asyncio.gather(serve(), serve(), serve())
    await serve()

    assert sorted(flagged) == [("owned", "review"), ("vague", "held")]


async def test_a_held_version_that_comes_back_is_flagged_again():
    flagged, vague = [], bot(timeout=VAGUE)
    async with ConfigService.open(on_flagged=flagged.append) as service:
        for config in (vague, vague, bot(), vague):
            await service.save(config)
            await service.load_by_id("loans")

    assert [result.status for result in flagged] == ["held", "held"]


async def test_a_failing_callback_fails_no_load_and_logs_no_sop(caplog):
    def broken(result):
        raise ValueError(result.instructions)

    async with ConfigService.open(on_flagged=broken) as service:
        assert (await service.load(bot(timeout=VAGUE))).status == "held"

    assert service.counters.hook_failures == 1
    assert "on_flagged failed for default/loans: ValueError" in caplog.text
    assert VAGUE not in caplog.text


async def test_the_webhook_is_retried_and_its_url_is_not_logged(caplog):
    caplog.set_level(logging.INFO)
    with Provider(Response({}, status=500), Response({})) as host:
        async with ConfigService.open(settings_with(webhook_url=f"{host.url}/hunter2")) as service:
            result = await service.load(bot(timeout=VAGUE, skills=["secret skill"]))

    first, second = host.requests
    assert first == second
    assert (first["event"], first["chatbot_id"], first["config_hash"]) == ("config.held", "loans", result.config_hash)
    assert [finding["code"] for finding in first["findings"]] == [finding.code for finding in result.findings]
    assert "secret skill" not in str(first)
    assert "hunter2" not in caplog.text
    assert service.counters.hook_failures == 0
