"""What the config service says of itself."""

from dataclasses import dataclass
from typing import Literal

from sopguard.store.migrations import Migration
from sopguard.store.protocol import StoreKind
from sopguard_validators.contract.shape import Shape


class Health(Shape):
    store: Literal["up", "read_only", "down"]
    """`read_only` while it answers reads and fails writes, as a full or locked one does."""
    store_kind: StoreKind
    migration: Migration
    provider: Literal["none", "up", "backing_off"]
    engine: str
    cached: int
    """Results in memory."""
    enhancing: int
    """Instruction texts that this process is enhancing, or waiting for."""


@dataclass(slots=True)
class Counters:
    """Totals since the service was opened, for a host's metrics."""

    memory_hits: int = 0
    store_hits: int = 0
    misses: int = 0
    pending_served: int = 0
    enhancements: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    provider_failures: int = 0
    store_failures: int = 0
    hook_failures: int = 0

    def count_store_failure(self) -> None:
        self.store_failures += 1
