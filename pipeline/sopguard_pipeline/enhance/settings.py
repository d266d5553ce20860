"""Settings of the enhancer."""

from pydantic import Field

from sopguard_validators.contract.shape import Shape


class EnhanceSettings(Shape):
    """The `enhance` section of the settings file."""

    reasks: int = Field(default=2, ge=0, le=2)
    """How often a draft that fails its checks goes back to the model."""
    part_characters: int = Field(default=6000, ge=500)
    """A longer SOP is drafted in parts of at most about this size."""
    concurrent_parts: int = Field(default=4, ge=1)
    """How many parts of one SOP are with the model at once."""
