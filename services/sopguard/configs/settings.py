"""Settings of the config service."""

from typing import Annotated

from pydantic import Field

from sopguard_validators.contract.shape import Shape

_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Count = Annotated[int, Field(ge=1)]


class ServiceSettings(Shape):
    """The `service` section of the settings file."""

    cache_size: _Count = 10_000
    """How many results each process keeps in memory."""
    cache_megabytes: _Count = 500
    """About how much memory those results may take. Past it, fewer are kept."""
    wait_seconds: Annotated[float, Field(ge=0)] = 2.0
    """How long a load waits for the model before it gets a `pending` result."""
    poll_seconds: _Seconds = 0.5
    """How often each process asks the store for saves, decisions and deletes made elsewhere."""
    recheck_seconds: _Seconds = 60.0
    """A result older than this is still served from memory, and compared with the store in the background.
    Unfinished purges and `pending` chatbots are looked for as often."""
    keep_unused_days: Annotated[int, Field(ge=1, le=36500)] = 30
    """The result of a version that is not current is removed when nobody has loaded it for this long."""
    lease_seconds: _Seconds = 10.0
    """How long a process may be silent before another takes over its enhancement. Give every process the same."""
    max_model_calls: _Count = 8
    """How many model calls one process makes at once."""
    max_model_calls_per_tenant: _Count = 4
    """How many of those may be for one tenant."""
    backoff_seconds: _Seconds = 1.0
    """The pause after the provider has failed. It doubles with each failure in a row."""
    max_backoff_seconds: _Seconds = 30.0
    """The longest such pause, unless the provider asks for more."""
    webhook_url: Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")] | None = None
    """Gets a JSON `POST` when a config turns `held` or `review`."""
