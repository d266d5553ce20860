"""A warm `GET /config/{id}`, key checked and metrics kept, against a bare FastAPI route returning the same bytes.

Both run under the same uvicorn, one worker each, and take turns under the same load. Also times how long a saved
change takes to reach another replica, and a revoked key to stop working.

Usage: serving.py [ROUNDS]
"""

import asyncio
import multiprocessing
import re
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import uvicorn
from fastapi import FastAPI, Response

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.fleet import config, save
from tests.support.loans import SOP
from tests.support.server import ServeCommand, bearer, eventually, new_key, on_store

PATH = "/api/v1/config/loans"
CONNECTIONS, SECONDS = 16, 1.5
HANDBOOK = "".join(f"Topic {number} is covered in the handbook, which agents keep at hand.\n" for number in range(80))


def serve_bare(listener: socket.socket, body: bytes) -> None:
    app = FastAPI()

    @app.get("/api/v1/config/{chatbot_id}")
    async def bare() -> Response:
        return Response(body, media_type="application/json")

    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)).run([listener])


async def requests_a_second(port: int, key: str, body: bytes) -> float:
    """Raw sockets, since an HTTP client library would be slower than either server, and hide the difference."""
    request = f"GET {PATH} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n".encode()

    async def ask_until(deadline: float) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        answered = 0
        while time.perf_counter() < deadline:
            writer.write(request)
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            if await reader.readexactly(int(length[1])) != body:
                raise RuntimeError("the two servers do not return the same bytes")
            answered += 1
        writer.close()
        return answered

    started = time.perf_counter()
    counts = await asyncio.gather(*(ask_until(started + SECONDS) for _ in range(CONNECTIONS)))
    return sum(counts) / (time.perf_counter() - started)


def compare_throughput(client: httpx2.Client, key: str, rounds: int) -> None:
    body = client.get(PATH).content
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        bare = multiprocessing.get_context("spawn").Process(target=serve_bare, args=(listener, body), daemon=True)
        bare.start()
        ports = client.base_url.port, listener.getsockname()[1]
        _, *rates = ([asyncio.run(requests_a_second(port, key, body)) for port in ports] for _ in range(rounds + 1))
        bare.terminate()
        bare.join()
    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    ratios = [mine / other for mine, other in rates]
    print(f"warm GET of {len(body):,} bytes: {ours:,.0f} a second; bare FastAPI route: {theirs:,.0f} a second")
    print(f"ratio: {statistics.median(ratios):.2f} (median of {rounds} rounds, {min(ratios):.2f} to {max(ratios):.2f})")


def seconds_until(probe) -> float:
    started = time.perf_counter()
    eventually(probe)
    return time.perf_counter() - started


def time_replication(client: httpx2.Client, replica: httpx2.Client, key: str, store: str) -> None:
    delays = []
    for edit in range(10):
        replica.get(PATH)
        saved = client.put(PATH, json=config(f"{SOP}\nEdit {edit}.")).json()["config_hash"]
        delays.append(seconds_until(lambda saved=saved: replica.get(PATH).json()["config_hash"] == saved))
    print(f"a saved change reached another replica in {max(delays):.2f} s at most, over {len(delays)} saves")
    on_store(lambda service: service.keys.revoke(key.split("_")[1]), store)
    print(f"a revoked key was refused after {seconds_until(lambda: replica.get(PATH).status_code == 401):.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        store = f"sqlite:///{first}/store.db"
        key = new_key("admin", "acme", store=store)
        options = {"headers": bearer(key), "timeout": None}
        with ServeCommand(Path(first), store=store) as one, httpx2.Client(base_url=one.url, **options) as client:
            save(client, "loans", HANDBOOK + SOP)
            compare_throughput(client, key, rounds=int(sys.argv[1]) if sys.argv[1:] else 11)
            with ServeCommand(Path(second), store=store) as two, httpx2.Client(base_url=two.url, **options) as replica:
                time_replication(client, replica, key, store)


if __name__ == "__main__":
    main()
