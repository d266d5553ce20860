"""JSON responses, and results kept ready to send."""

import hashlib
import json
from collections import OrderedDict
from dataclasses import dataclass, replace

from starlette.responses import JSONResponse, Response

from sopguard_validators.result import Result, Usage

_BUDGET_BYTES = 32 * 1024 * 1024


class AsciiJson(JSONResponse):
    """JSON in ASCII, which carries any string that a customer can send, half a surrogate pair included."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


@dataclass(frozen=True, slots=True)
class _Encoded:
    result: Result
    body: bytes
    tag: str


class ResultResponses:
    """Encodes a result once. The service hands out one instance until the result changes, so identity is the test."""

    def __init__(self) -> None:
        self._encoded: OrderedDict[tuple[str, str], _Encoded] = OrderedDict()
        self._size = 0

    def respond(self, result: Result, if_none_match: str | None = None) -> Response:
        encoded = self._encode(result)
        headers = {"etag": f"W/{encoded.tag}", "cache-control": "private, no-cache"}
        if if_none_match and (if_none_match == "*" or encoded.tag in if_none_match):
            return Response(status_code=304, headers=headers)
        return Response(encoded.body, headers=headers, media_type="application/json")

    def _encode(self, result: Result) -> _Encoded:
        key = result.tenant_id, result.chatbot_id
        if (known := self._encoded.get(key)) is not None:
            if known.result is result:
                self._encoded.move_to_end(key)
                return known
            self._size -= len(self._encoded.pop(key).body)
        self._encoded[key] = encoded = _Encoded(result, result.to_json().encode(), _tag(result))
        self._size += len(encoded.body)
        while self._size > _BUDGET_BYTES:
            self._size -= len(self._encoded.popitem(last=False)[1].body)
        return encoded


def _tag(result: Result) -> str:
    """Replicas agree on everything but who paid for the model, so the tag leaves `usage` out, and is weak."""
    return f'"{hashlib.sha256(replace(result, usage=Usage()).to_json().encode()).hexdigest()[:32]}"'
