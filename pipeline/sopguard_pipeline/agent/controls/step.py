"""What controls are asked about, and what they answer. These are also the bodies of the evaluation route."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, computed_field, field_serializer

from sopguard_pipeline.agent.controls.control import ControlAction, Stage
from sopguard_pipeline.agent.values import as_data, texts_in
from sopguard_validators.claims.shapes import Source
from sopguard_validators.contract.errors import RunError
from sopguard_validators.contract.shape import Shape

# A server remembers which controls apply to each name that it is sent.
_Label: TypeAlias = Annotated[str, Field(max_length=256)]


class Step(Shape):
    """One stage of one call: a model's, a tool's or any function's."""

    stage: Stage
    type: _Label = "function"
    name: _Label
    input: Any = None
    """The user's message, or the call's arguments by name."""
    output: Any = None
    """The result, at the `post` stage."""
    sources: tuple[Source, ...] = ()
    """What a grounding check may rely on."""

    @field_serializer("input", "output")
    def _as_data(self, value: object) -> Any:
        return as_data(value)

    @property
    def texts(self) -> list[str]:
        """Each text in the input at `pre`, or in the output at `post`. The names of arguments are not among them."""
        if self.stage == "post":
            return list(texts_in(as_data(self.output)))
        return list(texts_in(as_data(list(self.input.values()) if isinstance(self.input, Mapping) else self.input)))

    @property
    def text(self) -> str:
        """`texts`, one to a line."""
        return "\n".join(self.texts)


class ControlMatch(Shape):
    """A control that matched, or that could not be evaluated."""

    model_config = ConfigDict(extra="ignore")  # a newer server may say more

    control: str
    action: ControlAction
    reason: str
    failed: bool = False
    """The check gave no answer. That denies if the action is `deny`, and is otherwise only logged."""


class Evaluation(Shape):
    """What the controls that apply to a step made of it."""

    model_config = ConfigDict(extra="ignore")

    evaluated: tuple[str, ...] = ()
    """The names of the controls that were evaluated."""
    matches: tuple[ControlMatch, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def action(self) -> Literal["allow", "deny", "steer"]:
        if any(match.action == "deny" for match in self.matches):
            return "deny"
        return "steer" if any(match.action == "steer" and not match.failed for match in self.matches) else "allow"

    @property
    def reason(self) -> str:
        """Why the step is denied, or how it should change."""
        action = self.action
        deciding = (match for match in self.matches if match.action == action)
        return " ".join(dict.fromkeys(match.reason for match in deciding if action == "deny" or not match.failed))

    def __add__(self, other: Self) -> Self:
        return type(self)(evaluated=self.evaluated + other.evaluated, matches=self.matches + other.matches)

    def enforce(self) -> None:
        """Raise `ControlDenied` or `ControlSteered`, unless the step is allowed."""
        if self.action != "allow":
            raise (ControlDenied if self.action == "deny" else ControlSteered)(self)


class ControlError(RunError):
    """A control stopped a step. `evaluation` says which, and why."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation)
        self.evaluation = evaluation

    def __str__(self) -> str:
        return self.evaluation.reason


class ControlDenied(ControlError):
    """A deny control matched, or could not be evaluated."""


class ControlSteered(ControlError):
    """A steer control matched. The text is guidance for another try."""
