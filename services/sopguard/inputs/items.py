"""Read PATHs as a stream of objects, in input order. A bad item is yielded as an error, and loses no other."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from sopguard.inputs.decoding import STDIN, check_encoding, open_text
from sopguard.inputs.formats import DATA_SUFFIXES, TEXT_SUFFIXES, Prose, read_values
from sopguard.inputs.parsed import Parsed
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

SETTINGS_FILE = "sopguard.yaml"
SKILL_FILE = "skill.md"


@dataclass(frozen=True, slots=True)
class Item:
    """One object of the input."""

    value: JsonObject
    source: str
    """FILE, or FILE:LINE where a file holds several."""
    stem: str
    number: int = 1
    """Its place in its file, from 1. Bad items count, so that mending one renames no other."""
    is_text: bool = False
    """The file is an SOP, and `value` is a config made of it."""

    @property
    def default_id(self) -> str:
        return self.stem if self.number == 1 else f"{self.stem}-{self.number}"

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.source)


def read_items(paths: Paths, *, encoding: str | None = None, sops: bool = False) -> Iterator[Item | InputError]:
    """The objects in files, folders and standard input (`-`). With `sops`, text files are read too."""
    check_encoding(encoding)
    suffixes = DATA_SUFFIXES + TEXT_SUFFIXES if sops else DATA_SUFFIXES
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        is_folder = path != STDIN and os.path.isdir(path)  # noqa: PTH112 (Path takes "" for ".", and can raise)
        files = list(_files(Path(path), suffixes)) if is_folder else [path]
        if not files:
            yield InputError(f"the folder holds no file that ends in {', '.join(suffixes)}", path)
        for file in files:
            try:
                yield from _read_file(file, encoding, sops=sops)
            except InputError as error:
                yield error


def _files(folder: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """In name order, without what people keep beside their configs: hidden files, a README, settings and skills."""
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield str(folder)  # opening it reports why
        return
    if any(entry.name.lower() == SKILL_FILE for entry in entries):
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name == SETTINGS_FILE or entry.stem.lower() == "readme":
            continue
        if entry.is_dir():
            yield from () if entry.is_symlink() else _files(entry, suffixes)
        elif entry.suffix.lower() in suffixes:
            yield str(entry)


def _read_file(path: str, encoding: str | None, *, sops: bool) -> Iterator[Item | InputError]:
    stem = "stdin" if path == STDIN else Path(path).stem
    with open_text(path, encoding) as file:
        number = 0
        for number, parsed in enumerate(read_values(file, Path(path).suffix.lower(), prose=sops), 1):
            yield _item(parsed, file.name, stem, number) if isinstance(parsed, Parsed) else parsed
        if not number:
            raise InputError("the file is empty: it holds no item", file.name)


def _item(parsed: Parsed, name: str, stem: str, number: int) -> Item | InputError:
    source = name if parsed.line is None else f"{name}:{parsed.line}"
    if isinstance(parsed.value, dict):
        return Item(parsed.value, source, stem, number)
    if not isinstance(parsed.value, Prose):
        return InputError("an item must be an object, with keys and values", source)
    if not parsed.value.strip():
        return InputError("the file is empty", source)
    return Item({"basic_settings": {"instruction": str(parsed.value)}, "skills": []}, source, stem, is_text=True)
