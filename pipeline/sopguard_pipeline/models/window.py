"""Noticing that a server cut a prompt to its context window without an error, as Ollama does."""

import json
import re
from dataclasses import replace

from sopguard_pipeline.models.exchange import Request

_SMALLEST_WINDOW = 2000
_WINDOW_SIZES = frozenset(2**power + kept for power in range(10, 21) for kept in range(-1, 6))
"""A cut prompt fills the window, or half of it plus a few leading tokens. Windows are nearly always powers of two."""
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7a3]{1,2}|[^\W\d_\u3040-\u9fff\uac00-\ud7a3]+|\d{1,3}")
_PADDING = "\n" + " ." * 32


def was_cut(request: Request, counted: int) -> bool | None:
    """Whether the server's count of prompt tokens shows a cut. None if only a `padded` request can tell."""
    fills_window = counted in _WINDOW_SIZES
    if not fills_window and counted < _SMALLEST_WINDOW:
        return False
    text = "\n".join(message["content"] for message in request.messages if isinstance(message.get("content"), str))
    too_few = len(text) > counted and counted < len(_AT_LEAST_A_TOKEN.findall(text))
    if fills_window and too_few:
        return True
    could_fill = len(json.dumps([text, [tool.parameters for tool in request.tools]])) > counted
    return None if too_few or (fills_window and could_fill) else False


def padded(request: Request) -> Request:
    """The request with a few more tokens. A server that counts the same for it has cut both."""
    *earlier, last = request.messages
    content = last.get("content") or ""
    longer = content + _PADDING if isinstance(content, str) else [*content, {"type": "text", "text": _PADDING}]
    return replace(request, messages=(*earlier, {**last, "content": longer}))
