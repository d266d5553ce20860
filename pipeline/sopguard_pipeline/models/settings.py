"""Settings of the model client."""

import logging
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from sopguard_validators.contract.shape import Shape

logger = logging.getLogger("sopguard.models")


def _http_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("must be an http:// or https:// address, such as http://127.0.0.1:8080/v1")
    if parts.username is not None:
        raise ValueError("must not hold credentials; put the key in the environment")
    return parts._replace(path=parts.path.rstrip("/")).geturl()


def _not_ours(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if ours := sorted(fields.keys() & {"model", "messages", "tools", "response_format", "stream"}):
        raise ValueError(f"cannot set {ours[0]}, which sopguard sets for each request")
    return fields


ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Address = Annotated[str, AfterValidator(_http_address)]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
ExtraBody = Annotated[dict[str, JsonValue], AfterValidator(_not_ours)]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Feature = Literal["json_schema", "json_object", "max_tokens"]


class FallbackSettings(Shape):
    """One entry of `model.fallbacks`."""

    name: ModelName
    """The model to call."""
    base_url: Address | None = None
    """Its address. Default: that of the first model."""
    api_key_env: Variable | None = None
    """The environment variable with its key. Default: the first model's key on the same server, none elsewhere."""
    subscription: bool | None = None
    """Its calls are covered by a flat fee. Default: as for the first model on the same server, false elsewhere."""
    extra_body: ExtraBody | None = None
    """Default: as for the first model on the same server, none elsewhere. So are the next three."""
    extra_headers: dict[HeaderName, Text] | None = None
    """Headers for its requests."""
    extra_query: dict[str, Text] | None = None
    """Query parameters for its requests."""
    refuses: tuple[Feature, ...] | None = None
    """What its provider does not take."""


def _bare_name(entry: object) -> object:
    return {"name": entry} if isinstance(entry, str) else entry


class ModelSettings(Shape):
    """The `model` section of the settings file."""

    name: ModelName | None = None
    """The model to call. With none, no model is called."""
    base_url: Address | None = None
    """The address of an OpenAI-compatible API. Default: OpenAI's."""
    api_key_env: Variable | None = None
    """The environment variable that holds the key. Default: `OPENAI_API_KEY`."""
    subscription: bool = False
    """Calls are covered by a flat fee, so they count as free."""
    extra_body: ExtraBody = Field(default={})
    """Fields to add to each request, such as `reasoning_effort` or `enable_thinking`."""
    extra_headers: dict[HeaderName, Text] = Field(default={})
    """Headers to add to each request. `${NAME}` in a value is read from the environment."""
    extra_query: dict[str, Text] = Field(default={})
    """Query parameters to add to those in `base_url`, such as `api-version`. `${NAME}` is read likewise."""
    refuses: tuple[Feature, ...] = ()
    """What the provider does not take. Each is otherwise learned from one rejected request."""
    fallbacks: tuple[Annotated[FallbackSettings, BeforeValidator(_bare_name)], ...] = ()
    """Models to try in order when one fails or stays empty: names, or entries with an address of their own."""
    deadline_seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    """The longest that one call may take, with all its retries and fallbacks."""
    retries: int = Field(default=2, ge=0)
    """How often one call may repeat a request after an outage, over the whole chain."""
    max_output_tokens: int | None = Field(default=None, gt=0)
    """The longest reply to ask for. Default: the provider's limit."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """The sampling temperature. Default: the provider's, since reasoning models refuse any other."""


class EmptyResponseGuardSettings(Shape):
    """The `agent.empty_response_guard` section of the settings file. A malformed value takes its default."""

    enabled: bool = True
    """Give up early on empty replies that will repeat or that cost much. When off, each gets all 3 retries."""
    cost_threshold_usd: float = Field(default=0.25, gt=0, allow_inf_nan=False)
    """When one empty reply costs this much, it is retried once instead of 3 times."""

    @model_validator(mode="before")
    @classmethod
    def _any_section(cls, section: object) -> object:
        if section is None:
            return {}
        if not isinstance(section, dict):
            return {"enabled": section}
        for key in section.keys() - cls.model_fields.keys():
            logger.warning("agent.empty_response_guard has no setting %r; ignoring it", key)
        return {key: value for key, value in section.items() if key in cls.model_fields}

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: object, parse: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        try:
            # pydantic would read `true` as one dollar.
            if isinstance(default, bool) or not isinstance(value, bool):
                return parse(value.strip() if isinstance(value, str) else value)
        except ValidationError:
            pass
        logger.warning("agent.empty_response_guard.%s cannot be %r; using %r", info.field_name, value, default)
        return default
