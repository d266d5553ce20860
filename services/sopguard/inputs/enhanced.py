"""Enhanced configs from any source: bare, inside a Result, or as an earlier platform cached them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sopguard.inputs.items import Item, Paths, read_items
from sopguard_validators.contract.config import DEFAULT_TENANT, OWNED_FIELDS, RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

_IDS = ("tenant_id", "chatbot_id")


@dataclass(frozen=True, slots=True)
class SourcedEnhanced:
    """An enhanced config whose three owned fields are still to be checked, and where it was read."""

    fields: JsonObject
    tenant_id: str
    chatbot_id: str
    source: str
    named: bool
    """False if the chatbot id is only taken from the file's name."""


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
    return SourcedEnhanced(fields, raw.tenant_id, raw.chatbot_id, item.source, "chatbot_id" in ids)


def _is_result(value: JsonObject) -> bool:
    return "basic_settings" not in value and isinstance(value.get("config"), dict)
