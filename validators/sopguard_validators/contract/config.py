"""A customer's raw config, and the three fields that enhancing adds to it."""

import hashlib
import json
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from operator import not_
from typing import Annotated, Any, Literal, Self, TypeAlias
from uuid import UUID

from pydantic import BeforeValidator, Field

from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject, Shape

Mode: TypeAlias = Literal["idle", "fixed"]
Action: TypeAlias = Literal["message", "close", "handoff", "task"]
Clock: TypeAlias = Literal["wall", "business"]

OWNED_FIELDS = ("instructions", "constraints", "timers")
DEFAULT_TENANT = "default"
DEFAULT_CHATBOT = "default"
MAX_ID_LENGTH = 256
MAX_SOP_LENGTH = 500_000


def _whole(number: object) -> object:
    """600.0 is a whole number too: JavaScript stores it so in MongoDB, and some models write it so."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Delay: TypeAlias = Annotated[int, Field(strict=True, ge=0), BeforeValidator(_whole)]


class Task(Shape):
    """Something that the host does when a timer fires."""

    kind: Literal["assign", "tag", "template", "note", "other"]
    value: str
    """The team, the tag, the template's name, the note's text or the order, copied from the SOP."""


class Timer(Shape):
    """One firing. Every timer starts independently, so a delay is the total from its mode's baseline."""

    mode: Mode
    """`idle` counts from the user's latest activity; `fixed` from the start of the conversation."""
    delay_seconds: Delay
    action: Action
    message: str | None = None
    """The text to send, only if the SOP addresses it to the customer."""
    rule: str | None = None
    """The SOP's wording of this step."""
    when: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """Conditions and exceptions, copied from the SOP. All must allow the firing, at the time that it is due."""
    tasks: tuple[Task, ...] = Field(default=(), exclude_if=not_)
    once: bool = Field(default=False, exclude_if=not_)
    """It fires at most once in a conversation."""
    clock: Clock = Field(default="wall", exclude_if=lambda clock: clock == "wall")
    """On the `business` clock, the wait counts working time only."""

    @property
    def is_extended(self) -> bool:
        """Whether it says more than a mode, a delay, an action and a message."""
        return bool(self.when or self.tasks or self.once) or self.clock != "wall" or self.action == "task"


class Draft(Shape):
    """The fields that the enhancer owns."""

    instructions: str
    constraints: tuple[str, ...] = ()
    timers: tuple[Timer, ...] = ()


@dataclass(frozen=True, slots=True)
class RawConfig:
    """A customer's config. It is kept as JSON text, so that values, types and order survive and nobody can edit it."""

    tenant_id: str
    chatbot_id: str
    config_hash: str
    instruction: str = field(repr=False)
    json_text: str = field(repr=False)
    """The whole config in ASCII, which is what the hash covers."""

    @classmethod
    def from_dict(
        cls, fields: Mapping[str, Any], *, tenant_id: str = DEFAULT_TENANT, chatbot_id: str = DEFAULT_CHATBOT
    ) -> Self:
        """Parse a config. `tenant_id` and `chatbot_id` apply where the config names none."""
        if not isinstance(fields, Mapping):
            raise InputError(f"a config must be an object, not {_json_type(fields)}")
        instruction = _instruction(fields)
        try:
            json_text = json.dumps(dict(fields), separators=(",", ":"), allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the config holds a value that JSON cannot carry: {error}") from None
        return cls(
            tenant_id=_identifier(fields, "tenant_id", tenant_id),
            chatbot_id=_identifier(fields, "chatbot_id", chatbot_id),
            config_hash=hashlib.sha256(json_text.encode()).hexdigest(),
            instruction=instruction,
            json_text=json_text,
        )

    @classmethod
    def from_text(cls, instruction: str, *, tenant_id: str = DEFAULT_TENANT, chatbot_id: str = DEFAULT_CHATBOT) -> Self:
        """A config that is only an SOP."""
        fields = {"basic_settings": {"instruction": instruction}, "skills": []}
        return cls.from_dict(fields, tenant_id=tenant_id, chatbot_id=chatbot_id)

    def to_dict(self) -> JsonObject:
        """A copy that the caller may change."""
        fields: JsonObject = json.loads(self.json_text)
        return fields


def _instruction(fields: Mapping[str, Any]) -> str:
    settings = _required(fields, "basic_settings", "basic_settings.instruction")
    if not isinstance(settings, Mapping):
        raise InputError(f"basic_settings must be an object, not {_json_type(settings)}")
    instruction = _required(settings, "instruction", "basic_settings.instruction")
    if not isinstance(instruction, str):
        raise InputError(f"basic_settings.instruction must be text, not {_json_type(instruction)}")
    if not instruction.strip():
        raise InputError("basic_settings.instruction is empty")
    if len(instruction) > MAX_SOP_LENGTH:
        raise InputError(f"basic_settings.instruction is longer than {MAX_SOP_LENGTH:,} characters")
    try:
        instruction.encode()
    except UnicodeEncodeError as error:
        line = instruction.count("\n", 0, error.start) + 1
        raise InputError(f"line {line} of basic_settings.instruction holds half of a surrogate pair") from None
    return instruction


def _required(fields: Mapping[str, Any], name: str, path: str) -> object:
    if name in fields:
        return fields[name]
    spellings = {str(key).lower(): key for key in fields}
    near = get_close_matches(name, spellings, n=1)
    raise InputError(f"{path} is missing" + (f"; did you mean {spellings[near[0]]!r} to be {name!r}?" if near else ""))


def _identifier(fields: Mapping[str, Any], name: str, default: str) -> str:
    value = default if fields.get(name) is None else fields[name]
    if isinstance(value, Mapping) and len(value) == 1:  # MongoDB's extended JSON
        value = next((value[key] for key in ("$oid", "$numberLong", "$numberInt", "$uuid") if key in value), value)
    if isinstance(value, Mapping) and isinstance(binary := value.get("$binary"), Mapping):
        with suppress(ValueError, TypeError):
            is_uuid = int(binary.get("subType", "0")) in (3, 4)
            value = str(UUID(bytes=b64decode(binary.get("base64", "")))) if is_uuid else value
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"{name} must be text or a whole number, not {_json_type(value)}")
    text = str(value)
    if not 0 < len(text) <= MAX_ID_LENGTH or not text.isprintable():
        raise InputError(f"{name} must be 1 to {MAX_ID_LENGTH} printable characters")
    if fields.get(name) is not None and text != text.strip():
        raise InputError(f"{name} {text!r} begins or ends with a space, which would make it another id")
    return text


def _json_type(value: object) -> str:
    names = {type(None): "null", bool: "true or false", int: "a number", float: "a decimal number", str: "text"}
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "an object"
    return names.get(type(value), type(value).__name__)
