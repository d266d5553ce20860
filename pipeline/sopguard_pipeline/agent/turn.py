"""What one run of an agent comes to."""

from typing import Literal, TypeAlias

from sopguard_pipeline.agent.controls.step import ControlMatch
from sopguard_pipeline.agent.tools.results import ToolResult
from sopguard_validators.claims.shapes import Grounding, Verdict
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject, Shape

TurnOutcome: TypeAlias = Literal["answered", "dropped", "fallback", "handoff", "denied", "skipped"]
Reason: TypeAlias = Literal[
    "unsupported",
    "unchecked",
    "control",
    "circuit_breaker",
    "max_steps",
    "timeout",
    "invalid_envelope",
    "truncated",
    "refusal",
    "provider_error",
    "condition",
    "undecided",
]


class Attempt(Shape):
    """An answer that the model wrote, with the verdict on it."""

    text: str
    evidence: str
    """The model's own label for its source. It is reported, and never believed."""
    grounding: Grounding


class Turn(Shape):
    """A bot's reply, and how it came about."""

    text: str
    """What to send. It is empty only when a timer has nothing to say."""
    outcome: TurnOutcome
    """`answered`: as written. `dropped`: with claims cut out. `skipped`: a timer did not fire. Else the policy's."""
    reason: Reason | None = None
    """Why the outcome is not `answered`."""
    grounding: Grounding | None = None
    """The verdict on `text`. None if no model wrote it."""
    attempts: tuple[Attempt, ...] = ()
    """Each answer that the model wrote, sent or not. For logs, not for the user."""
    skills: tuple[str, ...] = ()
    """The skills that the model chose, in order."""
    tool_results: tuple[ToolResult, ...] = ()
    controls: tuple[ControlMatch, ...] = ()
    """The controls that matched."""
    usage: Usage = Usage()
    messages: tuple[JsonObject, ...] = ()
    """The whole conversation, to pass as the next run's `history`. It holds no answer that was not sent."""

    @property
    def verdict(self) -> Verdict | None:
        return self.grounding.verdict if self.grounding else None

    @property
    def skill(self) -> str | None:
        """The last skill chosen."""
        return self.skills[-1] if self.skills else None
