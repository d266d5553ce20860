"""Settings of answer checking."""

from pydantic import Field

from sopguard_pipeline.models.settings import ModelName
from sopguard_validators.contract.shape import Shape


class GroundingSettings(Shape):
    """The `grounding` section of the settings file."""

    entailment: bool = False
    """Run a local model on the claims that the rules leave open. Needs the `entailment` extra."""
    entailment_model: ModelName = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
    """A DeBERTa-v3 inference model: its name on the Hugging Face hub, or a folder."""
    entailment_max_risk: float = Field(default=0.5, ge=0, le=1)
    """A claim is blocked above this estimated risk, unless it is clearly entailed and the rules suspect nothing."""
    judge: ModelName | None = None
    """A chat model that rules on what is still in doubt. It is reached as the `model` section says."""
    timeout_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)
    """The longest that one tier may spend on an answer. What it has not settled by then is not supported."""
