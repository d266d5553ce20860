"""Settings of answer checking."""

from sopguard_validators.shape import Shape


class GroundingSettings(Shape):
    """The `grounding` section of the settings file."""
