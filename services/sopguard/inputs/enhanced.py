"""Enhanced configs from any source: bare, inside a Result, or as an earlier platform cached them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sopguard.inputs.items import Item, Paths, read_items
from sopguard_validators.checks.skills import CACHE_FIELDS
from sopguard_validators.contract.config import DEFAULT_TENANT, OWNED_FIELDS, RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

_IDS = ("tenant_id", "chatbot_id")
_WHOLE = re.compile(r"(-?[0-9]{1,19})(?:\.0)?")


@dataclass(frozen=True, slots=True)
class SourcedEnhanced:
    """An enhanced config whose three owned fields are still to be checked, and where it was read."""

    fields: JsonObject
    tenant_id: str
    chatbot_id: str
    source: str
    named: bool
    """False if the chatbot id is only taken from the file's name."""
    original: RawConfig | None = None
    """The raw config, where a cached document kept it."""


def read_enhanced(
    paths: Paths, *, encoding: str | None = None, tenant_id: str = DEFAULT_TENANT
) -> Iterator[SourcedEnhanced | InputError]:
    for item in read_items(paths, encoding=encoding):
        yield item if isinstance(item, InputError) else enhanced_in(item, tenant_id)


def is_enhanced(value: JsonObject) -> bool:
    return _is_result(value) or ("basic_settings" in value and "instructions" in value)


def enhanced_in(item: Item, tenant_id: str = DEFAULT_TENANT) -> SourcedEnhanced | InputError:
    outer = item.value
    if outer.keys() == {"error", "source"}:
        return item.error(f"this is not a config but the report of a bad one: {outer['source']}: {outer['error']}")
    fields = outer["config"] if _is_result(outer) else outer
    ids = {key: holder[key] for holder in (fields, outer) for key in _IDS if holder.get(key) is not None}
    try:
        raw = RawConfig.from_dict(fields | ids, tenant_id=tenant_id, chatbot_id=item.default_id)
    except InputError as error:
        return item.error(error.cause)
    if not fields.keys() & OWNED_FIELDS:
        return item.error("this config is not enhanced: it has no instructions; `sopguard enhance` makes them")
    original = None
    if fields is outer and fields.keys() & {"cache_version", "original_config"}:
        fields, original = _uncached(fields, raw)
    return SourcedEnhanced(
        _with_plain_delays(fields), raw.tenant_id, raw.chatbot_id, item.source, "chatbot_id" in ids, original
    )


def _is_result(value: JsonObject) -> bool:
    return "basic_settings" not in value and isinstance(value.get("config"), dict)


def _uncached(document: JsonObject, raw: RawConfig) -> tuple[JsonObject, RawConfig | None]:
    """Part a flat document into the enhanced config and the raw one."""
    fields = {key: value for key, value in document.items() if key not in CACHE_FIELDS}
    kept = document.get("original_config")
    if not isinstance(kept, dict):
        return fields, None
    # The cache added its ids and dates beside the config's own fields, so only fields of the raw config are compared.
    compared = {key: fields[key] for key in (*kept, "basic_settings", "skills", *OWNED_FIELDS) if key in fields}
    kept = {key: value for key, value in kept.items() if key not in CACHE_FIELDS}
    try:
        return compared, RawConfig.from_dict(kept, tenant_id=raw.tenant_id, chatbot_id=raw.chatbot_id)
    except InputError:  # a partial copy still shows what its skills were
        whole = {"basic_settings": fields["basic_settings"]} | {key: kept[key] for key in kept.keys() & {"skills"}}
        compared = {key: fields[key] for key in (*whole, *OWNED_FIELDS) if key in fields}
        original = RawConfig.from_dict(whole, tenant_id=raw.tenant_id, chatbot_id=raw.chatbot_id)
        return (compared, original) if "skills" in kept else (fields, None)


def _with_plain_delays(fields: JsonObject) -> JsonObject:
    """MongoDB wraps numbers in its exports, and may keep 1200 as 1200.0. A customer's numbers are left so."""
    if not isinstance(fields.get("timers"), list):
        return fields
    return fields | {"timers": [_with_plain_delay(timer) for timer in fields["timers"]]}


def _with_plain_delay(timer: object) -> object:
    delay = timer.get("delay_seconds") if isinstance(timer, dict) else None
    if isinstance(delay, dict):
        delay = delay.get("$numberInt") or delay.get("$numberLong") or delay.get("$numberDouble")
    elif not isinstance(delay, float):
        return timer
    whole = _WHOLE.fullmatch(str(delay))
    return timer | {"delay_seconds": int(whole[1])} if whole and isinstance(timer, dict) else timer
