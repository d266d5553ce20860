"""What a tool returned or raised, as the result that the model gets."""

import logging
import re
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from typing import Any

from sopguard_pipeline.agent.calling import Overdue
from sopguard_pipeline.agent.controls.step import ControlError
from sopguard_pipeline.agent.tools.results import ToolResult, is_error
from sopguard_pipeline.agent.tools.tool import ToolFailed
from sopguard_pipeline.agent.values import as_text, json_object
from sopguard_pipeline.models.exchange import ToolCall

logger = logging.getLogger("sopguard.agent")

_FAILURE_FLAGS = {"success": "false", "ok": "false", "isError": "true", "is_error": "true", "status": "error"}
_LAST_NUMBER = re.compile(r"\d[\d.,:/ -]{0,40}\Z")


def returned(call: ToolCall, output: object, max_chars: int) -> ToolResult:
    content = _content(output)
    if not _reports_failure(content):
        return ToolResult.of(call, "ok", _cut(content, max_chars))
    if len(content) > max_chars:
        return ToolResult.failure(call, "error", _cut(content, max_chars))
    return ToolResult.of(call, "error", content)


def raised(call: ToolCall, error: Exception) -> ToolResult:
    if isinstance(error, ControlError):
        return ToolResult.failure(call, "refused", str(error))
    if isinstance(error, ToolFailed):
        withdrawn = f" {call.name} is no longer available." if error.disable else ""
        return ToolResult.failure(call, "error", f"{error}{withdrawn}")
    if isinstance(error, Overdue):
        logger.warning("the tool %s timed out", call.name)
        return ToolResult.failure(call, "error", f"The tool timed out: {error}. It may still take effect.")
    logger.warning("the tool %s raised an exception", call.name, exc_info=error)
    return ToolResult.failure(call, "error", f"The tool raised {type(error).__name__}.")


def succeeded(ended: Future[Any]) -> bool:
    try:
        return ended.exception() is None and not _reports_failure(_content(ended.result()))
    except Exception:  # it was cancelled, or returned what is no result
        return False


def _content(output: object) -> str:
    """Raises for what is no result, since its text would otherwise count as a success and be trusted."""
    if isinstance(output, Exception):
        raise output
    if isinstance(output, Iterator | AsyncIterator):
        raise ToolFailed("It returned an iterator, and a tool must return a whole value, such as a list.")
    return as_text(output)


def _reports_failure(content: str) -> bool:
    """Many tools return their failure instead of raising it."""
    fields = json_object(content) or {}
    return is_error(content) or any(str(fields.get(key)).lower() == value for key, value in _FAILURE_FLAGS.items())


def _cut(content: str, max_chars: int) -> str:
    """A number at the cut goes whole: what is left of "$4,700" would be evidence for "$4"."""
    if len(content) <= max_chars:
        return content
    return f"{_LAST_NUMBER.sub('', content[:max_chars])}\n[the rest is cut off]"
