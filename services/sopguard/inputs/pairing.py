"""Find the raw config that an enhanced one was made from."""

from collections import defaultdict
from collections.abc import Sequence

from sopguard.inputs.configs import read_configs
from sopguard.inputs.enhanced import SourcedEnhanced
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import InputError


class Originals:
    """The raw configs at `paths`, by tenant and chatbot id."""

    def __init__(self, paths: Sequence[str], *, encoding: str | None = None, tenant_id: str = DEFAULT_TENANT) -> None:
        self.errors: list[InputError] = []
        self._given = bool(paths)
        self._versions: dict[tuple[str, str], list[RawConfig]] = defaultdict(list)
        for item in read_configs(paths, encoding=encoding, tenant_id=tenant_id) if paths else ():
            if isinstance(item, InputError):
                self.errors.append(item)
            else:
                self._versions[item.raw.tenant_id, item.raw.chatbot_id].append(item.raw)

    def of(self, enhanced: SourcedEnhanced, *, alone: bool = False) -> RawConfig | None:
        """None if no paths were given.

        An item that is `alone` and names no chatbot pairs with a single raw config, whatever the two files are called.
        """
        if not self._given:
            return None
        versions = self._versions.get((enhanced.tenant_id, enhanced.chatbot_id))
        if not versions and alone and not enhanced.named and len(self._versions) == 1:
            [versions] = self._versions.values()
        if not versions:
            raise InputError(f"--raw has no config for {enhanced.tenant_id}/{enhanced.chatbot_id}", enhanced.source)
        settings = enhanced.fields.get("basic_settings")
        same_sop = (raw for raw in reversed(versions) if raw.to_dict()["basic_settings"] == settings)
        return next(same_sop, versions[-1])
