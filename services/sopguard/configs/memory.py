"""The results that one process keeps, and how it knows that one is out of date."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from sopguard.configs.outcomes import Made
from sopguard.store.protocol import Change
from sopguard.store.records import ChatbotRecord, record_id
from sopguard_validators.config import RawConfig
from sopguard_validators.result import Result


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
    """Bounded: the least recently used entry goes first."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[tuple[str, str, str], Entry] = OrderedDict()
        self._watches: WeakValueDictionary[str, Watch] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, raw: RawConfig) -> Entry | None:
        key = raw.tenant_id, raw.chatbot_id, raw.config_hash
        if (entry := self._entries.get(key)) is not None:
            self._entries.move_to_end(key)
        return entry

    def put(self, entry: Entry) -> None:
        raw = entry.result.raw
        self._entries[raw.tenant_id, raw.chatbot_id, raw.config_hash] = entry
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)

    def discard(self, tenant_id: str, chatbot_id: str, config_hash: str) -> None:
        self._entries.pop((tenant_id, chatbot_id, config_hash), None)

    def watch(self, tenant_id: str, chatbot_id: str) -> Watch:
        key = record_id(tenant_id, chatbot_id)
        return self._watches.get(key) or self._watches.setdefault(key, Watch())

    def hear(self, change: Change) -> None:
        if watch := self._watches.get(change.chatbot):
            watch.generation = max(watch.generation, change.generation)
