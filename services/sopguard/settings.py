"""The settings file. Each section is declared beside the code that it governs."""

from typing import Self

from sopguard.api.settings import ServerSettings
from sopguard.configs.settings import ServiceSettings
from sopguard.store.settings import StoreSettings
from sopguard_pipeline.agent.settings import AgentSettings
from sopguard_pipeline.answer.settings import GroundingSettings
from sopguard_pipeline.enhance.settings import EnhanceSettings
from sopguard_pipeline.models.settings import ModelSettings
from sopguard_validators.shape import Shape


class Settings(Shape):
    """Everything that `sopguard.yaml` can say."""

    strict: bool = False
    """Serve a config that needs review as if it were held."""
    model: ModelSettings = ModelSettings()
    enhance: EnhanceSettings = EnhanceSettings()
    service: ServiceSettings = ServiceSettings()
    store: StoreSettings = StoreSettings()
    server: ServerSettings = ServerSettings()
    grounding: GroundingSettings = GroundingSettings()
    agent: AgentSettings = AgentSettings()

    def with_model(self, name: str | None = None, base_url: str | None = None) -> Self:
        """These settings with another model or address, as the flags `--model` and `--base-url` give them."""
        given = {key: value for key, value in (("name", name), ("base_url", base_url)) if value is not None}
        model = ModelSettings.model_validate(self.model.model_dump(exclude_unset=True) | given)
        return self.model_copy(update={"model": model})
