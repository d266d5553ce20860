"""JSON responses, and results kept ready to send."""

import hashlib
import json
from dataclasses import dataclass, replace

from starlette.responses import JSONResponse, Response

from sopguard.configs.recent import Recent
from sopguard_validators.contract.result import Result, Usage

_MOST_RESULTS, _MOST_BYTES = 100_000, 32_000_000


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
        self._encoded = Recent[tuple[str, str], _Encoded](_MOST_RESULTS, _MOST_BYTES)

    def respond(self, result: Result, if_none_match: str | None = None) -> Response:
        encoded = self._encode(result)
        headers = {"etag": f"W/{encoded.tag}", "cache-control": "private, no-cache"}
        if if_none_match and (if_none_match == "*" or encoded.tag in if_none_match):
            return Response(status_code=304, headers=headers)
        return Response(encoded.body, headers=headers, media_type="application/json")

    def _encode(self, result: Result) -> _Encoded:
        key = result.tenant_id, result.chatbot_id
        encoded = self._encoded.get(key)
        if encoded is None or encoded.result is not result:
            encoded = _Encoded(result, result.to_json().encode(), _tag(result))
            self._encoded.put(key, encoded, len(encoded.body))
        return encoded


def _tag(result: Result) -> str:
    """Replicas agree on everything but who paid for the model, so the tag leaves `usage` out, and is weak."""
    return f'"{hashlib.sha256(replace(result, usage=Usage()).to_json().encode()).hexdigest()[:32]}"'
