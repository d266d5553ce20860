"""Settings of the HTTP server."""

from sopguard_validators.shape import Shape


class ServerSettings(Shape):
    """The `server` section of the settings file."""
