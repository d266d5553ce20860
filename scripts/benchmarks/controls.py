"""What a step costs under 1,000 controls of which none applies, against a bare wrapper function."""

import asyncio
import sys
from functools import wraps
from time import perf_counter

from sopguard import Control, Controls, Scope, control
from sopguard_pipeline.agent.controls.step import Evaluation

CONTROLS, CALLS, ROUNDS, TARGET = 1000, 50_000, 25, 3.0


class CountingServer:
    def __init__(self):
        self.requests = 0

    async def evaluate(self, step):
        self.requests += 1
        return Evaluation(evaluated=tuple(f"control-{number}" for number in range(CONTROLS)))


def make_control(number):
    """Half are the server's. They miss the step by name, by pattern, by type, or by being off."""
    misses = (
        {"scope": Scope(step_names=[f"other_{number}"])},
        {"scope": Scope(step_name_regex=f"^db_{number}_")},
        {"scope": Scope(step_types=["llm"], stages=["post"])},
        {"enabled": False},
    )
    execution = "server" if number // len(misses) % 2 else "sdk"
    return Control(name=f"control-{number}", pattern="secret", execution=execution, **misses[number % len(misses)])


def step(text):
    return text


async def async_step(text):
    return text


@wraps(step)
def bare(*args, **kwargs):
    return step(*args, **kwargs)


@wraps(async_step)
async def async_bare(*args, **kwargs):
    return await async_step(*args, **kwargs)


def time_sync(function):
    start = perf_counter()
    for _ in range(CALLS):
        function("hello")
    return (perf_counter() - start) / CALLS


def time_async(function):
    async def calls():
        start = perf_counter()
        for _ in range(CALLS):
            await function("hello")
        return (perf_counter() - start) / CALLS

    return asyncio.run(calls())


def main():
    server = CountingServer()
    controls = Controls(map(make_control, range(CONTROLS)), server=server)
    ratios = []
    # A bare @control() is the costlier form: @control(controls) hands back the function itself when nothing applies.
    with controls.active():
        guarded = control()(step)
        start = perf_counter()
        guarded("hello")
        print(f"first call, which reads all {CONTROLS} scopes: {(perf_counter() - start) * 1e3:.1f} ms")
        for kind, timer, pair in (
            ("sync", time_sync, (bare, guarded)),
            ("async", time_async, (async_bare, control()(async_step))),
        ):
            rounds = [[timer(function) for function in pair] for _ in range(ROUNDS)]
            plain, checked = map(min, zip(*rounds, strict=True))
            ratios.append(checked / plain)
            print(f"{kind}: bare wrapper {plain * 1e9:.0f} ns, @control() {checked * 1e9:.0f} ns, {ratios[-1]:.2f}x")
        idle_requests = server.requests
        control(step_name="other_4")(step)("hello")
    print(f"requests: {idle_requests} (one call that a server control covers makes {server.requests - idle_requests})")
    return int(max(ratios) > TARGET or idle_requests > 0)


if __name__ == "__main__":
    sys.exit(main())
