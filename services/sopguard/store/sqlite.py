"""The store in one SQLite file, which several processes on one machine may share."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sopguard.store.errors import RecordRefusedError, StoreDownError
from sopguard.store.protocol import Change, Query, R, Step, StoreKind, Where
from sopguard.store.records import ChatbotRecord, Record
from sopguard.store.settings import StoreSettings
from sopguard.store.sqlite_schema import SCRIPTS

T = TypeVar("T")

IN_MEMORY = ":memory:"
_NEXT_ANNOUNCEMENT = "(SELECT coalesce(max(announced), 0) + 1 FROM chatbots)"


class SqliteStore:
    """One connection on one thread, so that the event loop never waits for the disk. It connects on first use."""

    kind: StoreKind = "sqlite"

    def __init__(self, path: str, settings: StoreSettings) -> None:
        self._path = path
        self._timeout = settings.timeout_seconds
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sopguard-sqlite")
        self._connection: sqlite3.Connection | None = None
        self.steps = tuple(Step(summary, partial(self._migrate, script)) for summary, script in SCRIPTS)

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._disconnect))
        self._thread.shutdown()

    async def versions(self) -> list[int]:
        return [row["user_version"] for row in await self._rows("PRAGMA user_version")]

    async def advance(self, version: int) -> None:
        def write(db: sqlite3.Connection) -> None:
            with db:
                db.execute("BEGIN IMMEDIATE")
                if db.execute("PRAGMA user_version").fetchone()[0] < version:
                    db.execute(f"PRAGMA user_version = {version:d}")

        await self._run(write)

    async def get(self, kind: type[R], record_id: str) -> R | None:
        rows = await self._rows(f"{_select(kind)} WHERE id = ?", [record_id])
        record = kind.parse(rows[0]) if rows else None
        if rows and record is None:
            await self.remove(kind, record_id)
        return record

    async def swap(self, record: R, *, announce: bool = False) -> R | None:
        written = record.changed(revision=record.revision + 1)
        fields = written.model_dump() | {"id": record.id}
        values = {name: f":{name}" for name in fields}
        if announce and isinstance(record, ChatbotRecord):
            values["announced"] = _NEXT_ANNOUNCEMENT
        names, slots = ", ".join(values), ", ".join(values.values())
        if record.revision:
            sql = f"UPDATE {record.KIND} SET ({names}) = ({slots}) WHERE id = :id AND revision = :revision - 1"
        else:
            sql = f"INSERT INTO {record.KIND} ({names}) VALUES ({slots}) ON CONFLICT (id) DO NOTHING"

        def write(db: sqlite3.Connection) -> int:
            # What can be made again need not wait for the disk.
            db.execute(f"PRAGMA synchronous = {'FULL' if announce else 'NORMAL'}")
            return db.execute(sql, fields).rowcount

        return written if await self._run(write) else None

    async def remove(self, kind: type[Record], record_id: str) -> None:
        await self._rows(f"DELETE FROM {kind.KIND} WHERE id = ?", [record_id])

    async def find(self, kind: type[R], query: Query) -> list[R]:
        condition, values = _condition(query.where)
        if query.search:
            condition += " AND instr(search_text, ?)"
            values.append(query.search)
        if query.after is not None:
            condition += f" AND {query.order} {'<' if query.descending else '>'} ?"
            values.append(query.after)
        order = f"{query.order} {'DESC' if query.descending else 'ASC'}"
        rows = await self._rows(f"{_select(kind)} WHERE {condition} ORDER BY {order} LIMIT ?", [*values, query.limit])
        return [record for row in rows if (record := kind.parse(row))]

    async def count(self, kind: type[Record], where: Where) -> int:
        condition, values = _condition(where)
        [row] = await self._rows(f"SELECT count(*) AS total FROM {kind.KIND} WHERE {condition}", values)
        return int(row["total"])

    async def changes(self, cursor: float | None) -> tuple[list[Change], float]:
        if cursor is None:
            [row] = await self._rows(f"SELECT {_NEXT_ANNOUNCEMENT} - 1 AS announced")
            return [], row["announced"]
        rows = await self._rows("SELECT id, generation, announced FROM chatbots WHERE announced > ?", [cursor])
        changes = [Change(row["id"], row["generation"]) for row in rows]
        return changes, max((row["announced"] for row in rows), default=cursor)

    async def _migrate(self, script: str) -> int:
        def run(db: sqlite3.Connection) -> None:
            self._log_ahead(db)
            with db:
                db.executescript(f"BEGIN IMMEDIATE; {script}")

        await self._run(run)
        return 0

    def _log_ahead(self, db: sqlite3.Connection) -> None:
        """Let readers and a writer work at once. This one statement ignores the busy timeout, so it needs its own."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                db.execute("PRAGMA journal_mode = WAL").fetchall()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
            else:
                return

    async def _rows(self, sql: str, values: Sequence[object] = ()) -> list[dict[str, Any]]:
        return await self._run(lambda db: [dict(row) for row in db.execute(sql, values)])

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._reaching():
            return await asyncio.wrap_future(self._thread.submit(lambda: work(self._connect())))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DataError as error:
            raise RecordRefusedError(f"the record is too large for SQLite: {error}") from None
        except (sqlite3.Error, OSError) as error:
            raise StoreDownError(f"the SQLite store {self._path} cannot be used: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path != IN_MEMORY and not (file := Path(self._path)).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(mode=0o600)  # it will hold SOPs, and any credentials in skills
            self._connection = sqlite3.connect(self._path, timeout=self._timeout, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            # A damaged byte then spoils its own record, and not the query with its text in the error.
            self._connection.text_factory = partial(bytes.decode, errors="replace")
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()


def _select(kind: type[Record]) -> str:
    return f"SELECT {', '.join(kind.model_fields)} FROM {kind.KIND}"


def _condition(where: Where) -> tuple[str, list[str]]:
    tests = [f"{name} IN ({', '.join('?' * len(values))})" for name, values in where.items()]
    return " AND ".join(tests) or "1", [value for values in where.values() for value in values]
