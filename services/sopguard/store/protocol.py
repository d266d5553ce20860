"""What sopguard needs of a database. Leases, decisions and history are all built on one compare-and-swap."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from sopguard.store.records import Record

R = TypeVar("R", bound=Record)

StoreKind: TypeAlias = Literal["sqlite", "mongodb"]
Where: TypeAlias = Mapping[str, Sequence[str]]
"""For each field, the values that it may have."""


@dataclass(frozen=True, slots=True)
class Query:
    """One page of records, which starts after the last of the page before and so costs the same wherever it lies."""

    limit: int
    where: Where = field(default_factory=dict)
    search: str = ""
    """Text that the record's `search_text` must contain."""
    order: str = "id"
    descending: bool = False
    after: str | None = None


class Change(NamedTuple):
    """An announced write to a chatbot's record."""

    chatbot: str
    generation: int


@dataclass(frozen=True, slots=True)
class Step:
    """One migration. It must be safe to run twice, in two processes at once, and again after being killed."""

    summary: str
    run: Callable[[], Awaitable[int]]
    """Gives the number of documents that it changed."""
    count: Callable[[], Awaitable[int]] | None = None
    """How many documents it would change."""
    caution: str | None = None


class Store(Protocol):
    """Every method raises StoreError, and nothing else, when the database fails."""

    @property
    def kind(self) -> StoreKind: ...

    @property
    def steps(self) -> Sequence[Step]:
        """Migration N is at index N - 1."""

    async def versions(self) -> list[int]:
        """The stored version numbers, without a write: none, one, or several if something raced."""

    async def advance(self, version: int) -> None:
        """Leave one version number, which is at least `version`."""

    async def get(self, kind: type[R], record_id: str) -> R | None:
        """A damaged record that is disposable is dropped."""

    async def swap(self, record: R, *, announce: bool = False) -> R | None:
        """Write the record's next revision and return it, or None if the stored revision is no longer the record's.

        An announced write is durable, with every write before it. If it is a chatbot's, `changes` reports it.
        """

    async def remove(self, kind: type[Record], record_id: str) -> None: ...

    async def find(self, kind: type[R], query: Query) -> list[R]: ...

    async def count(self, kind: type[Record], where: Where) -> int: ...

    async def changes(self, cursor: float | None) -> tuple[list[Change], float]:
        """What was announced since `cursor`, perhaps with repeats, and the next cursor. None starts from now."""
