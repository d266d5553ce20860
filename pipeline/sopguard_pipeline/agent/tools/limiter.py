"""Counts one run's tool calls against its policies."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from threading import RLock

from sopguard_pipeline.agent.arguments import checked
from sopguard_pipeline.agent.tools.policy import ToolPolicy, ToolsPolicy
from sopguard_validators.contract.errors import InputError, RunError


class ToolCallsLimitExceeded(RunError):
    """The calls asked for would pass the hard `tool_calls_limit`."""


class ToolLimiter:
    """The tool limits of one run. Safe to share between threads and tasks.

    A call holds its use from `acquire` to `release`, so concurrent calls cannot overshoot, and a failed one gives
    the use back.
    """

    def __init__(
        self,
        policy: ToolsPolicy | None = None,
        *,
        tool_policies: Mapping[str, ToolPolicy] | None = None,
        tool_calls_limit: int | None = None,
    ) -> None:
        if tool_calls_limit is not None and tool_calls_limit < 0:
            raise InputError(f"tool_calls_limit must be 0 or more, not {tool_calls_limit}")
        checked("the policy of all tools", policy, ToolsPolicy)
        self._policy = ToolsPolicy(per_tool=dict(tool_policies or {})).overridden_by(policy)
        self._hard_limit = tool_calls_limit
        self._lock = RLock()
        self._uses: Counter[str] = Counter()
        self._step_uses: Counter[str] = Counter()
        self._running: Counter[str] = Counter()
        self._disabled: set[str] = set()
        self._barred: dict[str, str] = {}

    @property
    def uses(self) -> Counter[str]:
        """The successful calls so far, by tool."""
        with self._lock:
            return self._uses.copy()

    def offers(self, name: str) -> bool:
        """Whether the model should still be told of this tool."""
        own = self._own(name)
        with self._lock:
            return (
                name not in self._disabled
                and 0 not in (own.max_uses_per_step, self._policy.max_uses_per_step)
                and (own.max_uses is None or self._uses[name] < own.max_uses)
                and (self._policy.max_uses is None or self._uses.total() < self._policy.max_uses)
            )

    def begin_step(self, names: Iterable[str] = ()) -> None:
        """Start a step, given the tool name of each call in the model's reply.

        Raises `ToolCallsLimitExceeded` before anything runs if the calls that fit would pass the hard limit.
        """
        asked = list(names)
        with self._lock:
            self._step_uses.clear()
            self._barred.clear()
            while barred := self._split_batches(asked):
                self._barred |= barred
            self._enforce_hard_limit(self._plan(asked).total())

    def acquire(self, name: str) -> str | None:
        """Take a use for one call. Returns None if it may run, and otherwise the message to give the model."""
        with self._lock:
            refusal = self._refusal(name, self._running)
            if refusal is None:
                self._enforce_hard_limit(1)
                self._running[name] += 1
            return refusal

    def release(self, name: str, *, ok: bool) -> None:
        """End a call that `acquire` let through. Only `ok` calls count."""
        with self._lock:
            if not self._running[name]:
                raise InputError(f"no call of {name!r} is running: release() must follow an acquire() that gave None")
            self._running[name] -= 1
            if ok:
                self._uses[name] += 1
                self._step_uses[name] += 1

    def disable(self, name: str) -> None:
        """Withdraw a tool for the rest of the run."""
        with self._lock:
            self._disabled.add(name)

    def tighten(self, name: str, *, max_uses: int) -> None:
        """Lower a tool's `max_uses`. A higher value changes nothing."""
        with self._lock:
            current = self._own(name).max_uses
            if current is None or max_uses < current:
                self._policy = self._policy.overridden_by(ToolsPolicy(per_tool={name: ToolPolicy(max_uses=max_uses)}))

    def _own(self, name: str) -> ToolPolicy:
        return self._policy.per_tool.get(name) or ToolPolicy()

    def _refusal(self, name: str, held: Counter[str]) -> str | None:
        if name in self._disabled:
            return f"Not run: {name} is no longer available. Go on without it."
        if name in self._barred:
            return self._barred[name]
        own, shared = self._own(name), self._policy
        if _reached(own.max_uses, self._uses[name] + held[name]):
            return f"Not run: {name} has reached its limit of {own.max_uses} use(s). Go on with the results you have."
        if _reached(shared.max_uses, self._uses.total() + held.total()):
            return f"Not run: the limit of {shared.max_uses} tool use(s) is reached. Answer with the results you have."
        later = "Ask again in your next step if you still need it."
        if _reached(own.max_uses_per_step, self._step_uses[name] + held[name]):
            return f"Not run: {name} has a limit of {own.max_uses_per_step} use(s) in one step. {later}"
        if _reached(shared.max_uses_per_step, self._step_uses.total() + held.total()):
            return f"Not run: there is a limit of {shared.max_uses_per_step} tool use(s) in one step. {later}"
        return None

    def _plan(self, asked: Sequence[str]) -> Counter[str]:
        """The calls that would run if every one succeeded."""
        held = self._running.copy()
        for name in asked:
            held[name] += self._refusal(name, held) is None
        return held - self._running

    def _split_batches(self, asked: Sequence[str]) -> dict[str, str]:
        """Refusals for the next batch that must run whole but fits only in part."""
        wanted, planned = Counter(asked), self._plan(asked)
        if self._policy.partial_acceptance:
            fitting = planned
        else:
            # The shared limits are judged on what is left once each tool's own limits have had their say.
            fitting = Counter({name: self._own_room(name, count) for name, count in wanted.items()})
        for name, count in wanted.items():
            if 0 < fitting[name] < count and not self._accepts_part(name):
                room = min(fitting[name], self._plan([name] * count)[name])
                return {name: _too_many(count, room, f"calls of {name}")}
        if 0 < planned.total() < fitting.total():
            return dict.fromkeys(wanted, _too_many(len(asked), planned.total(), "tool calls"))
        return {}

    def _own_room(self, name: str, count: int) -> int:
        """How many of `count` calls the tool's own limits allow."""
        if self._refusal(name, self._running) is not None:
            return 0
        own = self._own(name)
        left = None if own.max_uses is None else own.max_uses - self._uses[name] - self._running[name]
        return min(room for room in (count, left, own.max_uses_per_step) if room is not None)

    def _accepts_part(self, name: str) -> bool:
        own = self._own(name).partial_acceptance
        return self._policy.partial_acceptance if own is None else own

    def _enforce_hard_limit(self, more: int) -> None:
        total = self._uses.total() + self._running.total() + more
        if self._hard_limit is not None and total > self._hard_limit:
            raise ToolCallsLimitExceeded(f"{total} tool calls would exceed the tool_calls_limit of {self._hard_limit}")


def _reached(limit: int | None, count: int) -> bool:
    return limit is not None and count >= limit


def _too_many(asked: int, room: int, what: str) -> str:
    return f"Not run: you asked for {asked} {what} and the limit leaves {room}, so none ran. Ask for at most {room}."
