import asyncio
from contextlib import suppress

import pytest

from sopguard.store.monitor import MonitoredStore
from sopguard.store.records import ChatbotRecord


async def test_a_cancellation_that_the_driver_swallows_still_ends_the_caller(store, monkeypatch):
    monitored, reading = MonitoredStore(store, lambda: None), asyncio.Event()
    await monitored.prepare()

    async def get(*_):
        reading.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    monkeypatch.setattr(store, "get", get)
    caller = asyncio.create_task(monitored.get(ChatbotRecord, "acme/loans"))
    await reading.wait()
    caller.cancel()
    with pytest.raises(asyncio.CancelledError):
        await caller
