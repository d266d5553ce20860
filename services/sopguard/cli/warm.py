"""`sopguard warm`."""

import asyncio
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from sopguard.cli.options import AsJson, BaseUrl, ConfigFile, Encoding, Model, Skills
from sopguard.cli.terminal import (
    BAD_INPUT,
    FINE,
    FLAGGED,
    STYLES,
    console,
    plain,
    print_json,
    progress,
    report_bad_item,
)
from sopguard.plural import count_of
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject

if TYPE_CHECKING:
    from sopguard.configs.service import ConfigService
    from sopguard.configs.warming import Warmed

app = typer.Typer(add_completion=False)

_LOGGED_EVERY = 500
_NO_MODEL = "No model is named, so the rules engine would do this at no cost. To price a model, give --model."


@app.command()
def warm(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Raw configs. Default: the store's chatbots.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the cost, and call no model.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Also save each config, to be served by id.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Do again what is cached.")] = False,
    tenant: Annotated[
        str | None,
        typer.Option(
            "--tenant", metavar="ID", help="The tenant of configs that name none; with no PATH, the only one."
        ),
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    skills: Skills = None,
    encoding: Encoding = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Enhance a fleet ahead of its traffic. If it stops, run it again: finished work is not repeated."""
    from sopguard.configs.service import ConfigService
    from sopguard.inputs.configs import read_configs
    from sopguard.inputs.settings_file import load_settings
    from sopguard_pipeline.models.client import ModelClient
    from sopguard_pipeline.models.scripted import ScriptedModel

    if save and not paths:
        raise InputError("--save needs a PATH")
    settings = load_settings(config).with_model(model, base_url)
    items = (
        list(read_configs(paths, encoding=encoding, skills=skills, tenant_id=tenant or DEFAULT_TENANT)) if paths else []
    )
    bad = [item for item in items if isinstance(item, InputError)]
    for error in bad:
        report_bad_item(error, as_json=as_json)
    raws = [item.raw for item in items if not isinstance(item, InputError)] if paths else None

    async def run() -> int:
        # A dry run needs the model's prices but not its key, so it gets a transport that takes no request.
        offline = ModelClient(settings.model, transport=ScriptedModel()) if dry_run and settings.model.name else None
        async with ConfigService.open(settings, model=offline, access="read" if dry_run else "write") as service:
            if dry_run:
                return await _estimate(service, raws, tenant, refresh, as_json)
            return await _warm(service, raws, tenant, save, refresh, as_json)

    code = asyncio.run(run())
    raise typer.Exit(BAD_INPUT if bad else code)


async def _estimate(
    service: "ConfigService", raws: list[RawConfig] | None, tenant: str | None, refresh: bool, as_json: bool
) -> int:
    estimate = await service.estimate(raws, tenant_id=tenant, refresh=refresh)
    if as_json:
        held = [{"tenant_id": tenant_id, "chatbot_id": chatbot_id} for tenant_id, chatbot_id in estimate.held]
        print_json(estimate.model_dump() | {"held": held})
    else:
        out = console()
        for tenant_id, chatbot_id in estimate.held:
            out.print(plain("would be held", STYLES["held"]) + plain(f"  {tenant_id}/{chatbot_id}"))
        configs, texts = count_of(estimate.configs, "config"), count_of(estimate.texts, "text")
        out.print(f"{configs}: {estimate.cached:,} cached, {texts} to enhance.")
        out.print(_cost(estimate.usage) if service.settings.model.name else _NO_MODEL)
    return FLAGGED if estimate.held else FINE


def _cost(usage: Usage) -> str:
    price = "an unknown price" if usage.cost_usd is None else f"${usage.cost_usd:,.4f}"
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    return f"Estimated cost, before any re-ask: {count_of(usage.model_calls, 'model call')}, {tokens}, {price}."


async def _warm(
    service: "ConfigService", raws: list[RawConfig] | None, tenant: str | None, save: bool, refresh: bool, as_json: bool
) -> int:
    total = sum((await service.fleet.counts(tenant_id=tenant)).values()) if raws is None else len(raws)
    counts: Counter[str] = Counter()
    flagged: list[JsonObject] = []
    cause = None
    with progress() as bar:
        task = bar.add_task("Warming", total=total)
        async for warmed in service.warm(raws, tenant_id=tenant, save=save, refresh=refresh):
            line = _line(warmed)
            counts[line["status"]] += 1
            cause = cause or warmed.failure
            if as_json:
                print_json(line)
            elif line["status"] != "ok":
                flagged.append(line)
            bar.advance(task)
            if bar.disable and counts.total() % _LOGGED_EVERY == 0:
                console(stderr=True).print(f"{counts.total():,} of {total:,}")
    out = console(stderr=as_json)
    for line in flagged:
        name = f"  {line['tenant_id']}/{line['chatbot_id']}  {' '.join(line['codes'])}"
        out.print(plain(line["status"], STYLES[line["status"]]) + plain(name))
    tally = "".join(f", {count:,} {status}" for status, count in counts.most_common())
    out.print(f"{count_of(counts.total(), 'config')}{tally}; {count_of(service.counters.model_calls, 'model call')}.")
    if cause:
        out.print("The provider failed for those that are pending. Run this again to finish them.")
        out.print(plain(f"For the first of them, {cause}"))
    return FLAGGED if counts["held"] or counts["pending"] else FINE


def _line(warmed: "Warmed") -> JsonObject:
    result = warmed.result
    return {
        "tenant_id": result.tenant_id,
        "chatbot_id": result.chatbot_id,
        "config_hash": result.config_hash,
        "status": result.status if warmed.final else "pending",
        "codes": list(dict.fromkeys(finding.code for finding in result.findings if finding.severity != "info")),
    }
