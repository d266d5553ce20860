"""Settings of the agent loop."""

from sopguard_pipeline.models.settings import EmptyResponseGuardSettings
from sopguard_validators.shape import Shape


class AgentSettings(Shape):
    """The `agent` section of the settings file."""

    empty_response_guard: EmptyResponseGuardSettings = EmptyResponseGuardSettings()
