"""A real mongod for tests and benchmarks: installed from conda-forge on first use, and started on loopback."""

import asyncio
import fcntl
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs
import pytest
from pymongo import MongoClient
from pymongo.errors import PyMongoError
from pymongo.monitoring import CommandListener

PACKAGE = "mongodb >=8,<9"
START_SECONDS = 120


def mongod_program():
    prefix = platformdirs.user_cache_path("sopguard-tests", ensure_exists=True) / "mongodb"
    installed = prefix / "installed"
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists():
            # In a process of its own, since the caller may be inside an event loop.
            subprocess.run([sys.executable, "-P", __file__, str(prefix)], check=True)
            installed.touch()
    return prefix / "bin" / "mongod"


async def _install(prefix):
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [PACKAGE], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mongod:
    """One server. It keeps its port and its data when it is killed and started again."""

    def __init__(self, folder, *options, cache_gb=0.25):
        self.folder = Path(folder)
        self.address = f"127.0.0.1:{_free_port()}"
        self.url = f"mongodb://{self.address}"
        self._options = [*options, "--wiredTigerCacheSizeGB", str(cache_gb)]
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        host, port = self.address.split(":")
        log = self.folder / "mongod.log"
        command = [mongod_program(), "--dbpath", self.folder, "--bind_ip", host, "--port", port, "--logpath", log]
        command += ["--nounixsocket", "--setParameter", "enableTestCommands=1"]
        self._process = subprocess.Popen([*command, *self._options], stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"mongod did not start:\n{log.read_text()[-2000:]}")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def client(self, **options):
        return MongoClient(self.url, directConnection=True, **options)

    def _answers(self):
        try:
            with self.client(timeoutMS=300) as client:
                client.admin.command("ping")
        except PyMongoError:
            return False
        return True


class Commands(CommandListener):
    """What a client sends."""

    def __init__(self):
        self.seen = []

    def started(self, event):
        self.seen.append(event.command)

    def succeeded(self, event): ...

    def failed(self, event): ...

    def on(self, collection):
        return [command for command in self.seen if collection in command.values()]


@contextmanager
def replica_set(folder, size=3):
    """Its members, and the URL of a database on them."""
    with ExitStack() as stack:
        members = [stack.enter_context(Mongod(Path(folder, str(n)), "--replSet", "rs")) for n in range(size)]
        hosts = [{"_id": n, "host": member.address} for n, member in enumerate(members)]
        with members[0].client() as client:
            client.admin.command("replSetInitiate", {"_id": "rs", "members": hosts})
        url = f"mongodb://{','.join(member.address for member in members)}/sopguard?replicaSet=rs"
        with MongoClient(url, w=size, timeoutMS=START_SECONDS * 1000) as client:
            client.ready.ready.insert_one({})
        yield members, url


@pytest.fixture(scope="session")
def mongod(tmp_path_factory, pytestconfig):
    """One server for the process, however many conftest files import this fixture."""
    if not hasattr(pytestconfig, "mongod"):
        server = Mongod(tmp_path_factory.mktemp("mongod"))
        server.start()
        pytestconfig.add_cleanup(server.kill)
        pytestconfig.mongod = server
    return pytestconfig.mongod


@pytest.fixture
def mongo_url(mongod):
    """A database of this test's own."""
    name = f"test_{uuid.uuid4().hex}"
    yield f"{mongod.url}/{name}"
    with mongod.client() as client:
        client.drop_database(name)


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1]))
    os._exit(0)  # py-rattler can crash while the interpreter shuts down
