"""`sopguard audit`: count findings across a cache or a prompt log."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sopguard.cli.options import AsJson, BaseUrl, ConfigFile, Encoding, Model
from sopguard.cli.terminal import BAD_INPUT, FINE, FLAGGED, console, plain, print_json, progress, report_bad_item
from sopguard_validators.contract.errors import InputError

if TYPE_CHECKING:
    from sopguard.audit.logs import LogFields
    from sopguard.audit.report import AuditReport
    from sopguard.audit.scan import OnError
    from sopguard.inputs.items import Item
    from sopguard_validators.contract.config import RawConfig

app = typer.Typer(add_completion=False)

_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def _field(flag: str, holds: str) -> object:
    return typer.Option(flag, metavar="FIELD", help=f"Logs: the dotted path of {holds}.")


@app.command()
def audit(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH... | URL]", help="Logs, exports, or a store's URL. Default: SOPGUARD_STORE."),
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="The MongoDB collection or SQLite table. Default: sopguard's.")
    ] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="Enhance each cached SOP, and show what would change for its chatbot.")
    ] = False,
    model: Model = None,
    base_url: BaseUrl = None,
    prompt_field: Annotated[str, _field("--prompt-field", "the prompt, as text or chat messages")] = "prompt",
    chatbot_field: Annotated[str, _field("--chatbot-field", "the chatbot id")] = "chatbot_id",
    hash_field: Annotated[str, _field("--hash-field", "the config hash")] = "config_hash",
    conversation_field: Annotated[str, _field("--conversation-field", "the conversation id")] = "conversation_id",
    tenant_field: Annotated[str, _field("--tenant-field", "the tenant id")] = "tenant_id",
    raw: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Logs: raw configs, so that JSON in a customer's SOP is not counted."),
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    encoding: Encoding = None,
    config: ConfigFile = None,
) -> None:
    """Count findings across cached configs or prompt logs, and name the config hashes to blame. Only reads."""
    from sopguard.audit.logs import LogFields
    from sopguard.audit.scan import audit_documents
    from sopguard.audit.stores import read_store
    from sopguard.cli.audit_changes import print_changes
    from sopguard.cli.audit_report import print_csv, print_tables
    from sopguard.inputs.settings_file import load_settings

    if as_csv and (as_json or changes):
        raise InputError(f"choose one of {'--json' if as_json else '--changes'} and --csv")
    if (model or base_url) and not changes:
        raise InputError("--model and --base-url go with --changes; an audit calls no model")
    url = _store_url(sources or [])
    if collection and not url:
        raise InputError("--collection needs a store's URL, not a file")
    if raw and (url or changes):
        raise InputError("--raw is for logs; a cached config holds its own SOP")
    on_error = partial(report_bad_item, as_json=as_json)
    if changes:
        settings = load_settings(config).with_model(model, base_url)
        items = read_store(url, collection, settings.store) if url else _exported(sources or [], encoding)
        raise typer.Exit(asyncio.run(print_changes(items, settings, as_json=as_json)))
    if url:
        report = asyncio.run(audit_documents(read_store(url, collection, load_settings(config).store), on_error))
    else:
        names = LogFields(
            prompt=prompt_field,
            tenant=tenant_field,
            chatbot=chatbot_field,
            hash=hash_field,
            conversation=conversation_field,
        )
        report = _audit_files(sources or [], names, raw or [], encoding, on_error)

    if as_json:
        print_json(report.to_dict())
    else:
        (print_csv if as_csv else print_tables)(report)
    flagged = any(count.severity == "error" for count in report.findings)
    raise typer.Exit(BAD_INPUT if report.unreadable else FLAGGED if flagged else FINE)


def _audit_files(
    paths: list[str], names: "LogFields", raw: list[str], encoding: str | None, on_error: "OnError"
) -> "AuditReport":
    from sopguard.audit.logs import LogReader
    from sopguard.audit.scan import audit_records
    from sopguard.inputs.items import read_items

    log = LogReader(names, _raw_configs(raw, encoding))
    with progress() as bar:
        report = audit_records(bar.track(read_items(paths, encoding=encoding), description="Auditing"), log, on_error)
    keys = f"the first record has {', '.join(log.sample_keys) or 'no keys'}"
    if report.skipped and not report.contexts:
        raise InputError(f"no record has {names.prompt!r}; name the prompt's field with --prompt-field ({keys})")
    if log.without_text:
        note = f"warning: {log.without_text:,} of the prompts have no system message; is it in another field? ({keys})"
        console(stderr=True).print(plain(note))
    if "prompt" not in log.never_seen:
        for name in sorted(log.never_seen - {"tenant"} if names.tenant == "tenant_id" else log.never_seen):
            note = f"warning: no prompt has {getattr(names, name)!r}; name the field with --{name}-field ({keys})"
            console(stderr=True).print(plain(note))
    return report


def _raw_configs(paths: list[str], encoding: str | None) -> Iterator["RawConfig"]:
    from sopguard.inputs.configs import read_configs

    for config in read_configs(paths, encoding=encoding):
        if isinstance(config, InputError):
            raise config
        yield config.raw


async def _exported(paths: list[str], encoding: str | None) -> AsyncIterator["Item | InputError"]:
    from sopguard.inputs.items import read_items

    for item in read_items(paths, encoding=encoding):
        yield item


def _store_url(sources: list[str]) -> str | None:
    """None if the sources are logs or exports."""
    from sopguard.store.opening import default_url

    if not any("://" in source or source.lower().endswith(_SQLITE_SUFFIXES) for source in sources):
        return None if sources else default_url()
    if len(sources) > 1:
        raise InputError("give log files, or one store here or in SOPGUARD_STORE")
    return sources[0] if "://" in sources[0] else f"sqlite:///{sources[0]}"
