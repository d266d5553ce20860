"""`sopguard diff`."""

import asyncio
import math
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import Annotated

import typer

from sopguard.cli import options
from sopguard.cli.diff_report import print_diff
from sopguard.cli.terminal import BAD_INPUT, FINE, FLAGGED, console, print_json, report_bad_item
from sopguard.diff.shapes import Diff
from sopguard.inputs.agent_skills import read_skills
from sopguard.inputs.configs import SourcedConfig, configs_in
from sopguard.inputs.enhanced import SourcedEnhanced, enhanced_in, is_enhanced
from sopguard.inputs.items import read_items
from sopguard.inputs.pairing import Originals
from sopguard.inputs.settings_file import load_settings
from sopguard.settings import Settings
from sopguard_validators.checks.documents import read_document
from sopguard_validators.contract.config import DEFAULT_TENANT
from sopguard_validators.contract.errors import InputError

app = typer.Typer(add_completion=False)

_Input = SourcedConfig | SourcedEnhanced | InputError
_Diffs = AsyncGenerator[Diff | InputError, None]


@app.command()
def diff(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Raw or enhanced configs: files, folders, or -.")
    ] = None,
    raw: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="The raw configs of enhanced ones, to compare skills.")
    ] = None,
    chatbot: Annotated[str | None, typer.Option(metavar="ID", help="A stored chatbot, in place of PATH.")] = None,
    earlier: Annotated[
        str | None, typer.Option("--from", metavar="HASH", help="Compare with this earlier version of the chatbot.")
    ] = None,
    later: Annotated[
        str | None, typer.Option("--to", metavar="HASH", help="The version to show. Default: the current one.")
    ] = None,
    as_json: options.AsJson = False,
    as_html: Annotated[bool, typer.Option("--html", help="Print one self-contained page.")] = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    tenant: options.Tenant = DEFAULT_TENANT,
    skills: options.Skills = None,
    encoding: options.Encoding = None,
    config: options.ConfigFile = None,
) -> None:
    """Show what enhancing changed in a config, or what changed between two versions of a chatbot.

    A raw config is enhanced through the cache. One that is already enhanced is checked as it is.
    """
    if as_json and as_html:
        raise InputError("choose one of --json and --html")
    if bool(paths) == (chatbot is not None):
        raise InputError("give either PATH or --chatbot ID")
    settings = load_settings(config).with_model(model, base_url)
    if chatbot is not None:
        if raw or skills:
            raise InputError("--raw and --skills go with PATH, not with --chatbot")
        diffs = _of_stored(chatbot, tenant, earlier, later, settings)
    elif earlier or later:
        raise InputError("--from and --to name versions of a stored chatbot: add --chatbot ID")
    else:
        items = list(_read(paths or [], encoding, skills, tenant))
        if raw and all(isinstance(item, SourcedConfig) for item in items):
            raise InputError("--raw goes with an enhanced config, and PATH holds only raw ones")
        diffs = _of_files(items, Originals(raw or (), encoding=encoding, tenant_id=tenant), settings)
    raise typer.Exit(asyncio.run(_print(diffs, as_json=as_json, as_html=as_html)))


def _read(paths: list[str], encoding: str | None, skills: Path | None, tenant_id: str) -> Iterator[_Input]:
    attached = read_skills(skills, encoding) if skills else []
    for item in read_items(paths, encoding=encoding, sops=True):
        if isinstance(item, InputError):
            yield item
        elif is_enhanced(item.value):
            yield enhanced_in(item, tenant_id)
        else:
            yield from configs_in(item, attached, tenant_id)


async def _of_files(items: list[_Input], originals: Originals, settings: Settings) -> _Diffs:
    from sopguard.configs.service import ConfigService
    from sopguard.diff.compare import diff_enhanced, diff_result

    for error in originals.errors:
        raise error
    async with AsyncExitStack() as stack:
        service: ConfigService | None = None  # opened only for a raw config: an enhanced one needs no store
        for item in items:
            try:
                if isinstance(item, InputError):
                    yield item
                elif isinstance(item, SourcedEnhanced):
                    raw = originals.of(item, alone=len(items) == 1)
                    fields, original, _ = read_document(item.fields, raw.to_dict() if raw else None)
                    ids = {"tenant_id": item.tenant_id, "chatbot_id": item.chatbot_id}
                    yield diff_enhanced(
                        fields, raw or original, strict=settings.strict, extended=settings.timers.extended, **ids
                    )
                else:
                    service = service or await stack.enter_async_context(ConfigService.open(settings, access="write"))
                    yield diff_result(await service.enhance(item.raw))
            except InputError as error:
                yield InputError(error.cause, item.source)


async def _of_stored(
    chatbot_id: str, tenant_id: str, earlier: str | None, later: str | None, settings: Settings
) -> _Diffs:
    from sopguard.configs.service import ConfigService
    from sopguard.diff.compare import diff_result, diff_versions

    async with ConfigService.open(settings, access="read") as service:
        history = service.history
        after = await history.result(chatbot_id, later, tenant_id=tenant_id, wait=math.inf)
        if earlier is None:
            yield diff_result(after)
        else:
            yield diff_versions(await history.result(chatbot_id, earlier, tenant_id=tenant_id, wait=math.inf), after)


async def _print(diffs: _Diffs, *, as_json: bool, as_html: bool) -> int:
    code = FINE
    page = []
    async with aclosing(diffs):  # if the reader of a pipe leaves, the store must still be closed in this task
        async for found in diffs:
            if isinstance(found, InputError):
                code = BAD_INPUT
                report_bad_item(found, as_json=as_json)
                continue
            code = max(code, FLAGGED if found.status == "held" else FINE)
            if as_html:
                page.append(found)
            elif as_json:
                print_json(found.to_dict())
            else:
                print_diff(console(), found)
    if page:
        from sopguard.web.console.diff_page import render_diff_page

        sys.stdout.buffer.write(render_diff_page(*page).encode(errors="backslashreplace"))
    return code
