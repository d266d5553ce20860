"""`sopguard enhance`."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

import typer

from sopguard.cli import options
from sopguard.cli.report import Report, Strict
from sopguard.cli.terminal import progress
from sopguard.inputs.configs import SourcedConfig, read_configs
from sopguard.inputs.settings_file import load_settings
from sopguard.settings import Settings
from sopguard_validators.contract.config import DEFAULT_TENANT
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.result import RULES_ENGINE, Result

app = typer.Typer(add_completion=False)


@app.command()
def enhance(
    paths: options.Paths,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    as_json: options.AsJson = False,
    strict: Strict = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Enhance again even if a result is cached.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each reader saw in each passage, and what decided.")
    ] = False,
    concurrency: Annotated[int, typer.Option(min=1, help="How many configs are worked on at once.")] = 8,
    tenant: options.Tenant = DEFAULT_TENANT,
    skills: options.Skills = None,
    encoding: options.Encoding = None,
    config: options.ConfigFile = None,
) -> None:
    """Turn SOPs into checked runtime configs, through the cache.

    With no model named, the rules engine drafts: no key and no network are needed.
    """
    settings = load_settings(config).with_model(model, base_url)
    items = list(read_configs(paths, encoding=encoding, skills=skills, tenant_id=tenant))
    report = Report(as_json=as_json, strict=strict)
    asyncio.run(_enhance_all(items, settings, report, concurrency, refresh=refresh, explain=explain))
    raise typer.Exit(report.finish())


async def _enhance_all(
    items: Sequence[SourcedConfig | InputError],
    settings: Settings,
    report: Report,
    concurrency: int,
    *,
    refresh: bool,
    explain: bool,
) -> None:
    from sopguard.configs.service import ConfigService
    from sopguard_validators.explain import explanation

    slots = asyncio.Semaphore(concurrency)

    async def one(item: SourcedConfig | InputError) -> tuple[SourcedConfig, Result] | InputError:
        if isinstance(item, InputError):
            return item
        try:
            async with slots:
                return item, await service.enhance(item.raw, refresh=refresh)
        except InputError as error:
            return InputError(error.cause, item.source)

    async with ConfigService.open(settings, access="write") as service:
        tasks = [asyncio.create_task(one(item)) for item in items]
        try:
            with progress() as bar:
                for task in bar.track(tasks, description="Enhancing"):
                    if isinstance(done := await task, InputError):
                        report.bad_item(done)
                    else:
                        item, result = done
                        report.result(result, item.source, lines_in_file=item.is_text)
                        if explain:
                            draft, is_own = result.draft or result.served, result.engine == RULES_ENGINE
                            report.explanation(explanation(result.raw.instruction, draft, is_own=is_own))
        finally:
            for task in tasks:
                task.cancel()
