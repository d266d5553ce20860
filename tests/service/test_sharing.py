"""Loads at the same time: one enhancement for all, and nobody waits for ever."""

import asyncio

from sopguard import ConfigService
from tests.support.service import CLEAR, RULES, Drafter, bot, delays, eventually, settings_with


async def test_loads_across_replicas_share_one_call_and_a_cancelled_one_harms_nobody(replica, drafter):
    services = [await replica(drafter) for _ in range(3)]
    drafter.running.clear()
    first = asyncio.create_task(services[0].load(bot()))
    await eventually(lambda: drafter.sops)
    others = [asyncio.create_task(service.load(bot())) for service in services for _ in range(10)]
    await eventually(lambda: all(service.health().enhancing for service in services))

    first.cancel()
    drafter.running.set()

    assert {(result.status, result.engine) for result in await asyncio.gather(*others)} == {("ok", "model-a")}
    assert len(drafter.sops) == 1
    assert [service.health().enhancing for service in services] == [0, 0, 0]


async def test_past_the_wait_a_load_is_pending_and_the_work_goes_on(replica, drafter):
    service = await replica(drafter, wait_seconds=0.01)
    drafter.running.clear()

    result = await service.load(bot())
    assert (result.status, result.instructions, delays(result)) == ("pending", f"{RULES}\n{CLEAR}", [600])
    assert result.constraints == ("Never promise approval.",)
    assert (await service.fleet.get("loans")).status == "pending"

    drafter.running.set()

    async def listed_as_ok():
        return (await service.fleet.get("loans")).status == "ok"

    await eventually(listed_as_ok)
    assert (await (await replica(drafter)).load(bot(), wait=0)).status == "ok"
    assert (len(drafter.sops), service.counters.pending_served) == (1, 1)


async def test_a_skill_edit_in_mid_enhancement_costs_no_call_and_stays_current(replica, drafter):
    service = await replica(drafter)
    drafter.running.clear()
    await service.load(bot(), wait=0)
    edited = await service.load(bot(skills=["new"]), wait=0)
    drafter.running.set()

    await asyncio.gather(service.load(bot(skills=["new"])), service.load(bot()))

    assert len(drafter.sops) == 1
    assert (await service.fleet.get("loans")).config_hash == edited.config_hash


async def test_a_delete_in_mid_enhancement_stays_deleted(replica, drafter):
    service = await replica(drafter)
    drafter.running.clear()
    loading = asyncio.create_task(service.load(bot()))
    await eventually(lambda: drafter.sops)

    await service.delete("loans")
    drafter.running.set()
    await loading

    assert (await service.fleet.page()).items == ()


async def test_a_slow_holder_keeps_its_lease(replica, drafter):
    holder, waiter = await replica(drafter, lease_seconds=0.05), await replica(drafter, lease_seconds=1.5)
    drafter.running.clear()
    await holder.load(bot(), wait=0)
    await eventually(lambda: drafter.sops)

    assert (await waiter.load(bot(), wait=2)).status == "pending"
    drafter.running.set()

    assert (await waiter.load(bot())).status == "ok"
    assert len(drafter.sops) == 1


async def test_a_silent_holder_is_taken_over_and_can_no_longer_write(replica, drafter):
    silent, successor = await replica(drafter, lease_seconds=3600), await replica(Drafter("model-b"), lease_seconds=0.1)
    drafter.running.clear()
    stalled = asyncio.create_task(silent.load(bot()))
    await eventually(lambda: drafter.sops)

    assert (await successor.load(bot())).engine == "model-b"
    drafter.running.set()

    assert (await stalled).engine == "model-b"
    assert (await (await replica(drafter)).load(bot("sibling"))).engine == "model-b"


async def test_closing_gives_up_the_lease(replica, drafter, store_url):
    drafter.running.clear()
    async with ConfigService.open(settings_with(), store=store_url, model=drafter.model) as leaving:
        await leaving.load(bot(), wait=0)
        await eventually(lambda: drafter.sops)

    assert (await (await replica(Drafter("model-b"), lease_seconds=3600)).load(bot())).status == "ok"


async def test_calls_are_capped_in_all_and_for_each_tenant(replica, drafter):
    service = await replica(drafter, max_model_calls=3, max_model_calls_per_tenant=2)
    drafter.running.clear()

    def start(tenant):
        configs = (bot(str(n), tenant_id=tenant, rules=f"You work for {tenant}, desk {n}.") for n in range(6))
        return [asyncio.create_task(service.load(config)) for config in configs]

    loads = start("big")
    await eventually(lambda: service.health().enhancing == 6 and len(drafter.sops) >= 2)
    loads += start("small")
    await eventually(lambda: service.health().enhancing == 12 and len(drafter.sops) >= 3)
    await service.fleet.counts()

    assert ["big" in sop for sop in drafter.sops] == [True, True, False]
    drafter.running.set()
    assert {result.status for result in await asyncio.gather(*loads)} == {"ok"}
