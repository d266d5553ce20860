"""`sopguard history`."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.text import Text

from sopguard.cli.options import AsJson, ConfigFile, Tenant
from sopguard.cli.stored import ChatbotId, Revision, print_table, status_text, with_service
from sopguard.cli.terminal import console, plain, print_json
from sopguard_validators.contract.config import DEFAULT_TENANT

if TYPE_CHECKING:
    from sopguard.configs.fleet import Page
    from sopguard.configs.history import Version

T = TypeVar("T")

app = typer.Typer(add_completion=False, no_args_is_help=True, help="See a chatbot's changes, and restore a version.")

_VERSION_HELP = "A config hash, or its first four or more characters."
_SHORT_HASH = 12


@app.command("list")
def list_versions(
    chatbot: ChatbotId, tenant: Tenant = DEFAULT_TENANT, config: ConfigFile = None, as_json: AsJson = False
) -> None:
    """Every raw config that the chatbot has had, newest first."""
    versions = with_service(config, lambda service: _all(partial(service.history.page, chatbot, tenant_id=tenant)))
    if as_json:
        for version in versions:
            print_json(version.model_dump(mode="json"))
    else:
        print_table(("version", "first seen", "status", "bytes", ""), [_row(version) for version in versions])


@app.command()
def log(
    chatbot: ChatbotId, tenant: Tenant = DEFAULT_TENANT, config: ConfigFile = None, as_json: AsJson = False
) -> None:
    """Each save, load by value, restore, delete and decision, newest first."""
    for event in with_service(config, lambda service: _all(partial(service.history.events, chatbot, tenant_id=tenant))):
        if as_json:
            print_json(event.model_dump(mode="json"))
        else:
            version, by = (event.after_hash or "-")[:_SHORT_HASH], f" by {event.by}" if event.by else ""
            console().print(plain(f"{event.at:%Y-%m-%d %H:%M:%S %Z}  {version}  {event.kind}{by}: {event.summary}"))


@app.command()
def show(
    chatbot: ChatbotId,
    version: Annotated[str | None, typer.Argument(help=f"{_VERSION_HELP} Default: the current one.")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Print a version's SOP, or with --json its whole raw config."""
    raw = with_service(config, lambda service: service.history.raw(chatbot, version, tenant_id=tenant))
    if as_json:
        print_json(raw.to_dict())
    else:
        console().print(plain(raw.instruction))


@app.command()
def restore(
    chatbot: ChatbotId,
    version: Annotated[str, typer.Argument(help=_VERSION_HELP)],
    tenant: Tenant = DEFAULT_TENANT,
    revision: Revision = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Save an earlier version again, so that every replica serves it."""
    restored = with_service(
        config, lambda service: service.history.restore(chatbot, version, tenant_id=tenant, revision=revision), "write"
    )
    if as_json:
        print_json(restored.model_dump(mode="json"))
    else:
        said = plain(f"{tenant}/{chatbot} is at version {restored.config_hash[:_SHORT_HASH]}: ")
        console().print(said + status_text(restored.status))
        if restored.follows_loads:
            console().print("Its host loads it by value, so this lasts only until the host next loads its own config.")


async def _all(read_page: "Callable[..., Awaitable[Page[T]]]") -> list[T]:
    page = await read_page()
    items = list(page.items)
    while page.next:
        page = await read_page(after=page.next)
        items += page.items
    return items


def _row(version: "Version") -> list[Text]:
    return [
        Text(version.config_hash[:_SHORT_HASH], "bold"),
        Text(f"{version.first_seen:%Y-%m-%d %H:%M:%S %Z}"),
        status_text(version.status),
        Text(f"{version.size:,}"),
        Text("current" if version.current else ""),
    ]
