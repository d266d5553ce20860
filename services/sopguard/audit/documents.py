"""A cached config as a context: one of ours, or an earlier platform's flat one."""

import json
from collections.abc import AsyncIterator
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from sopguard.audit.logs import as_id
from sopguard.audit.tally import Context
from sopguard.configs.decision import overrule
from sopguard.inputs.enhanced import enhanced_in, is_enhanced
from sopguard.inputs.items import Item
from sopguard.store.settings import StoreSettings
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Finding
from sopguard_validators.contract.result import Outcome
from sopguard_validators.contract.shape import JsonObject
from sopguard_validators.text import strict_json
from sopguard_validators.validate import check_config

_BATCH = 100
_SCAN_PATIENCE = 200
"""The server holds one time limit for a cursor's whole life, so a scan gets this many times an operation's."""


def is_document(record: JsonObject) -> bool:
    return is_enhanced(record) or ("checks_version" in record and "config" in record)


def document_context(item: Item) -> Context:
    ids = (as_id(item.value.get(name)) for name in ("tenant_id", "chatbot_id", "config_hash"))
    tenant_id, chatbot_id, config_hash = ids
    try:
        return Context(item.source, tenant_id, chatbot_id, config_hash, findings=_findings(item))
    except InputError as error:
        raise item.error(error.cause) from None
    except ValidationError:
        raise item.error("the findings kept with this config are damaged") from None


def _findings(item: Item) -> tuple[Finding, ...]:
    document = item.value
    if "checks_version" in document and document.get("status") in ("held", "review", "pending"):
        # What such a config serves is a safe stand-in. Checking that would only find that its timers are missing.
        if "outcome" in document:
            return Outcome.model_validate_json(document["outcome"]).findings
        return TypeAdapter(tuple[Finding, ...]).validate_python(document.get("findings"))
    if "checks_version" in document and isinstance(document.get("config"), str):
        item = replace(item, value=document | {"config": strict_json.loads(document["config"])})
    enhanced = enhanced_in(item)
    if isinstance(enhanced, InputError):
        raise enhanced
    findings = check_config(enhanced.fields).findings
    return tuple(overrule(findings)) if "checks_version" in document and document.get("decided") is True else findings


async def read_collection(url: str, name: str, settings: StoreSettings) -> AsyncIterator[Item]:
    """Each document, as `mongoexport` would print it. The store is not opened, since that would migrate it."""
    # The drivers are slow to import, and an audit of logs needs none.
    from bson import json_util
    from bson.codec_options import CodecOptions, DatetimeConversion

    from sopguard.store.mongo_connection import connect, reaching

    lenient = CodecOptions[JsonObject](
        datetime_conversion=DatetimeConversion.DATETIME_AUTO, unicode_decode_error_handler="replace"
    )
    async with connect(url, settings) as database:
        with reaching(settings):
            names = sorted(await database.list_collection_names())
        if name not in names:
            present = f"it has {', '.join(names)}" if names else "it is empty; is its name in the URL?"
            raise InputError(f"the database {database.name!r} has no collection {name!r}: {present}")
        cursor = database.get_collection(name, lenient).find(batch_size=_BATCH)
        while True:
            with reaching(settings, patience=_SCAN_PATIENCE):
                batch = await cursor.to_list(_BATCH)
            if not batch:
                return
            for document in json.loads(json_util.dumps(batch)):
                yield Item(document, f"{name}/{_label(document)}", name)


def _label(document: JsonObject) -> str:
    """Our own `_id` joins its parts with a control character."""
    return "".join(mark if mark.isprintable() else "/" for mark in as_id(document.get("_id")) or "")
