"""From a URL or a host's database handle to a store."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from platformdirs import user_data_path

from sopguard.store.protocol import Store
from sopguard.store.settings import StoreSettings
from sopguard.store.sqlite import SqliteStore
from sopguard_validators.contract.errors import InputError

if TYPE_CHECKING:
    from motor.motor_asyncio import AsyncIOMotorDatabase
    from pymongo.asynchronous.database import AsyncDatabase

StoreAddress: TypeAlias = "str | AsyncDatabase[Any] | AsyncIOMotorDatabase[Any]"

_SQLITE = "sqlite:///"
MONGODB = ("mongodb://", "mongodb+srv://")


def default_url() -> str:
    return os.environ.get("SOPGUARD_STORE", "").strip() or f"{_SQLITE}{user_data_path('sopguard') / 'store.sqlite3'}"


@asynccontextmanager
async def open_store(
    address: "StoreAddress | None", settings: StoreSettings, *, read_only: bool = False
) -> AsyncIterator[Store]:
    """Nothing is read or written yet. A host's handle is left open afterwards."""
    address = default_url() if address is None else address
    async with AsyncExitStack() as stack:
        if isinstance(address, str) and not address.startswith(MONGODB):
            store = SqliteStore(sqlite_path(address), settings, read_only=read_only)
            stack.push_async_callback(store.close)
            yield store
        else:
            yield await _open_mongo(address, settings, stack)


def sqlite_path(url: str) -> str:
    path = url.removeprefix(_SQLITE)
    if path == url or not path or "\0" in path:
        # The URL is not quoted: a mistyped one still holds its password.
        raise InputError("the store's URL (SOPGUARD_STORE) must be sqlite:///FILE, mongodb://... or mongodb+srv://...")
    return str(Path(path).expanduser())


async def _open_mongo(address: StoreAddress, settings: StoreSettings, stack: AsyncExitStack) -> Store:
    # The drivers are slow to import, and most runs use SQLite.
    from motor.motor_asyncio import AsyncIOMotorDatabase
    from pymongo.asynchronous.database import AsyncDatabase

    from sopguard.store.mongo import MongoStore
    from sopguard.store.mongo_connection import Database, connect

    if isinstance(address, str):
        return MongoStore(await stack.enter_async_context(connect(address, settings)), settings)
    if isinstance(address, AsyncDatabase | AsyncIOMotorDatabase):
        return MongoStore(cast(Database, address), settings)
    raise InputError(f"store must be a URL, or a database of Motor or AsyncMongoClient, not {type(address).__name__}")
