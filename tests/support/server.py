"""Real servers on loopback ports: an app in a thread of this process, or `sopguard serve` in a process of its own."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from fastapi.testclient import TestClient

import sopguard
from sopguard.web.auth.keyring import issue_key
from sopguard_pipeline.models.blocking import run_sync


def eventually(probe, seconds=120):
    """The first true value that `probe` gives. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return value


@contextmanager
def serving(app):
    """Yields the app's URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none", lifespan="on"))
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started or not thread.is_alive())
            assert server.started, "the app failed to start"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join()


def open_app(settings=None, **options):
    """An app that asks for no key, and saves a test the start of worker processes."""
    settings = settings or sopguard.Settings()
    server = settings.server.model_copy(update={"work_processes": 0})
    return sopguard.create_app(settings.model_copy(update={"server": server}), open=True, **options)


@pytest.fixture
def client():
    """An open app with no model, called in process."""
    with TestClient(open_app()) as client:
        yield client


@pytest.fixture
def api():
    """The same, over a real socket and with worker processes."""
    with serving(sopguard.create_app(open=True)) as url, httpx2.Client(base_url=url, timeout=None) as client:
        yield client


class ServeCommand:
    """`sopguard serve` on a free port, run in `folder`, where its log is kept."""

    def __init__(self, folder, *options, store=None):
        self._log = folder / "serve.log"
        command = [sys.executable, "-m", "sopguard", "serve", "--port", "0", *map(str, options)]
        environment = os.environ | ({"SOPGUARD_STORE": store} if store else {})
        self.output = folder / "serve.out"
        with self._log.open("w") as log, self.output.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=log, cwd=folder, env=environment)

    def __enter__(self):
        try:
            eventually(lambda: '"listening"' in self.text or self.process.poll() is not None)
            assert self.process.poll() is None, self.text
        except BaseException:
            self.stop()
            raise
        self.url = next(line["url"] for line in self.lines if line["message"] == "listening")
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        return self.process.wait()

    @property
    def text(self):
        return self._log.read_text()

    @property
    def lines(self):
        return [json.loads(line) for line in self.text.split("\n")[:-1]]


def on_store(act, store=None):
    """Run `act(service)` on a service of its own, as another process would."""

    async def run():
        async with sopguard.ConfigService.open(store=store) as service:
            return await act(service)

    return run_sync(run())


def new_key(role, tenant=None, *, name="", store=None):
    return on_store(lambda service: issue_key(service, role, tenant, name), store)[1]


def revoke(key):
    on_store(lambda service: service.keys.revoke(key.split("_")[1]))


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
