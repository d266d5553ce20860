"""`sopguard audit`: count findings across a cache or a prompt log."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sopguard.cli.options import AsJson, ConfigFile, Encoding
from sopguard.cli.terminal import BAD_INPUT, FINE, FLAGGED, console, plain, print_json, progress, report_bad_item
from sopguard_validators.contract.errors import InputError

if TYPE_CHECKING:
    from sopguard.audit.logs import LogFields
    from sopguard.audit.report import AuditReport
    from sopguard.audit.scan import OnError
    from sopguard_validators.contract.config import RawConfig

app = typer.Typer(add_completion=False)


def _field(flag: str, holds: str) -> object:
    return typer.Option(flag, metavar="FIELD", help=f"Logs: the dotted path of {holds}.")


@app.command()
def audit(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH... | URL]", help="JSON Lines logs, or a MongoDB URL. Default: SOPGUARD_STORE."),
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="The MongoDB collection. Default: store.collections.configs.")
    ] = None,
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
    from sopguard.cli.audit_report import print_csv, print_tables

    if as_json and as_csv:
        raise InputError("choose one of --json and --csv")
    on_error = partial(report_bad_item, as_json=as_json)
    if sources and not any("://" in source for source in sources):
        if collection:
            raise InputError("--collection needs a MongoDB URL, not a file")
        names = LogFields(
            prompt=prompt_field,
            tenant=tenant_field,
            chatbot=chatbot_field,
            hash=hash_field,
            conversation=conversation_field,
        )
        report = _audit_files(sources, names, raw or [], encoding, on_error)
    elif raw:
        raise InputError("--raw is for logs; a cached config holds its own SOP")
    else:
        report = _audit_mongo(sources or [], collection, config, on_error)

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


def _audit_mongo(urls: list[str], collection: str | None, config: Path | None, on_error: "OnError") -> "AuditReport":
    from sopguard.audit.scan import audit_collection
    from sopguard.inputs.settings_file import load_settings
    from sopguard.store.opening import MONGODB, default_url

    url, *others = urls or [default_url()]
    if url.startswith("sqlite:"):
        raise InputError(
            "a SQLite store cannot be audited; give log files or a MongoDB URL, "
            "or run `sopguard review list` to see what is held in it"
        )
    if others or not url.startswith(MONGODB):
        raise InputError("give log files, or one MongoDB URL here or in SOPGUARD_STORE")
    store = load_settings(config).store
    return asyncio.run(audit_collection(url, collection or store.collections.configs, store, on_error))
