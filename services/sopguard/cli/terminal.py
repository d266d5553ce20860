"""Writing to a terminal or a pipe. Results go to standard output; progress and errors go to standard error."""

import json
import re

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from sopguard_validators.contract.errors import InputError, SopguardError

FINE, FLAGGED, BAD_INPUT = 0, 1, 2
"""The exit codes. With several items, the highest wins."""

STYLES = {
    **dict.fromkeys(("ok", "supported"), "bold green"),
    **dict.fromkeys(("review", "warning", "unchecked"), "bold yellow"),
    **dict.fromkeys(("held", "error", "unsupported"), "bold red"),
    **dict.fromkeys(("pending", "info"), "cyan"),
}

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    """Anyone's text as text: no markup is read, and control characters are shown instead of obeyed."""
    visible = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return Text(visible, style=style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress() -> Progress:
    """A bar on standard error, shown only to a person."""
    errors = console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    interleaved = console().is_terminal
    return Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, redirect_stdout=interleaved
    )


def print_json(value: object) -> None:
    """One object on one line, in ASCII."""
    print(json.dumps(value), flush=True)


def complain(error: SopguardError) -> None:
    console(stderr=True).print(Text.assemble(("error: ", STYLES["error"]), plain(str(error))))


def report_bad_item(error: InputError, *, as_json: bool) -> None:
    """With `--json` a bad item keeps its line, so that the output stays in step with the input."""
    if as_json:
        print_json({"error": error.cause, "source": error.source})
    complain(error)
