"""The values of a JSON file: one, an array of them, or one after another."""

import json
from collections.abc import Iterable, Iterator

from sopguard.inputs.decoding import TextFile
from sopguard.inputs.limits import MAX_ITEM_CHARS
from sopguard.inputs.parsed import Parsed
from sopguard.inputs.slips import json_slip
from sopguard_validators.contract.errors import InputError
from sopguard_validators.text import strict_json

_TOO_LONG = f"this item is over the limit of {MAX_ITEM_CHARS:,} characters"


def is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def read_lines(file: TextFile) -> Iterator[str]:
    """A line past the limit is cut just after it, so that it is never held whole."""
    while line := file.stream.readline(MAX_ITEM_CHARS + 1):
        yield line
        while len(line) > MAX_ITEM_CHARS and not line.endswith(("\n", "\r")):
            line = file.stream.readline(MAX_ITEM_CHARS + 1)


def json_lines(file: TextFile, lines: Iterable[str]) -> Iterator[Parsed | InputError]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ITEM_CHARS:
            yield InputError(_TOO_LONG, f"{file.name}:{number}")
        elif line.strip():
            try:
                # Files that were joined end to end keep each one's byte-order mark.
                text = file.decode(line).removeprefix("\ufeff").rstrip()
                yield Parsed(strict_json.loads(text, exact=True), number)
            except strict_json.JsonError as error:
                yield InputError(error.cause + json_slip(text, error), f"{file.name}:{number}")
            except InputError as error:
                yield InputError(error.cause, f"{file.name}:{number}")


def json_document(text: str, name: str) -> Iterator[Parsed | InputError]:
    """A syntax error anywhere refuses the whole file, since no item around it can be trusted to be whole."""
    try:
        items = strict_json.load_items(text)
    except strict_json.JsonError as error:
        raise InputError(error.cause + json_slip(text, error), f"{name}:{error.line}") from None
    alone = len(items) == 1 and not text.lstrip().startswith("[")
    line, counted = 1, 0
    for value, start, end in items:
        line, counted = line + text.count("\n", counted, start), start
        too_long = end - start > MAX_ITEM_CHARS
        yield InputError(_TOO_LONG, f"{name}:{line}") if too_long else Parsed(value, None if alone else line)
