"""Settings of the model client."""

from sopguard_validators.shape import Shape


class ModelSettings(Shape):
    """The `model` section of the settings file."""

    name: str | None = None
    """The model to call. With none, no model is called."""
    base_url: str | None = None
    """The address of an OpenAI-compatible API."""


class EmptyResponseGuardSettings(Shape):
    """The `agent.empty_response_guard` section of the settings file."""
