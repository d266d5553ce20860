"""Settings of the config service."""

from sopguard_validators.shape import Shape


class ServiceSettings(Shape):
    """The `service` section of the settings file."""
