"""The values of a JSON file: one, an array of them, or one after another."""

import json
import re
from collections.abc import Generator, Iterable, Iterator

from sopguard.inputs.decoding import TextFile
from sopguard.inputs.limits import MAX_ITEM_CHARS
from sopguard.inputs.parsed import Parsed
from sopguard.inputs.slips import json_slip
from sopguard_validators.contract.errors import InputError
from sopguard_validators.text import strict_json

_BLANK = re.compile(r"[ \t\r\n\ufeff]*")
_STRING_OR_MARK = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?|[\[\]{},]')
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
                yield _parse(file.decode(line).removeprefix("\ufeff").rstrip(), file.name, number)
            except InputError as error:
                yield InputError(error.cause, f"{file.name}:{number}")


def json_document(text: str, name: str) -> Iterator[Parsed | InputError]:
    """Each item is parsed alone, so that a fault inside one loses no other."""
    spans = list(_item_spans(text))
    alone = len(spans) == 1 and not text.lstrip().startswith("[")
    line, counted = 1, 0
    for start, end in spans:
        line, counted = line + text.count("\n", counted, start), start
        parsed = _parse(text[start:end], name, line)
        yield Parsed(parsed.value) if alone and isinstance(parsed, Parsed) else parsed


def _parse(text: str, name: str, line: int) -> Parsed | InputError:
    if len(text) > MAX_ITEM_CHARS:
        return InputError(_TOO_LONG, f"{name}:{line}")
    if not text:
        return InputError("the array is never closed; the file may be cut short", f"{name}:{line}")
    try:
        return Parsed(strict_json.loads(text), line)
    except strict_json.JsonError as error:
        return InputError(error.cause + json_slip(text, error), f"{name}:{line + error.line - 1}")


def _item_spans(text: str) -> Iterator[tuple[int, int]]:
    """The elements of an array, or objects that follow each other. An empty span marks an array left open."""
    position = _skip_blank(text, 0)
    while position < len(text):
        if text[position] == "[":
            position = yield from _element_spans(text, position + 1)
        else:
            end = _end_of_value(text, position)
            if not text.startswith(("{", "["), _skip_blank(text, end)):
                end = len(text)  # what trails an object is that object's fault
            yield position, end
            position = end
        position = _skip_blank(text, position)


def _element_spans(text: str, position: int) -> Generator[tuple[int, int], None, int]:
    while not text.startswith("]", position := _skip_blank(text, position)):
        end = _end_of_value(text, position)
        if position < end or end == len(text):
            yield position, end
        if end == len(text) and not is_json_object(text[position:end]):
            return end
        position = _skip_blank(text, end)
        position += text.startswith(",", position)
    return position + 1


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_MARK.finditer(text, start):
        mark = token[0]
        if depth == 0 and mark in ",]":
            return token.start()
        depth += (mark in "[{") - (mark in "]}")
        if depth > strict_json.MAX_DEPTH * 16:
            break
        if depth <= 0 and mark in "]}":
            return token.end()
    return len(text)


def _skip_blank(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    return blank.end() if blank else position
