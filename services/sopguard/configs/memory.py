"""The results that one process keeps, and how it knows that one is out of date."""

import asyncio
import sys
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from sopguard.configs.outcomes import Made
from sopguard.configs.recent import Recent
from sopguard.configs.settings import ServiceSettings
from sopguard.store.protocol import Change
from sopguard.store.records import ChatbotRecord, record_key
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.result import Result


@dataclass(slots=True, weakref_slot=True)
class Watch:
    """What this process knows of one chatbot. It lives as long as an entry or a load refers to it.

    An entry is current while it has its watch's generation. So one assignment outdates all of a chatbot's entries,
    and also those that loads in progress are about to add.
    """

    generation: int = 0
    decision: str | None = None
    saved: RawConfig | None = None
    """The saved config when it was last read, which was at `saved_generation`."""
    saved_generation: int = -1
    last: Result | None = None
    """The latest final result, whose timers a pending one may keep."""
    writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def learn(self, record: ChatbotRecord, known_before: int) -> None:
        """Take in what was read or written, unless news of a later change came meanwhile."""
        if self.generation == known_before or record.generation >= self.generation:
            self.generation, self.decision = record.generation, record.decision
            if not record.saved:
                self.saved = None
            elif self.saved and self.saved.config_hash == record.config_hash:
                self.saved_generation = record.generation

    def learn_saved(self, raw: RawConfig, generation: int) -> None:
        if generation == self.generation:
            self.saved, self.saved_generation = raw, generation


@dataclass(frozen=True, slots=True)
class Entry:
    result: Result
    made: Made
    watch: Watch
    generation: int
    recheck_at: float
    stored: bool = True
    """False if the store has yet to get it."""
    failures: int = 0
    """How many attempts in a row came to no final outcome."""


class Memory:
    def __init__(self, settings: ServiceSettings) -> None:
        bounds = settings.cache_size, settings.cache_megabytes * 1_000_000
        self._entries = Recent[tuple[str, str, str], Entry](*bounds)
        self._unloaded = Recent[tuple[str, str], Watch](*bounds)
        self._watches: WeakValueDictionary[tuple[str, ...], Watch] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, raw: RawConfig) -> Entry | None:
        return self._entries.get((raw.tenant_id, raw.chatbot_id, raw.config_hash))

    def current(self, tenant_id: str, chatbot_id: str) -> Result | None:
        """The result of a saved config, if there is nothing to do but hand it out. A host asks on every message."""
        watch = self._watches.get((tenant_id, chatbot_id))
        if watch is None or watch.saved is None or watch.saved_generation != watch.generation:
            return None
        entry = self._entries.get((tenant_id, chatbot_id, watch.saved.config_hash))
        if entry is None or entry.generation != watch.generation or entry.recheck_at <= time.monotonic():
            return None
        return entry.result if entry.result.status != "pending" else None

    def put(self, entry: Entry) -> None:
        raw = entry.result.raw
        self._entries.put((raw.tenant_id, raw.chatbot_id, raw.config_hash), entry, _size(raw))
        self._unloaded.discard((raw.tenant_id, raw.chatbot_id))

    def keep_saved(self, watch: Watch, raw: RawConfig, generation: int) -> None:
        """So that what this process saved can be loaded by id even if the store goes down before its first load."""
        watch.learn_saved(raw, generation)
        self._unloaded.put((raw.tenant_id, raw.chatbot_id), watch, _size(raw))

    def discard(self, tenant_id: str, chatbot_id: str, config_hash: str) -> None:
        self._entries.discard((tenant_id, chatbot_id, config_hash))

    def watch(self, tenant_id: str, chatbot_id: str) -> Watch:
        key = tenant_id, chatbot_id
        return self._watches.get(key) or self._watches.setdefault(key, Watch())

    def hear(self, change: Change) -> None:
        if watch := self._watches.get(record_key(change.chatbot)):
            watch.generation = max(watch.generation, change.generation)


def _size(raw: RawConfig) -> int:
    """Beside the JSON, a result holds the SOP as it was written and as it is served."""
    return len(raw.json_text) + 2 * sys.getsizeof(raw.instruction)
