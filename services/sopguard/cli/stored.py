"""What the commands that administer the store have in common."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.table import Table
from rich.text import Text

from sopguard.cli.terminal import STYLES, console, plain, print_json

if TYPE_CHECKING:
    from sopguard.configs.fleet import Chatbot
    from sopguard.configs.service import ConfigService
    from sopguard.store.protocol import Access

T = TypeVar("T")

ChatbotId = Annotated[str, typer.Argument(metavar="CHATBOT", help="The chatbot's id.")]
AnyTenant = Annotated[str | None, typer.Option("--tenant", metavar="ID", help="Only this tenant. Default: all.")]
Revision = Annotated[
    int | None, typer.Option("--revision", metavar="N", help="Refuse if the chatbot is no longer at this revision.")
]


def with_service(config: Path | None, work: Callable[["ConfigService"], Awaitable[T]], access: "Access" = "read") -> T:
    """Run `work` on a service that calls no model, so that administering the store needs no provider key."""
    from sopguard.configs.service import ConfigService
    from sopguard.inputs.settings_file import load_settings
    from sopguard_pipeline.models.settings import ModelSettings

    async def run() -> T:
        settings = load_settings(config).model_copy(update={"model": ModelSettings()})
        async with ConfigService.open(settings, access=access) as service:
            return await work(service)

    return asyncio.run(run())


def print_chatbots(chatbots: "list[Chatbot]", *, as_json: bool, if_none: str) -> None:
    if as_json:
        for chatbot in chatbots:
            print_json(chatbot.model_dump(mode="json"))
        return
    rows = [
        [plain(bot.tenant_id), plain(bot.chatbot_id, "bold"), status_text(bot.status), plain(" ".join(bot.codes))]
        for bot in chatbots
    ]
    if rows:
        print_table(("tenant", "chatbot", "status", "findings"), rows)
    else:
        console().print(if_none)


def print_table(headings: tuple[str, ...], rows: list[list[Text]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table, soft_wrap=False)


def status_text(status: str) -> Text:
    return Text(status, STYLES[status])
