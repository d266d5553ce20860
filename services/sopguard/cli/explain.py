"""`sopguard explain`."""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.text import Text

from sopguard.cli import options
from sopguard.cli.terminal import STYLES, console, print_json

app = typer.Typer(add_completion=False)


@app.command()
def explain(
    code: Annotated[str | None, typer.Argument(metavar="[CODE]", help="Such as timer.chain_not_summed.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what a finding code means and what to do about it. With no code, list them all."""
    from sopguard import catalog

    out = console()
    for entry in [catalog.explain(code)] if code else catalog.CODES:
        if as_json:
            print_json(asdict(entry))
            continue
        out.print(Text.assemble((entry.name, "bold"), "  ", (entry.severity, STYLES[entry.severity])))
        if code:
            out.print(f"\n{entry.meaning}\n\nWhat to do: {entry.remedy}")
