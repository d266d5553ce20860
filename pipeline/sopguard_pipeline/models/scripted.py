"""A model that says what a test tells it to."""

import inspect
import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Self, TypeAlias

from sopguard_pipeline.models.exchange import Completion, Request, Tokens, ToolCall
from sopguard_pipeline.models.routes import Route

Answer: TypeAlias = str | Mapping[str, Any] | ToolCall | Sequence[ToolCall] | Completion | Exception
Step: TypeAlias = Answer | Callable[[Request], Answer | Awaitable[Answer]]


class ScriptedModel:
    """Answers each request with its next step. Pass it wherever a model goes.

    A step is text, a mapping (sent as JSON), a ToolCall or a list of them, an exception to raise, one of `empty()`,
    `cut()` and `refusal()`, or a function of the request, sync or async, that returns any of those.

    It stands in for the network only: retries, the empty-reply guard and parsing are the real ones, without the
    waits. As a context manager, it calls `assert_finished` on the way out.
    """

    def __init__(self, *steps: Step, name: str = "scripted") -> None:
        self.name = name
        self.requests: list[Request] = []
        self._steps = deque(steps)
        self._standing: Step | None = None
        self._unexpected = 0

    @classmethod
    def always(cls, step: Step, *, name: str = "scripted") -> Self:
        """A model that answers any number of requests with the same step."""
        model = cls(name=name)
        model._standing = step
        return model

    @staticmethod
    def empty(*, input_tokens: int = 0) -> Completion:
        """A reply with nothing in it. With `input_tokens`, it reports that it read them and wrote none."""
        return Completion(tokens=Tokens(input_tokens, 0) if input_tokens else None)

    @staticmethod
    def cut(text: str | Mapping[str, Any]) -> Completion:
        """A reply that ran into the token limit."""
        return Completion(_completion(text).text, finish_reason="length")

    @staticmethod
    def refusal() -> Completion:
        """A reply that a content filter stopped."""
        return Completion(finish_reason="content_filter")

    def assert_finished(self) -> None:
        """Fail if a step is unused, or if a request came too many, even if the code under test hid that error."""
        if self._unexpected:
            raise AssertionError(f"{self.name} got {self._unexpected} request(s) after its last step")
        if self._steps:
            raise AssertionError(f"{self.name} has {len(self._steps)} unused step(s), the first {self._steps[0]!r}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised is None:
            self.assert_finished()

    async def send(self, route: Route, request: Request) -> Completion:
        self.requests.append(request)
        step = self._steps.popleft() if self._steps else self._standing
        if step is None:
            self._unexpected += 1
            raise AssertionError(f"{self.name} has no step for request {len(self.requests)}")
        answer = step(request) if callable(step) else step
        return _completion(await answer if inspect.isawaitable(answer) else answer)

    async def prepare(self, route: Route) -> None:
        """There is nothing to set up."""

    async def pause(self, seconds: float) -> None:
        """A test should not wait out a backoff."""

    async def aclose(self) -> None:
        """There is nothing to close."""


def _completion(answer: Answer) -> Completion:
    match answer:
        case Exception():
            raise answer
        case Completion():
            return answer
        case str():
            return Completion(answer)
        case Mapping():
            return Completion(json.dumps(dict(answer), ensure_ascii=False))
        case ToolCall():
            return _completion([answer])
        case [*calls] if all(isinstance(call, ToolCall) for call in calls):
            return Completion(tool_calls=tuple(calls), finish_reason="tool_calls")
    raise TypeError(f"a scripted model cannot answer with {answer!r}")
