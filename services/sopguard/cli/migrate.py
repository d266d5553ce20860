"""`sopguard migrate`."""

import asyncio
from typing import TYPE_CHECKING, Annotated

import typer

from sopguard.cli.options import AsJson, ConfigFile
from sopguard.cli.terminal import console, plain, print_json
from sopguard_validators.contract.errors import StoreError

if TYPE_CHECKING:
    from sopguard.store.migrations import Migration
    from sopguard.store.settings import StoreSettings

app = typer.Typer(add_completion=False)


@app.command()
def migrate(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count what would change, and change nothing.")] = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Bring the store up to this release's version. Every start of the server does the same."""
    from sopguard.inputs.settings_file import load_settings

    migration = asyncio.run(_migrate(load_settings(config).store, dry_run))
    if as_json:
        print_json(migration.model_dump() | {"dry_run": dry_run})
    else:
        _print(migration, dry_run)
    if migration.error:
        raise StoreError(f"migrating stopped, and can be run again: {migration.error}")


async def _migrate(settings: "StoreSettings", dry_run: bool) -> "Migration":
    from sopguard.store import migrations
    from sopguard.store.opening import open_store

    async with open_store(None, settings, read_only=dry_run) as store:
        return await migrations.migrate(store, dry_run=dry_run)


def _print(migration: "Migration", dry_run: bool) -> None:
    out = console()
    for step in migration.steps:
        out.print(plain(step.describe("would change" if dry_run else "changed")))
    state = "up to date" if migration.version == migration.latest else f"the latest is {migration.latest}"
    out.print(f"The store is at version {migration.version}: {state}.")
