"""One tenant floods a server with the largest checks and saves that it allows. Another's requests are timed.

The median of a warm load and of a small check may grow 5 times at most.

Usage: fairness.py [SECONDS OF FLOOD]
"""

import http.client
import json
import multiprocessing
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import large_inputs as inputs

sys.path.insert(0, str(Path(__file__).parents[2]))

from sopguard import Settings
from sopguard_validators.contract.config import MAX_SOP_LENGTH
from tests.support.server import ServeCommand, bearer, new_key

MOST = 5
LIMITS = Settings().server
SMALL_ANSWER = json.dumps(inputs.answer(200, 2000))
TIMED = {
    "warm load": ("GET", "/config/loans", lambda: None),
    "small check": ("POST", "/ground", lambda: SMALL_ANSWER),
    "small save": ("PUT", "/config/edited", lambda: json.dumps(inputs.config(inputs.sop(500)))),
}


def send(connection, key, method, path, body):
    connection.request(method, f"/api/v1{path}", body, bearer(key))
    response = connection.getresponse()
    response.read()
    return response.status


def flood(address, key, started, answers):
    check = json.dumps(inputs.answer(LIMITS.max_answer_characters, LIMITS.max_source_characters)).encode()
    save = json.dumps(inputs.config(inputs.sop(MAX_SOP_LENGTH), 7_600_000), separators=(",", ":")).encode()
    assert 0.9 < len(save) / LIMITS.max_body_bytes <= 1

    def repeat(method, path, body):
        connection = http.client.HTTPConnection(address)
        while True:
            answers.put(f"{method} {send(connection, key, method, path, body)}")

    calls = [("POST", "/ground", check)] * 6 + [("PUT", f"/config/{n}", save) for n in range(3)]
    for call in calls:
        threading.Thread(target=repeat, args=call).start()
    started.set()


def time_requests(address, key, seconds, into):
    connection, end = http.client.HTTPConnection(address), time.monotonic() + seconds
    while time.monotonic() < end:
        for name, (method, path, make_body) in TIMED.items():
            time.sleep(0.02)
            body, started = make_body(), time.perf_counter()
            assert send(connection, key, method, path, body) == 200
            into[name].append(1000 * (time.perf_counter() - started))
    connection.close()


def main(seconds):
    idle, flooded, answered = defaultdict(list), defaultdict(list), Counter()
    with tempfile.TemporaryDirectory() as folder:
        store = f"sqlite:///{folder}/store.db"
        loud, quiet = (new_key("admin", tenant, store=store) for tenant in ("loud", "quiet"))
        with ServeCommand(Path(folder), store=store) as server:
            address = server.url.removeprefix("http://")
            body = json.dumps(inputs.config(inputs.sop(5000)))
            send(http.client.HTTPConnection(address), quiet, "PUT", "/config/loans?wait=60", body)
            time_requests(address, quiet, 2, defaultdict(list))
            time_requests(address, quiet, seconds / 2, idle)

            started, answers = multiprocessing.Event(), multiprocessing.SimpleQueue()
            flooder = multiprocessing.Process(target=flood, args=(address, loud, started, answers))
            flooder.start()
            try:
                assert started.wait(20)
                time_requests(address, quiet, seconds, flooded)
                while not answers.empty():
                    answered[answers.get()] += 1
            finally:
                flooder.kill()
    print(f"the flood's answers: {dict(answered)}")
    ratios = {name: statistics.median(flooded[name]) / statistics.median(idle[name]) for name in TIMED}
    for name, times in flooded.items():
        print(
            f"{name}: median {statistics.median(idle[name]):.1f} ms idle, {statistics.median(times):.1f} ms flooded, "
            f"{ratios[name]:.1f} times; p95 {statistics.quantiles(times, n=20)[-1]:.0f} ms, worst {max(times):.0f} ms"
        )
    return max(ratios["warm load"], ratios["small check"]) <= MOST


if __name__ == "__main__":
    sys.exit(0 if main(float(sys.argv[1]) if sys.argv[1:] else 30) else "failed")
