"""One tenant floods a server with the largest checks and saves that it allows. Another's requests are timed.

The median of a warm load and of a small check may grow 5 times at most, and the flood must be served too.

Usage: fairness.py [SECONDS OF EACH FLOOD]
"""

import http.client
import itertools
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


def flood(address, key, checks, saves, answers):
    check = json.dumps(inputs.answer(LIMITS.max_answer_characters, LIMITS.max_source_characters)).encode()
    save = json.dumps(inputs.config(inputs.sop(MAX_SOP_LENGTH - 20), 7_600_000), separators=(",", ":")).encode()

    def repeat(method, path, body):
        connection = http.client.HTTPConnection(address)
        for number in itertools.count():
            # Each save is a new version, with a new SOP.
            edited = body.replace(b'"instruction":"', b'"instruction":"Edit %d. ' % number, 1)
            answers.put(f"{method} {send(connection, key, method, path, edited)}")

    for call in [("POST", "/ground", check)] * checks + [("PUT", f"/config/{n}", save) for n in range(saves)]:
        threading.Thread(target=repeat, args=call).start()


def time_requests(address, key, seconds):
    connection, end, times = http.client.HTTPConnection(address), time.monotonic() + seconds, defaultdict(list)
    while time.monotonic() < end:
        for name, (method, path, make_body) in TIMED.items():
            time.sleep(0.02)
            body, started = make_body(), time.perf_counter()
            assert send(connection, key, method, path, body) == 200
            times[name].append(1000 * (time.perf_counter() - started))
    connection.close()
    return times


def under_flood(address, loud, quiet, idle, checks, saves, seconds):
    answers, answered = multiprocessing.Queue(), Counter()
    flooder = multiprocessing.Process(target=flood, args=(address, loud, checks, saves, answers))
    flooder.start()
    try:
        time.sleep(2)  # it builds its bodies
        flooded = time_requests(address, quiet, seconds)
        answered[answers.get(timeout=LIMITS.work_seconds + 60)] += 1  # on a busy machine the first takes long
        while not answers.empty():
            answered[answers.get()] += 1
    finally:
        flooder.kill()
    print(f"{checks} checks and {saves} saves at a time, answered {dict(answered)}")
    ratios = {name: statistics.median(flooded[name]) / statistics.median(idle[name]) for name in TIMED}
    for name, times in flooded.items():
        p95 = statistics.quantiles(times, n=20)[-1]
        print(f"  {name}: median {ratios[name]:.1f} times the idle one; p95 {p95:.0f} ms, worst {max(times):.0f} ms")
    served = all(answer.endswith("200") for answer in answered)
    return served and max(ratios["warm load"], ratios["small check"]) <= MOST


def main(seconds):
    with tempfile.TemporaryDirectory() as folder:
        store = f"sqlite:///{folder}/store.db"
        loud, quiet = (new_key("admin", tenant, store=store) for tenant in ("loud", "quiet"))
        with ServeCommand(Path(folder), store=store) as server:
            address = server.url.removeprefix("http://")
            body = json.dumps(inputs.config(inputs.sop(5000)))
            send(http.client.HTTPConnection(address), quiet, "PUT", "/config/loans?wait=60", body)
            time_requests(address, quiet, 3)  # the workers start
            idle = time_requests(address, quiet, seconds / 2)
            print("idle:", ", ".join(f"{name} {statistics.median(times):.1f} ms" for name, times in idle.items()))
            passed = [under_flood(address, loud, quiet, idle, *mix, seconds) for mix in ((6, 0), (0, 3), (6, 3))]
    return all(passed)


if __name__ == "__main__":
    sys.exit(0 if main(float(sys.argv[1]) if sys.argv[1:] else 30) else "failed")
