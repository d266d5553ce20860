"""A set of controls: finds those that apply to a step, and evaluates only those."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, Protocol, Self, TypeAlias

from opentelemetry import trace
from pydantic import ValidationError

from sopguard_pipeline.agent.arguments import listed
from sopguard_pipeline.agent.calling import describe, within
from sopguard_pipeline.agent.controls.checks import instant_check, slow_check
from sopguard_pipeline.agent.controls.control import Control, Stage
from sopguard_pipeline.agent.controls.step import ControlMatch, Evaluation, Step
from sopguard_pipeline.answers.checker import AnswerChecker
from sopguard_pipeline.models.blocking import run_sync
from sopguard_validators.contract.errors import InputError, RunError

logger = logging.getLogger("sopguard.controls")

ACTIVE: ContextVar["Controls | None"] = ContextVar("sopguard_controls", default=None)

ControlLike: TypeAlias = Control | Mapping[str, Any]


class Evaluator(Protocol):
    """Evaluates the controls whose execution is `server`."""

    async def evaluate(self, step: Step) -> Evaluation: ...


class Controls:
    """A fixed set of controls. `server` evaluates those whose execution is `server`; `checker` does grounding."""

    def __init__(
        self,
        controls: Iterable[ControlLike] = (),
        *,
        server: Evaluator | None = None,
        checker: AnswerChecker | None = None,
        timeout_seconds: float = 10,
    ) -> None:
        self._controls: dict[str, Control] = {}
        for control in map(read_control, listed("controls", controls)):
            if control.name in self._controls:
                raise InputError(f"two controls are named {control.name!r}")
            self._controls[control.name] = control
        checker = checker or AnswerChecker()
        local = [control for control in self if control.enabled and control.execution == "sdk"]
        self._instant = {control.name: check for control in local if (check := instant_check(control))}
        self._slow = {control.name: slow for control in local if (slow := slow_check(control, checker))}
        self._server = server
        self._checker = checker
        self._timeout = timeout_seconds
        # Bounded, since on a server the names of steps come from outside.
        self._applicable = lru_cache(maxsize=4096)(self._find_applicable)

    def __iter__(self) -> Iterator[Control]:
        return iter(self._controls.values())

    def applicable(self, stage: Stage, step_type: str, step_name: str) -> tuple[Control, ...]:
        """The enabled controls whose scope covers such a step."""
        return self._applicable(stage, step_type, step_name)

    def plus(self, more: Iterable[Control]) -> "Controls":
        """A new set with these controls and `more`, and the same server, checker and timeout."""
        return Controls([*self, *more], server=self._server, checker=self._checker, timeout_seconds=self._timeout)

    @contextmanager
    def active(self) -> Iterator[Self]:
        """Inside this block, and in the tasks that it starts, a bare `@control()` uses these controls."""
        token = ACTIVE.set(self)
        try:
            yield self
        finally:
            ACTIVE.reset(token)

    async def evaluate(self, step: Step) -> Evaluation:
        """Cheap checks go first, and the server last. Once the step is denied, the costlier ones are skipped."""
        if not (controls := self._applicable(step.stage, step.type, step.name)):
            return Evaluation()
        with _observed(step) as report:
            return report(await self._finish(controls, step, self._start(controls, step)))

    def evaluate_sync(self, step: Step) -> Evaluation:
        """`evaluate`, for sync code. Patterns and word lists need no event loop."""
        if not (controls := self._applicable(step.stage, step.type, step.name)):
            return Evaluation()
        with _observed(step) as report:
            started = self._start(controls, step)
            complete = len(started.evaluated) == len(controls)
            return report(started if complete else run_sync(self._finish(controls, step, started)))

    def _find_applicable(self, stage: Stage, step_type: str, step_name: str) -> tuple[Control, ...]:
        return tuple(control for control in self if control.applies_to(stage, step_type, step_name))

    def _start(self, controls: tuple[Control, ...], step: Step) -> Evaluation:
        instant = [control for control in controls if control.name in self._instant]
        try:
            texts = step.texts if instant else []
        except Exception as error:
            return _failed(instant, error)
        return _outcome((control, self._instant[control.name](texts)) for control in instant)

    async def _finish(self, controls: tuple[Control, ...], step: Step, so_far: Evaluation) -> Evaluation:
        if so_far.action != "deny":
            slow = (self._run_slow(control, step) for control in controls if control.name in self._slow)
            so_far = sum(await asyncio.gather(*slow), so_far)
        if so_far.action != "deny" and (remote := [each for each in controls if each.execution == "server"]):
            so_far += await self._ask_server(remote, step)
        return so_far

    async def _run_slow(self, control: Control, step: Step) -> Evaluation:
        try:
            return _outcome([(control, await within(self._timeout, self._slow[control.name](step)))])
        except Exception as error:
            return _failed([control], error)

    async def _ask_server(self, controls: list[Control], step: Step) -> Evaluation:
        if self._server is None:
            return _failed(controls, RunError("it runs on a server, and none was given"))
        try:
            answer = await within(self._timeout, self._server.evaluate(step))
        except Exception as error:
            return _failed(controls, error)
        missed = [] if answer.action == "deny" else [each for each in controls if each.name not in answer.evaluated]
        return answer + _failed(missed, RunError("the server has no such control for this step"))


def as_controls(given: Controls | Iterable[ControlLike]) -> Controls:
    return given if isinstance(given, Controls) else Controls(given)


def read_control(control: ControlLike) -> Control:
    try:
        return Control.model_validate(control)
    except ValidationError as error:
        fault = error.errors()[0]
        parts = ("invalid control", ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, parts))) from None


def _outcome(reasons: Iterable[tuple[Control, str | None]]) -> Evaluation:
    checked = list(reasons)
    matches = (
        ControlMatch(control=control.name, action=control.action, reason=control.message or f"{control.name}: {reason}")
        for control, reason in checked
        if reason is not None
    )
    return Evaluation(evaluated=tuple(control.name for control, _ in checked), matches=tuple(matches))


def _failed(controls: list[Control], error: Exception) -> Evaluation:
    cause = f"could not be evaluated: {error if isinstance(error, RunError) else describe(error)}"
    matches = (
        ControlMatch(control=control.name, action=control.action, reason=f"{control.name} {cause}", failed=True)
        for control in controls
    )
    return Evaluation(evaluated=tuple(control.name for control in controls), matches=tuple(matches))


@contextmanager
def _observed(step: Step) -> Iterator[Callable[[Evaluation], Evaluation]]:
    """One span for the step, and one log line for each match. Neither holds the step's text."""
    attributes = {"sopguard.stage": step.stage, "sopguard.step.type": step.type, "sopguard.step.name": step.name}
    with trace.get_tracer("sopguard").start_as_current_span("sopguard.controls", attributes=attributes) as span:

        def report(evaluation: Evaluation) -> Evaluation:
            span.set_attribute("sopguard.action", evaluation.action)
            span.set_attribute("sopguard.matched", [match.control for match in evaluation.matches])
            for match in evaluation.matches:
                outcome = "could not be evaluated" if match.failed else "matched"
                place = f"{step.stage} of {step.type!r} {step.name!r}"
                logger.warning("the %s control %r %s at %s", match.action, match.control, outcome, place)
            return evaluation

        yield report
