"""Bytes to text. Line endings are kept, and a legacy encoding is never a guess."""

import codecs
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

_NOT_TEXT = "this is binary data or damaged text; if it is text, name its --encoding, such as utf-16-le"
_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_DOCUMENT = re.compile(r"%PDF-|\{\\rtf")
_DOUBLE_BYTE_ENCODINGS = ["gb18030", "big5", "cp932", "euc_jp", "cp949"]
_IDEOGRAPH_RUN = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]{4}")
_ENOUGH_RUNS = 5


@dataclass(frozen=True, slots=True)
class TextFile:
    """An open file. Bytes that are not UTF-8 stay escaped until `decode`, so that they spoil one item and no other."""

    name: str
    stream: TextIO
    encoding: str | None

    def read(self, limit: int, start: str = "") -> str:
        """`start` and all the rest, decoded."""
        text = start + self.stream.read(max(0, limit + 1 - len(start)))
        if len(text) > limit:
            raise InputError(f"the file is over the limit of {limit:,} characters", self.name)
        return self.decode(text)

    def decode(self, text: str) -> str:
        if _DOCUMENT.match(text):
            raise InputError("this is a PDF or RTF document; save it as plain text", self.name)
        if control := _CONTROL.search(text):
            line = 1 + text.count("\n", 0, control.start())
            raise InputError(
                f"the control character U+{ord(control[0]):04X} is here: {_NOT_TEXT}", f"{self.name}:{line}"
            )
        if text.isascii() or not _UNDECODED.search(text):
            return text
        data = text.encode(errors="surrogateescape")
        try:
            # Text that is mostly UTF-8 is damaged, not legacy: another encoding would garble the rest of it.
            damaged = len(_UNDECODED.findall(text)) * 4 < len(data) - len(text)
            return data.decode(self.encoding or (not damaged and _certain_encoding(data)) or "utf-8")
        except UnicodeDecodeError as error:
            line = 1 + data.count(b"\n", 0, error.start)
            cause = f"this is not {self.encoding or 'UTF-8'}; name the encoding with --encoding, such as gbk or cp1252"
            raise InputError(cause, f"{self.name}:{line}") from None


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is not a text encoding; try gbk, big5 or cp1252") from None


@contextmanager
def open_text(path: str, encoding: str | None = None) -> Iterator[TextFile]:
    """Open a file, or standard input. Whatever goes wrong while it is read is an InputError that names it."""
    name = "<stdin>" if path == STDIN else path
    try:
        with ExitStack() as stack:
            binary = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            if not isinstance(binary, io.BufferedReader):
                binary = io.BufferedReader(io.BytesIO(binary.read()))
            head = binary.peek()
            codec = _unicode_codec(head[:4], encoding)
            if codec == "utf-8" and head.count(0) > 1 and b'{"' not in head:  # JSON Lines loses only the bad line
                raise InputError(_NOT_TEXT, name)
            errors = "surrogateescape" if codec.startswith("utf-8") else "strict"
            stream = io.TextIOWrapper(binary, codec, errors, newline="")
            stack.callback(stream.detach)  # standard input is not ours to close
            yield TextFile(name, stream, encoding)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", name) from None
    except UnicodeError:
        raise InputError(_NOT_TEXT, name) from None


def _unicode_codec(head: bytes, encoding: str | None) -> str:
    detected = json.detect_encoding(head)
    if detected == "utf-8" and encoding and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        return encoding
    return detected


def _certain_encoding(data: bytes) -> str | None:
    """Only a double-byte encoding can be certain: its structure can fail, while any bytes fit a one-byte code page.

    The detector misreads short text, so its word counts only if it finds exactly one clean reading of enough text.
    """
    from charset_normalizer import from_bytes

    readings = from_bytes(data, steps=1, chunk_size=len(data), threshold=0.1, cp_isolation=_DOUBLE_BYTE_ENCODINGS)
    if len(readings) == 1 and len(_IDEOGRAPH_RUN.findall(str(readings[0]))) >= _ENOUGH_RUNS:
        return readings[0].encoding
    return None
