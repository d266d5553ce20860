"""What goes to a model and what comes back, and the one interface that carries it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from sopguard_pipeline.models.routes import Route
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject

Message: TypeAlias = Mapping[str, Any]
"""A chat message in the OpenAI format."""

ToolChoice: TypeAlias = Literal["auto", "none", "required"]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as it is offered to a model. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: JsonObject


@dataclass(frozen=True, slots=True, init=False)
class ToolCall:
    """A model's request to run a tool."""

    name: str
    arguments: str
    """As the model wrote them: meant to be a JSON object, but not checked."""
    id: str

    def __init__(self, name: str, arguments: str | Mapping[str, Any] = "{}", *, id: str = "") -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "arguments", arguments if isinstance(arguments, str) else json.dumps(dict(arguments)))
        object.__setattr__(self, "id", id)


@dataclass(frozen=True, slots=True)
class Request:
    """One request to one model."""

    model: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    tool_choice: ToolChoice | None = None
    response_format: JsonObject | None = None
    max_output_tokens: int | None = None
    temperature: float | None = None


@dataclass(frozen=True, slots=True)
class Tokens:
    """What a provider counted. `output` includes reasoning, and `input` includes `cached`."""

    input: int
    output: int
    cached: int = 0


@dataclass(frozen=True, slots=True)
class Completion:
    """A provider's answer to one request, before anything is made of it."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str = "stop"
    refused: bool = False
    reasoned: bool = False
    """It came with reasoning in a field of its own."""
    tokens: Tokens | None = None
    served_by: tuple[str, str] = ("", "")
    """The model and the provider that it names. Behind a router they change from one request to the next."""

    @property
    def generated(self) -> bool:
        """Whether the model wrote anything at all, shown or not."""
        return bool(self.text or self.reasoned or (self.tokens and self.tokens.output))


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said."""

    text: str
    """Without any leading think block."""
    tool_calls: tuple[ToolCall, ...]
    finish_reason: str
    model: str
    """The entry of the chain that answered."""
    usage: Usage = field(default_factory=Usage)
    """Of the whole call, with its retries."""

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"

    def message(self) -> JsonObject:
        """The assistant message to add to the conversation."""
        message: JsonObject = {"role": "assistant", "content": self.text or None}
        if self.tool_calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.tool_calls
            ]
        return message


@dataclass(frozen=True, slots=True)
class Parsed(Generic[T]):
    """A structured reply."""

    value: T
    reply: Reply


class Transport(Protocol):
    """All the I/O of the client."""

    async def prepare(self, route: Route) -> None:
        """Do the slow set-up for a route, which no deadline should count."""

    async def send(self, route: Route, request: Request) -> Completion:
        """Make exactly one request, or raise a ProviderError."""

    async def pause(self, seconds: float) -> None:
        """Wait before a retry."""

    async def aclose(self) -> None:
        """Release connections. A later request opens new ones."""
