"""Settings of the store."""

from sopguard_validators.shape import Shape


class StoreSettings(Shape):
    """The `store` section of the settings file."""
