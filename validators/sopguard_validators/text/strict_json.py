"""JSON as its standard has it. Python's parser also takes duplicate keys, NaN and numbers that overflow."""

import json
import math
import re
from typing import Any, NoReturn

from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import quote

MAX_DEPTH = 64

_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)


class JsonError(InputError):
    """Text that is not one JSON value. `line` counts from 1 within that text."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class DuplicateKeyError(JsonError):
    """An object names one key twice, so one of the values would be lost."""


class TrailingTextError(JsonError):
    """Something follows a complete value."""


def loads(text: str, max_depth: int = MAX_DEPTH) -> Any:
    """Parse exactly one JSON value, or raise a JsonError that names the place."""
    if text.count("[") + text.count("{") > max_depth:
        _limit_depth(text, max_depth)
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_constant=_refuse_constant, parse_float=_finite)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise TrailingTextError(f"text follows the JSON value: {quote(text[error.pos :])}", error.lineno) from None
        raise JsonError(f"invalid JSON at column {error.colno}: {error.msg}", error.lineno) from None
    except DuplicateKeyError as error:
        raise DuplicateKeyError(error.cause, _line_of_duplicate(text)) from None
    except JsonError:
        raise
    except ValueError:
        raise JsonError("a whole number has too many digits") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise DuplicateKeyError(f"the key {json.dumps(key)} appears twice in one object")
        fields[key] = value
    return fields


def _refuse_constant(name: str) -> NoReturn:
    raise JsonError(f"{name} is not a JSON value")


def _finite(digits: str) -> float:
    if math.isinf(number := float(digits)):
        raise JsonError(f"the number {quote(digits, 30)} is too large")
    return number


def _limit_depth(text: str, max_depth: int) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > max_depth:
            raise JsonError(f"nested more than {max_depth} levels deep", text.count("\n", 0, token.start()) + 1)


def _line_of_duplicate(text: str) -> int:
    """The parser gives its hook no position, so walk the text to the first object that closes with a repeated key."""
    colon = re.compile(r"\s*:")
    open_values: list[tuple[set[str], list[int]]] = []
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in "[{":
            open_values.append((set(), []))
        elif token[0] in "]}":
            if repeats := open_values.pop()[1]:
                return text.count("\n", 0, repeats[0]) + 1
        elif colon.match(text, token.end()):
            keys, repeats = open_values[-1]
            if (key := json.loads(token[0])) in keys:
                repeats.append(token.start())
            keys.add(key)
    return 1
