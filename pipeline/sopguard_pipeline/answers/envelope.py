"""The envelope around an agent's final answer, and the repairs that cannot change what it says."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sopguard_pipeline.models.wrapping import without_fence, without_thinking
from sopguard_validators.contract.errors import RunError
from sopguard_validators.contract.shape import JsonObject, Shape
from sopguard_validators.text import strict_json

NO_EVIDENCE = "none"

_KEY = re.compile(r"""(?:["'“”]|(?<![\w ])|(?<=[{,] )|(?<=  ))(response|evidence)["'“”]?\s*[:：]\s*""", re.IGNORECASE)
_ANY_KEY = re.compile(r"""["'“”]\w+["'“”]\s*:""")
_LOOKS_STRUCTURED = re.compile(r"""\A(?:\{(?!\{)|\[\s*[{"\[\]]|```|<)|["'“”]\w+["'“”]\s*:""")
_RESPONSE = r"""["']response["']\s*:\s*"""
_EVIDENCE = r"""["']evidence["']\s*:\s*["'](?P<evidence>\w*)["']"""
_ANY_TEXT = r"""(?P<response>".*"|'.*')"""
_ONE_STRING = r"""(?P<response>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_BROKEN_LABEL = r'(?:"\w*+"?\s*+:?\s*+"?\w*+)?'
_LOOSE_FORMS = tuple(
    re.compile(form, re.DOTALL)
    for form in (
        # Between the two keys, or before the closing brace, a stray quotation mark can only be part of the text.
        rf"\{{\s*{_RESPONSE}{_ANY_TEXT}\s*+,?\s*+{_EVIDENCE}[\s,}}]*",
        rf"\{{\s*{_EVIDENCE}\s*+,?\s*+{_RESPONSE}{_ANY_TEXT}[\s,]*+\}}",
        # Without the label, the end of the string needs a witness: a comma, a brace or a full stop.
        rf"\{{\s*{_RESPONSE}{_ONE_STRING}(?:\s*+,\s*+{_BROKEN_LABEL}\s*+\}}?|\s*+\}}|(?<=[.!?。！？].))",
    )
)
_ESCAPE_OR_QUOTE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt\'])|["\\]')


class Envelope(Shape):
    """An agent's final answer."""

    response: str
    evidence: str = NO_EVIDENCE
    """The kind of source that the model says it used. For reports only: no check reads it."""


class EnvelopeError(RunError):
    """No envelope can be had safely. After a retry, `added` and `lost` are the claims that it changed."""

    def __init__(self, message: str, *, added: Sequence[str] = (), lost: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.added = tuple(added)
        self.lost = tuple(lost)


def read_envelope(text: str) -> Envelope:
    """The envelope in a model's reply, repaired if only its syntax is wrong. Raises EnvelopeError otherwise.

    Plain prose is taken as the response. A response that breaks off, or that is given twice, is not repaired.
    """
    bare = without_fence(without_thinking(text))
    for fields in _readings(bare):
        response, evidence = fields.get("response"), fields.get("evidence")
        if isinstance(response, str) and response.strip():
            return Envelope(response=response, evidence=_label(evidence))
    raise EnvelopeError('the reply is not one JSON object with a "response" text')


def attempted_response(text: str) -> str:
    """The best guess at what a malformed envelope was going to say. For comparing claims, never for sending."""
    bare = without_fence(without_thinking(text))
    pieces = _KEY.split(bare)
    values = [value for key, value in zip(pieces[1::2], pieces[2::2], strict=True) if key.lower() == "response"]
    parts = (part for value in values or pieces[:1] for part in _ANY_KEY.split(value))
    return "\n".join(_unescape(part.strip("\"'“”{}[], \t\r\n")) for part in parts).strip()


def _readings(text: str) -> Iterator[JsonObject]:
    if not _LOOKS_STRUCTURED.search(text) and not _KEY.search(text):
        yield {"response": text}
    if sum(key.lower() == "response" for key in _KEY.findall(text)) > 1:
        # Either a second response, or one that quotes the key. Only well-formed JSON can tell which.
        yield from _as_json(text)
        return
    inner = text[max(text.find("{"), 0) :]
    yield from _as_json(inner[: inner.rfind("}") + 1])
    for form in _LOOSE_FORMS:
        if (found := form.fullmatch(inner)) and not _ANY_KEY.search(found["response"]):
            yield {**found.groupdict(), "response": _unescape(found["response"][1:-1])}


def _as_json(text: str) -> Iterator[JsonObject]:
    with suppress(strict_json.JsonError):
        if isinstance(value := strict_json.loads(text), dict):
            yield value


def _unescape(body: str) -> str:
    """The inside of a JSON string, taking stray quotation marks, backslashes and line breaks as themselves."""
    stray = {'"': '\\"', "\\": "\\\\", "\\'": "'"}
    escaped = _ESCAPE_OR_QUOTE.sub(lambda found: stray.get(found[0], found[0]), body)
    return str(json.loads(f'"{escaped}"', strict=False))


def _label(evidence: object) -> str:
    labels = evidence if isinstance(evidence, list) else [evidence]
    return ", ".join(label for label in labels if isinstance(label, str) and label) or NO_EVIDENCE
