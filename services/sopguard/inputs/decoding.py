"""Bytes to text. A file is Unicode, or in the encoding that the user names. Line endings are kept."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from sopguard_validators.contract.errors import InputError

STDIN = "-"

_NOT_TEXT = "this is not {} text; if it is text, name its encoding with --encoding, such as gbk, cp1252 or utf-16-le"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True, slots=True)
class TextFile:
    """An open file. Bytes that are not UTF-8 stay escaped until `decode`, so that they spoil one item and no other."""

    name: str
    stream: TextIO
    encoding: str

    def read(self, limit: int, start: str = "") -> str:
        """`start` and all the rest, decoded."""
        text = start + self.stream.read(max(0, limit + 1 - len(start)))
        if len(text) > limit:
            raise InputError(f"the file is over the limit of {limit:,} characters", self.name)
        return self.decode(text)

    def decode(self, text: str) -> str:
        data = text.encode(errors="surrogateescape")
        try:
            if data.decode(errors="replace") != text:
                text = data.decode(self.encoding)
        except UnicodeDecodeError as error:
            line = 1 + data.count(b"\n", 0, error.start)
            raise InputError(_NOT_TEXT.format(self.encoding), f"{self.name}:{line}") from None
        if control := _CONTROL.search(text):
            line = 1 + text.count("\n", 0, control.start())
            cause = f"the control character U+{ord(control[0]):04X} is here, so {_NOT_TEXT.format(self.encoding)}"
            raise InputError(cause, f"{self.name}:{line}")
        return text


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is not a text encoding; try gbk, big5 or cp1252") from None


@contextmanager
def open_text(path: str, encoding: str | None = None) -> Iterator[TextFile]:
    """Open a file, or standard input. Whatever goes wrong while it is read is an InputError that names it."""
    name, named = "<stdin>" if path == STDIN else path, encoding or "UTF-8"
    try:
        with ExitStack() as stack:
            binary = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            if not isinstance(binary, io.BufferedReader):
                binary = io.BufferedReader(io.BytesIO(binary.read()))
            codec: str = json.detect_encoding(binary.peek()[:4])
            if codec == "utf-8" and "\n".encode(named) != b"\n":  # its lines cannot be found before it is decoded
                codec = named
            stream = io.TextIOWrapper(binary, codec, "surrogateescape" if "utf-8" in codec else "strict", newline="")
            stack.callback(stream.detach)  # standard input is not ours to close
            yield TextFile(name, stream, named)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", name) from None
    except UnicodeError:
        raise InputError(_NOT_TEXT.format(codec), name) from None
