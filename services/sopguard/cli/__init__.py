"""The `sopguard` command. Each subcommand is a module with a Typer `app`, imported only when it is needed."""

import sys
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sopguard.cli.terminal import BAD_INPUT, complain
from sopguard_validators.contract.errors import SopguardError

COMMANDS = (
    *("enhance", "check", "diff", "explain", "ground", "chat"),
    *("serve", "warm", "review", "history", "audit", "migrate", "keys"),
)


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(import_module(f"{__name__}.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(cls=_LazyGroup, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sopguard {version('sopguard')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """The bot runs the SOP as written, or someone is told why it cannot.

    Exit 0: fine. 1: something is held or unsupported. 2: bad usage or input.
    """


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an SOP may hold what the terminal's encoding lacks
    try:
        app(prog_name="sopguard")
    except SopguardError as error:
        complain(error)
        sys.exit(BAD_INPUT)
