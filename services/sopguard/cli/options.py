"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The settings file. Default: ./sopguard.yaml, if any.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Model = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The model to call.")]
BaseUrl = Annotated[str | None, typer.Option("--base-url", metavar="URL", help="An OpenAI-compatible API.")]
Encoding = Annotated[str | None, typer.Option("--encoding", help="The encoding of files that are not Unicode.")]
Skills = Annotated[Path | None, typer.Option("--skills", metavar="DIR", help="A folder of Agent Skills to attach.")]
Tenant = Annotated[str, typer.Option("--tenant", metavar="ID", help="The tenant.")]
