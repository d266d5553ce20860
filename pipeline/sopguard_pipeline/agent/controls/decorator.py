"""`@control()`: controls around any function."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import aclosing
from functools import partial, wraps
from typing import Any, TypeAlias, TypeVar, cast

from sopguard_pipeline.agent.controls.control import Stage
from sopguard_pipeline.agent.controls.evaluator import ACTIVE, ControlLike, Controls, as_controls
from sopguard_pipeline.agent.controls.step import Step
from sopguard_pipeline.agent.tools.tool import ToolContext
from sopguard_validators.claims.shapes import Source
from sopguard_validators.contract.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
Sources: TypeAlias = Iterable[Source | Mapping[str, Any]]


def control(
    controls: Controls | Iterable[ControlLike] | None = None,
    *,
    step_name: str | None = None,
    step_type: str = "function",
    sources: Sources | Callable[..., Sources] = (),
) -> Callable[[F], F]:
    """Check a function's arguments before each call, and its result after. Raises `ControlDenied` or `ControlSteered`.

    Without `controls`, each call uses those of the enclosing `with controls.active():`. `sources`, for grounding,
    may be a function of the same arguments. A generator that a `post` control covers yields nothing until all of it
    has been checked.
    """
    if callable(controls):
        raise InputError("write @control(), with the brackets")
    fixed = None if controls is None else as_controls(controls)
    known = sources if callable(sources) else tuple(sources)

    def decorate(function: F) -> F:
        name = step_name or str(getattr(function, "__name__", type(function).__name__))
        guarded = _Guarded(function, step_type, name, known)
        if fixed is not None and not guarded.covered_by(fixed):
            return function
        if inspect.isasyncgenfunction(function):
            return cast(F, wraps(function)(_stream_wrapper(guarded, fixed)))
        wrap = _async_wrapper if inspect.iscoroutinefunction(function) else _sync_wrapper
        return cast(F, wraps(function)(wrap(guarded, fixed)))

    return decorate


class _Guarded:
    """A function as a step."""

    def __init__(
        self, function: Callable[..., Any], step_type: str, name: str, sources: Sources | Callable[..., Sources]
    ) -> None:
        self.function = function
        self._type = step_type
        self._name = name
        self._sources = sources
        self._signature = inspect.signature(function)

    def covered_by(self, controls: Controls, stages: tuple[Stage, ...] = ("pre", "post")) -> bool:
        return any(controls.applicable(stage, self._type, self._name) for stage in stages)

    def require(self, controls: Controls | None) -> Controls:
        """Running unguarded because a thread or a request did not inherit the controls would go unnoticed."""
        if controls is None:
            raise InputError(
                f"no controls are active for {self._name}: "
                "write @control(controls), or call it inside `with controls.active():`"
            )
        return controls

    def pre(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        # A tool's context holds the host's own values, which are neither for checking nor for sending to a server.
        arguments = {
            name: value
            for name, value in bound.arguments.items()
            if name not in ("self", "cls") and not isinstance(value, ToolContext)
        }
        for name, parameter in self._signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments = arguments.pop(name) | arguments
        return Step(stage="pre", type=self._type, name=self._name, input=arguments)

    def post(self, pre: Step, args: tuple[Any, ...], kwargs: dict[str, Any], output: object) -> Step:
        given = self._sources(*args, **kwargs) if callable(self._sources) else self._sources
        sources = tuple(map(Source.model_validate, given))
        return pre.model_copy(update={"stage": "post", "output": output, "sources": sources})


class _Call:
    """One call of a guarded function."""

    def __init__(self, guarded: _Guarded, controls: Controls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._controls = controls
        self._start = partial(guarded.function, *args, **kwargs)
        self._pre = guarded.pre(args, kwargs)
        self._post = partial(guarded.post, self._pre, args, kwargs)
        self._checks_output = guarded.covered_by(controls, ("post",))

    def run_sync(self) -> Any:
        self._controls.evaluate_sync(self._pre).enforce()
        result = self._start()
        if not self._checks_output:
            return result
        if inspect.isawaitable(result):  # an async function behind a sync decorator
            return self._checked(result)
        if (stream := self._checked_stream(result)) is not None:
            return stream
        self._controls.evaluate_sync(self._post(result)).enforce()
        return result

    async def run(self) -> Any:
        (await self._controls.evaluate(self._pre)).enforce()
        return await (self._checked(self._start()) if self._checks_output else self._start())

    async def open_stream(self) -> Any:
        (await self._controls.evaluate(self._pre)).enforce()
        return self._checked_async_items(self._start()) if self._checks_output else self._start()

    async def _checked(self, pending: Awaitable[Any]) -> Any:
        result = await pending
        if (stream := self._checked_stream(result)) is not None:
            return stream
        (await self._controls.evaluate(self._post(result))).enforce()
        return result

    def _checked_stream(self, result: object) -> Iterator[Any] | AsyncIterator[Any] | None:
        if isinstance(result, AsyncIterator):
            return self._checked_async_items(result)
        return self._checked_items(result) if isinstance(result, Iterator) else None

    def _checked_items(self, stream: Iterator[Any]) -> Iterator[Any]:
        items = list(stream)
        self._controls.evaluate_sync(self._post(_whole(items))).enforce()
        yield from items

    async def _checked_async_items(self, stream: AsyncIterator[Any]) -> AsyncIterator[Any]:
        items = [item async for item in stream]
        (await self._controls.evaluate(self._post(_whole(items)))).enforce()
        for item in items:
            yield item


def _whole(items: list[Any]) -> object:
    """Pieces of text are joined, since a match may span two of them."""
    return "".join(items) if all(isinstance(item, str) for item in items) else items


# The wrappers remember the last set of controls in which nothing applied. A set never changes, so the usual call
# costs one lookup and one comparison, however many controls there are.


def _sync_wrapper(guarded: _Guarded, fixed: Controls | None) -> Callable[..., Any]:
    function, active, idle = guarded.function, ACTIVE.get, object()

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        nonlocal idle
        if active() is not idle:
            controls = guarded.require(fixed or active())
            if guarded.covered_by(controls):
                return _Call(guarded, controls, args, kwargs).run_sync()
            idle = controls
        return function(*args, **kwargs)

    return wrapper


def _async_wrapper(guarded: _Guarded, fixed: Controls | None) -> Callable[..., Any]:
    function, active, idle = guarded.function, ACTIVE.get, object()

    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        nonlocal idle
        if active() is not idle:
            controls = guarded.require(fixed or active())
            if guarded.covered_by(controls):
                return await _Call(guarded, controls, args, kwargs).run()
            idle = controls
        return await function(*args, **kwargs)

    return wrapper


def _stream_wrapper(guarded: _Guarded, fixed: Controls | None) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call = _Call(guarded, guarded.require(fixed or ACTIVE.get()), args, kwargs)
        async with aclosing(await call.open_stream()) as stream:
            async for item in stream:
                yield item

    return wrapper
