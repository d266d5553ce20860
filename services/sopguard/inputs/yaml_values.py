"""YAML read as JSON values, with no scalar turned into something that its author did not write.

PyYAML's own loader makes False of `no`, 1.1 of `1.10`, 750 of `12:30` and a date object of a date. It also keeps the
last of two equal keys, and follows aliases without bound. So values are built here, from its parser's events.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml
from yaml.reader import ReaderError

from sopguard.inputs.limits import MAX_ALIASED_CHARS
from sopguard.inputs.parsed import KeyPath, Parsed
from sopguard.inputs.slips import yaml_slip
from sopguard_validators.contract.errors import InputError
from sopguard_validators.text.strict_json import MAX_DEPTH

_PARSER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.(?:0|[0-9]*[1-9])(?:[eE][-+][0-9]{1,3})?")
_HASH_WORD = re.compile(r"[ \t]+(#\w+)")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_JSON_TAGS = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool", "null", "map", "seq"))
_VALUE_COST = 8
"""The characters that any value counts as, so that aliases of empty lists are bounded too."""


def yaml_values(text: str, name: str) -> Iterator[Parsed | InputError]:
    """Each document, or each entry of a document that is a list."""
    try:
        yield from _Builder(text, name).items()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        yield InputError(f"invalid YAML: {error.problem}{yaml_slip(text, line)}", f"{name}:{line}")
    except ReaderError as error:
        line = 1 + text.count("\n", 0, text.find(chr(error.character)))
        yield InputError(f"invalid YAML: it allows U+{error.character:04X} only as an escape", f"{name}:{line}")
    except InputError as error:
        yield error


def _plain_scalar(text: str) -> object:
    """A number only where the number prints as it was written."""
    if text in _WORDS:
        return _WORDS[text]
    if _WHOLE.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and Decimal(repr(float(text))) == Decimal(text):
        return float(text)
    return text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=_PARSER)
        self._text = text
        self._name = name
        self._anchors: dict[str, tuple[object, int, int]] = {}
        """Each anchor's value, size and height."""
        self._size = 0
        self._aliased = 0
        self._deepest = 0
        self._key_lines: dict[KeyPath, int] = {}
        self._faults: list[InputError] = []

    def items(self) -> Iterator[Parsed | InputError]:
        more = self._next_document()
        while more:
            root = next(self._events)
            is_list = isinstance(root, yaml.SequenceStartEvent)
            for entry in self._children() if is_list else [root]:
                self._key_lines, self._faults = {}, []
                value = self._value(entry, ())
                if not is_list:
                    # A slip in the indentation can end a document early, and only what follows shows that.
                    more = self._next_document()
                if self._faults:
                    yield self._faults[0]
                elif value is not None:
                    yield Parsed(value, _line(entry), self._key_lines)
            if is_list:
                more = self._next_document()

    def _next_document(self) -> bool:
        return any(isinstance(event, yaml.DocumentStartEvent) for event in self._events)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _value(self, event: Any, path: KeyPath) -> object:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        size_before, deepest_before = self._size, self._deepest
        self._deepest = 0
        self._reach(len(path), event)
        self._size += _VALUE_COST
        if event.tag not in (None, *_TEXT_TAGS, *_JSON_TAGS):
            self._faults.append(self._error(f"the tag {event.tag} has no meaning in JSON", event))
        value: object
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            is_plain = event.tag in _JSON_TAGS or (event.tag is None and not event.style)
            value = _plain_scalar(event.value) if is_plain else event.value
            self._refuse_cut_prose(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(child, (*path, index)) for index, child in enumerate(self._children())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - len(path)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _refuse_cut_prose(self, event: Any) -> None:
        """In `Offer plan #1 first`, YAML reads a comment where the author wrote a sentence."""
        is_prose = not event.style and (" " in event.value or not event.value.isascii())
        if is_prose and (cut := _HASH_WORD.match(self._text, event.end_mark.index)):
            cause = f"YAML drops the text from {cut[1]} on; put the value in quotation marks, or a space after the #"
            self._faults.append(InputError(cause, f"{self._name}:{event.end_mark.line + 1}"))

    def _mapping(self, path: KeyPath) -> dict[str, object]:
        fields: dict[str, object] = {}
        written: set[str] = set()
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error("a key must be text; put quotation marks around a value that starts with {", event)
            key = event.value
            self._size += len(key)
            self._key_lines[(*path, key)] = _line(event)
            value = self._value(next(self._events), (*path, key))
            if key in written:
                self._faults.append(self._error(f'the key "{key}" appears twice in one object', event))
            written.add(key)
            if key == "<<" and not event.style:
                self._merge(fields, value, event)
            else:
                fields[key] = value
        return fields

    def _merge(self, fields: dict[str, object], value: object, event: Any) -> None:
        for merged in value if isinstance(value, list) else [value]:
            if isinstance(merged, dict):
                fields.update({key: inherited for key, inherited in merged.items() if key not in fields})
            else:
                self._faults.append(self._error("<< can only merge objects", event))

    def _alias(self, event: Any, path: KeyPath) -> object:
        if event.anchor not in self._anchors:
            self._faults.append(self._error(f"the alias *{event.anchor} names no finished value", event))
            return None
        value, size, height = self._anchors[event.anchor]
        self._reach(len(path) + height, event)
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_CHARS:
            raise self._error(f"aliases expand past the limit of {MAX_ALIASED_CHARS:,} characters", event)
        return value

    def _reach(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise self._error(f"nested more than {MAX_DEPTH} levels deep", event)
        self._deepest = max(self._deepest, depth)

    def _error(self, cause: str, event: Any) -> InputError:
        return InputError(cause, f"{self._name}:{_line(event)}")
