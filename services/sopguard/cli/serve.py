"""`sopguard serve`: the HTTP API and the console."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from sopguard.cli.options import BaseUrl, ConfigFile, Model
from sopguard.inputs.settings_file import load_settings
from sopguard_validators.contract.errors import InputError

app = typer.Typer(add_completion=False)


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Default: 127.0.0.1. Any other needs an API key to exist.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535, help="Default: 8000.")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", min=1, help="Processes to serve with.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Serve example chatbots from a throwaway store.")] = False,
    model: Model = None,
    base_url: BaseUrl = None,
    config: ConfigFile = None,
) -> None:
    """Run the HTTP API and the web console."""
    from sopguard.web import server
    from sopguard.web.auth.access import is_loopback
    from sopguard.web.console.demo import add_examples

    settings = load_settings(config).with_model(model, base_url)
    flags = {name: value for name, value in (("host", host), ("port", port), ("workers", workers)) if value is not None}
    settings = settings.model_copy(update={"server": settings.server.model_copy(update=flags)})
    if not demo:
        server.serve(settings, store=None)
        return
    if not is_loopback(settings.server.host):
        raise InputError("--demo has no API keys, so it listens on loopback only")
    with TemporaryDirectory(prefix="sopguard-demo-") as folder:
        store = f"sqlite:///{Path(folder) / 'demo.db'}"
        asyncio.run(add_examples(store))
        server.serve(settings, store)
