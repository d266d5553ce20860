"""The public API. A name is imported when it is first used, so `import sopguard` costs next to nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "sopguard.settings": ("Settings",),
    "sopguard_validators.config": ("Draft", "RawConfig", "Timer"),
    "sopguard_validators.errors": ("InputError", "ProviderError", "RunError", "SopguardError", "StoreError"),
    "sopguard_validators.findings": ("Finding",),
    "sopguard_validators.result": ("CHECKS_VERSION", "CONFIG_CACHE_VERSION", "Result", "Usage"),
}

if TYPE_CHECKING:
    from sopguard.settings import Settings
    from sopguard_validators.config import Draft, RawConfig, Timer
    from sopguard_validators.errors import InputError, ProviderError, RunError, SopguardError, StoreError
    from sopguard_validators.findings import Finding
    from sopguard_validators.result import CHECKS_VERSION, CONFIG_CACHE_VERSION, Result, Usage
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = value = getattr(import_module(home), name)
                return value
        raise AttributeError(f"module 'sopguard' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "CHECKS_VERSION",
    "CONFIG_CACHE_VERSION",
    "Draft",
    "Finding",
    "InputError",
    "ProviderError",
    "RawConfig",
    "Result",
    "RunError",
    "Settings",
    "SopguardError",
    "StoreError",
    "Timer",
    "Usage",
]
