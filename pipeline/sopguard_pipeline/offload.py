"""Running a long computation away from the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeAlias, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

Runner: TypeAlias = Callable[[Callable[[], Any]], Awaitable[Any]]

runner: ContextVar[Runner] = ContextVar("runner", default=asyncio.to_thread)
"""A thread by default. The server sets it, for each request, to the worker processes that the tenant may use."""

_SMALL_JSON = 16_000


async def offload(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a function with no side effects. It may run in another process, so it and its values must pickle."""
    result: T = await runner.get()(partial(function, *args, **kwargs))
    return result


async def offload_json(size: int, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """For reading or writing `size` characters of JSON. A small document costs less than handing it over would."""
    return function(*args, **kwargs) if size <= _SMALL_JSON else await offload(function, *args, **kwargs)
