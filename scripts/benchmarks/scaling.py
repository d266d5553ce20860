"""Time and memory at ten times the size, for each shape of input. Both must grow 12 times at most.

Time is the least CPU time of several tries, and memory the peak of Python's heap.

Usage: scaling.py [PART OF A SHAPE'S NAME]
"""

import asyncio
import gc
import json
import sqlite3
import sys
import tempfile
import time
import tracemalloc
from contextlib import closing
from functools import partial

import large_inputs as inputs

import sopguard
from sopguard.web.body import json_object

TRIES, MOST = 3, 12


def enhancing(make):
    return lambda size: partial(sopguard.enhance, make(size))


def saving(size):
    body = json.dumps(inputs.config(inputs.sop(500), size)).encode()

    async def save():
        async with sopguard.ConfigService.open(store="sqlite:///:memory:") as service:
            await service.save(json_object(body, is_config=True))
            (await service.load_by_id("default")).to_json()

    return lambda: asyncio.run(save())


def listing_alike(chatbots):
    file = tempfile.mktemp(dir=FOLDER.name)

    async def use(act):
        async with sopguard.ConfigService.open(store=f"sqlite:///{file}") as service:
            await act(service)

    asyncio.run(use(lambda service: service.load(inputs.config("If the user is silent for a while, close the chat."))))
    with closing(sqlite3.connect(file)) as db, db:
        same = "revision, tenant_id, search_text, updated_at, generation, edited, saved, config_hash, status, codes"
        same += ", passages_hash, decided"
        copy = f"INSERT INTO chatbots (id, chatbot_id, {same}) SELECT ?, ?, {same} FROM chatbots WHERE rowid = 1"
        db.executemany(copy, ((f"default\x1f{n}", str(n)) for n in range(chatbots)))
    return lambda: asyncio.run(use(lambda service: service.review.alike_page("default")))


FOLDER = tempfile.TemporaryDirectory()
SHAPES = {
    "SOP, prose": (49_000, enhancing(inputs.sop)),
    "SOP, inline image": (10_000, enhancing(inputs.sop_with_image)),
    "SOP, lists 40 deep": (20_000, enhancing(inputs.nested_lists)),
    "SOP, one ever deeper list": (20_000, enhancing(inputs.one_deep_list)),
    "answer": (8_000, lambda size: partial(sopguard.check_answer, inputs.answer(size, 4_000))),
    "sources": (100_000, lambda size: partial(sopguard.check_answer, inputs.answer(400, size))),
    "answer and sources": (10_000, lambda size: partial(sopguard.check_answer, inputs.answer(size, 4 * size))),
    "skills, saved and loaded": (800_000, saving),
    "chatbots alike, one page": (5_000, listing_alike),
}


def seconds(run):
    gc.collect()
    started = time.process_time()
    run()
    return time.process_time() - started


def megabytes(run):
    gc.collect()
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(name, usual, prepare):
    prepare(usual)()
    sizes = usual, 10 * usual
    short, long = (min(seconds(prepare(size)) for _ in range(TRIES)) for size in sizes)
    small, large = (megabytes(prepare(size)) for size in sizes)
    print(
        f"{name}, {usual:,} to {10 * usual:,}: {short:.3f} to {long:.3f} s, {long / short:.1f} times; "
        f"{small:.1f} to {large:.1f} MB, {large / small:.1f} times",
        flush=True,
    )
    return max(long / short, large / small) <= MOST


if __name__ == "__main__":
    with FOLDER:
        passed = [measure(name, *shape) for name, shape in SHAPES.items() if "".join(sys.argv[1:]) in name]
    status = sopguard.enhance(inputs.sop_with_image(100_000)).status
    print(f"a clear SOP with a 100 kB image is {status}")
    sys.exit(0 if all(passed) and status == "ok" else "failed")
