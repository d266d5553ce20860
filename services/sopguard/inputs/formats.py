"""Which reader a file needs. The extension decides where it can, and the content where it cannot."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from sopguard.inputs.decoding import TextFile
from sopguard.inputs.json_values import is_json_object, json_document, json_lines, read_lines
from sopguard.inputs.limits import MAX_ITEM_CHARS, MAX_JSON_FILE_CHARS
from sopguard.inputs.parsed import Parsed
from sopguard.inputs.yaml_values import yaml_values
from sopguard_validators.contract.errors import InputError

LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
DATA_SUFFIXES = (".json", *LINES_SUFFIXES, *YAML_SUFFIXES)
TEXT_SUFFIXES = (".md", ".markdown", ".txt")
_OTHER_FORMATS = (".csv", ".tsv", ".xls", ".xlsx", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".toml", ".gz", ".zip")

_JSON_START = re.compile(r'\s*(?:\[\s*)?(?:\{\s*(?:["}]|\Z)|\]|\Z)')
_JSON_CONFIG = re.compile(
    r'\s*(?:(?:```|//)[^\n]*\s*)?(?:\[\s*)?\{\s*(?=").*"(?:basic_settings|pre_prompt)"\s*:', re.DOTALL
)
_OWN_YAML_CONFIG = re.compile(r"^basic_settings:\s*^ ", re.MULTILINE)
_JSON_CONFIG_LINE = re.compile(r'^\{.*"basic_settings"\s*:', re.MULTILINE)
_YAML_CONFIG = re.compile(
    r"^(?:- | {2})?basic_settings:|^kind: app\b|^instructions: *[|>\"']|^ +(?:messages|systemPrompt):", re.MULTILINE
)
_YAML_START = re.compile(r"\s*(?:#|---|(?:- )?\w+:\s)")


class Prose(str):
    """The whole of a file that is text, not data."""


def read_values(file: TextFile, suffix: str, *, prose: bool) -> Iterator[Parsed | InputError]:
    """With `prose`, a file that holds no data is one `Prose` value."""
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{suffix} files are not read; save it as JSON, YAML, Markdown or plain text", file.name)
    if suffix in YAML_SUFFIXES:
        return _yaml(file.read(MAX_ITEM_CHARS), file.name)
    if prose and suffix in TEXT_SUFFIXES:
        return _text(file.read(MAX_ITEM_CHARS), file.name)
    return _by_first_lines(file, suffix, prose=prose)


def _by_first_lines(file: TextFile, suffix: str, *, prose: bool) -> Iterator[Parsed | InputError]:
    """JSON Lines is told from its start, since it may be too long to hold. `mongoexport` calls it `.json`."""
    head = _through_next_line(file)
    if suffix in LINES_SUFFIXES:
        streamed = head[-1].strip() not in ("{", "[")
    elif suffix != ".json" and is_json_object(head[-1]):
        streamed = True
    else:
        first = head[-1]
        head += _through_next_line(file)
        streamed = _are_records(first, head[-1])
    if streamed:
        return json_lines(file, chain(filter(None, head), read_lines(file)))
    start = "".join(head)
    if suffix in DATA_SUFFIXES or _JSON_START.match(start):
        return json_document(file.read(MAX_JSON_FILE_CHARS, start), file.name)
    if not prose and not _YAML_START.match(start):
        return json_lines(file, chain(filter(None, head), read_lines(file)))
    text = file.read(MAX_ITEM_CHARS, start)
    if _JSON_CONFIG_LINE.search(text):
        return json_lines(file, text.split("\n"))
    if not prose or (_YAML_START.match(text) and _YAML_CONFIG.search(text)):
        return _yaml(text, file.name)
    return _text(text, file.name)


def _text(text: str, name: str) -> Iterator[Parsed | InputError]:
    """An SOP, unless it is plainly a config under the wrong extension, which must not be served as a prompt."""
    if text.startswith(("%PDF-", "{\\rtf")):
        raise InputError("this is a PDF or RTF document; save it as plain text", name)
    if _JSON_CONFIG.match(text):
        return json_document(text, name)
    if re.match(r"\s*\w+:", text) and _OWN_YAML_CONFIG.search(text):
        return _yaml(text, name)
    return iter([Parsed(Prose(text))])


def _are_records(first: str, second: str) -> bool:
    """Two lines of JSON Lines, of which one may be broken."""
    if is_json_object(first):
        return bool(second)
    return first.startswith('{"') and not first.rstrip().endswith(("[", ",")) and is_json_object(second)


def _through_next_line(file: TextFile) -> list[str]:
    """Any blank lines, and the line after them, which is empty at the end of the file."""
    lines = [file.stream.readline(MAX_JSON_FILE_CHARS + 1)]
    while lines[-1].isspace():
        lines.append(file.stream.readline(MAX_JSON_FILE_CHARS + 1))
    if len(lines[-1]) > MAX_JSON_FILE_CHARS:
        raise InputError(f"a line is over the limit of {MAX_JSON_FILE_CHARS:,} characters", file.name)
    return lines


def _yaml(text: str, name: str) -> Iterator[Parsed | InputError]:
    values = yaml_values(text, name)
    head = list(islice(values, 2))
    if len(head) == 1 and isinstance(head[0], Parsed):
        head = [replace(head[0], line=None)]
    return chain(head, values)
