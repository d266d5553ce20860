"""`sopguard check`."""

from functools import partial
from typing import Annotated

import typer

from sopguard.cli import options
from sopguard.cli.report import Report, Strict
from sopguard.cli.terminal import progress
from sopguard.inputs.enhanced import read_enhanced
from sopguard.inputs.pairing import Originals
from sopguard.inputs.settings_file import load_settings
from sopguard_validators.contract.config import DEFAULT_TENANT
from sopguard_validators.contract.errors import InputError

app = typer.Typer(add_completion=False)


@app.command()
def check(
    paths: options.Paths,
    raw: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="The raw configs, paired by tenant and chatbot id: their fields must match."),
    ] = None,
    as_json: options.AsJson = False,
    strict: Strict = False,
    tenant: options.Tenant = DEFAULT_TENANT,
    encoding: options.Encoding = None,
    config: options.ConfigFile = None,
) -> None:
    """Check enhanced configs from any source against their SOPs. No model, no repair."""
    from sopguard_validators.validate import check_config

    settings = load_settings(config)
    verdict = partial(check_config, strict=settings.strict, extended=settings.timers.extended)
    report = Report(as_json=as_json, strict=strict)
    items = list(read_enhanced(paths, encoding=encoding, tenant_id=tenant))
    originals = Originals(raw or (), encoding=encoding, tenant_id=tenant)
    for error in originals.errors:
        report.bad_item(error, has_line=False)
    with progress() as bar:
        for item in bar.track(items, description="Checking"):
            if isinstance(item, InputError):
                report.bad_item(item)
                continue
            try:
                original = originals.of(item, alone=len(items) == 1)
                result = verdict(item.fields, original, tenant_id=item.tenant_id, chatbot_id=item.chatbot_id)
                report.result(result, item.source)
            except InputError as error:
                report.bad_item(InputError(error.cause, item.source))
    raise typer.Exit(report.finish())
