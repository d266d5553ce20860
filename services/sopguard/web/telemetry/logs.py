"""The server's log: one JSON object a line, or a plain line for a person at a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from sopguard_validators.contract.shape import JsonObject

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime", "color_message"}
_QUOTE_PROMPTS = ("instructor", "openai")
"""Libraries whose log lines can hold prompts and replies."""


def configure_logging(level: str) -> None:
    """Take over this process's logging. Only `sopguard serve` does; a host that mounts the app keeps its own."""
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainLines() if sys.stderr.isatty() else JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("sopguard", "sopguard_pipeline"):
        logging.getLogger(package).setLevel(level.upper())
    for library in _QUOTE_PROMPTS:
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        head = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        return json.dumps(head | _fields(record), default=str)


class _PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in record.getMessage())
        fields = (f"{name}={json.dumps(value, default=str)}" for name, value in _fields(record).items())
        return " ".join((self.formatTime(record, "%H:%M:%S"), f"{record.levelname.lower():7}", message, *fields))


def _fields(record: logging.LogRecord) -> JsonObject:
    fields = {name: value for name, value in vars(record).items() if name not in _STANDARD and value is not None}
    if record.exc_info and record.exc_info[1]:
        fields |= place_of(record.exc_info[1])
    return fields


def place_of(error: BaseException) -> JsonObject:
    """An error's type and stack, without its text, which may quote an SOP."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"error": type(error).__name__, "stack": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}
