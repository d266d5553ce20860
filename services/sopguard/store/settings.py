"""Settings of the store."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sopguard_validators.contract.shape import Shape

_CollectionName = Annotated[str, Field(pattern=r"^[^$.\x00]+(\.[^$.\x00]+)*$", max_length=120)]


class CollectionNames(Shape):
    """The names of the MongoDB collections, for a host that shares its database."""

    configs: _CollectionName = "configs"
    """Cached results. An earlier platform's documents may lie beside them."""
    versions: _CollectionName = "versions"
    """One document: the number of the last migration that succeeded. If the host has its own, ours is elsewhere."""
    originals: _CollectionName = "sopguard_originals"
    """Each `original_config` that migration 1 removed and that was the only copy of something."""
    chatbots: _CollectionName = "sopguard_chatbots"
    """Each chatbot's current version, status and review decision."""
    history: _CollectionName = "sopguard_history"
    """Every raw config seen."""
    events: _CollectionName = "sopguard_events"
    """Each chatbot's changes, in order."""
    work: _CollectionName = "sopguard_work"
    """The model's work on each instruction text, and the lease of the process that is doing it."""
    api_keys: _CollectionName = "sopguard_api_keys"
    """API keys, hashed."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = list(self.model_dump().values())
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two collections are named {repeated[0]!r}")
        return self


class StoreSettings(Shape):
    """The `store` section of the settings file. The store's URL is a credential, so it comes from `SOPGUARD_STORE`."""

    driver: Literal["motor", "pymongo"] = "motor"
    """The MongoDB client: Motor, or PyMongo's own async client."""
    database: str = "sopguard"
    """The MongoDB database, if the URL names none."""
    collections: CollectionNames = CollectionNames()
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 3.0
    """How long one operation may take before the store counts as down."""
