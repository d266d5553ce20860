"""A cache that is bounded in number and in size, since one config can be a thousand times as large as another."""

from collections import OrderedDict
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """The least recently used value goes first. The latest always stays, whatever its size."""

    def __init__(self, most_values: int, most_bytes: int) -> None:
        self._most_values = most_values
        self._most_bytes = most_bytes
        self._values: OrderedDict[K, V] = OrderedDict()
        self._sizes: dict[K, int] = {}
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._values)

    def get(self, key: K) -> V | None:
        if (value := self._values.get(key)) is not None:
            self._values.move_to_end(key)
        return value

    def put(self, key: K, value: V, size: int) -> None:
        self.discard(key)
        while self._values and (len(self) >= self._most_values or self._bytes + size > self._most_bytes):
            self.discard(next(iter(self._values)))
        self._values[key], self._sizes[key] = value, size
        self._bytes += size

    def discard(self, key: K) -> None:
        self._values.pop(key, None)
        self._bytes -= self._sizes.pop(key, 0)
