"""The settings file. Each section is declared beside the code that it governs."""

from typing import Self

from pydantic import ValidationError

from sopguard.configs.settings import ServiceSettings
from sopguard.store.settings import StoreSettings
from sopguard.web.settings import ServerSettings
from sopguard_pipeline.agent.settings import AgentSettings
from sopguard_pipeline.answers.settings import GroundingSettings
from sopguard_pipeline.enhance.settings import EnhanceSettings
from sopguard_pipeline.models.settings import ModelSettings
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import Shape


class TimerSettings(Shape):
    """The `timers` section of the settings file."""

    extended: bool = False
    """The host honours `when`, `tasks`, `once`, `clock` and the action `task`, so such timers are served as `ok`."""


class Settings(Shape):
    """Everything that `sopguard.yaml` can say."""

    strict: bool = False
    """Serve a config that needs review as if it were held."""
    timers: TimerSettings = TimerSettings()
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
        try:
            model = ModelSettings.model_validate(self.model.model_dump(exclude_unset=True) | given)
        except ValidationError as error:
            problem = error.errors()[0]
            flag = "--model" if problem["loc"][0] == "name" else "--base-url"
            raise InputError(problem["msg"].removeprefix("Value error, "), flag) from None
        if base_url and not (model.name or self.grounding.judge):
            raise InputError("--base-url needs a model: add --model NAME")
        return self.model_copy(update={"model": model})
