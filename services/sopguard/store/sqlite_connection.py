"""One SQLite connection on a thread of its own, so that the event loop never waits for the disk."""

import asyncio
import re
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from sopguard.store.errors import RecordRefusedError, StoreDownError

T = TypeVar("T")

IN_MEMORY = ":memory:"


class Connection:
    """It connects on first use."""

    def __init__(self, path: str, timeout: float, *, read_only: bool) -> None:
        self._path = path
        self._timeout = timeout
        self._read_only = read_only
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sopguard-sqlite")
        self._db: sqlite3.Connection | None = None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """The wait for this thread counts against the timeout, so calls on a locked file all fail together."""
        deadline = time.monotonic() + self._timeout

        def in_time() -> T:
            db = self._db = self._db or self._connect()
            db.execute(f"PRAGMA busy_timeout = {max(1, round(1000 * (deadline - time.monotonic())))}")
            return work(db)

        try:
            return await asyncio.wrap_future(self._thread.submit(in_time))
        except sqlite3.DataError as error:
            raise RecordRefusedError(f"the record is too large for SQLite: {error}") from None
        except (sqlite3.Error, OSError) as error:
            raise StoreDownError(f"the SQLite store {self._path} cannot be used: {error}") from None

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._db.close() if self._db else None))
        self._thread.shutdown()

    def _connect(self) -> sqlite3.Connection:
        file = Path(self._path)
        missing = self._path != IN_MEMORY and not file.exists()
        if missing and not self._read_only:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)  # it will hold SOPs, and any credentials in skills
        db = sqlite3.connect(IN_MEMORY if missing and self._read_only else self._path, isolation_level=None)
        db.row_factory = sqlite3.Row
        # A damaged byte then affects its own record, and does not fail the query with its text in the error.
        db.text_factory = partial(bytes.decode, errors="replace")
        db.create_function("regexp", 2, lambda pattern, text: bool(re.search(pattern, str(text))))
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA query_only = {self._read_only}")
        return db
