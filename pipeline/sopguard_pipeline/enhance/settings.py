"""Settings of the enhancer."""

from sopguard_validators.shape import Shape


class EnhanceSettings(Shape):
    """The `enhance` section of the settings file."""
