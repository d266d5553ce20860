"""What one provider refuses or insists on, as its settings and its own complaints tell."""

import re
from dataclasses import dataclass, replace

from sopguard_pipeline.models.errors import RejectedError
from sopguard_pipeline.models.exchange import Message, Request
from sopguard_pipeline.models.wire import ABOUT_FORMAT, STANDARD_FIELDS

_ABOUT_ANOTHER_PARAMETER = re.compile(r"\bparam(eter)?\b|passed back", re.IGNORECASE)
_WANTS_REASONING = re.compile(r"missing\W+reasoning_content|reasoning_content.* passed back", re.IGNORECASE)
_UNKNOWN_FIELD = re.compile(r"unsupported|not permitted|unknown|unrecognized", re.IGNORECASE)
_FORMATS = frozenset({"json_schema", "json_object"})


@dataclass(slots=True)
class Dialect:
    """Fits requests to one model. A call works on a copy, which is kept only if a request then succeeds."""

    refused: frozenset[str] = frozenset()
    """Response formats, `max_tokens`, and fields that a provider added to an earlier reply."""
    proven: frozenset[str] = frozenset()
    """Response formats that have worked. A later rejection of one is about that request alone."""
    wants_reasoning: bool = False
    guessed: bool = False
    """This call has already blamed the format for a rejection that named no cause."""

    def fit(self, request: Request) -> Request:
        if _format_of(request) == "json_schema" and "json_schema" in self.refused:
            request = replace(request, response_format={"type": "json_object"})
        if _format_of(request) in self.refused:
            request = replace(request, response_format=None)
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        return replace(request, messages=tuple(map(self._fit_message, request.messages)), limit_parameter=limit)

    def adapt(self, sent: Request, rejection: RejectedError) -> bool:
        """Give up what the rejection names. False if no other form of the request could help."""
        complaint, response_format = rejection.complaint, _format_of(sent)
        if not complaint:
            return False
        if sent.max_output_tokens and "max_tokens" not in self.refused and "max_completion_tokens" in complaint:
            self.refused |= {"max_tokens"}
        elif _WANTS_REASONING.search(complaint) and not self.wants_reasoning:
            self.wants_reasoning = True
        elif _UNKNOWN_FIELD.search(complaint) and (named := _added_fields(sent) & set(re.findall(r"\w+", complaint))):
            self.refused |= named
        elif response_format and ABOUT_FORMAT.search(complaint):
            self.refused |= {response_format}
        elif response_format and rejection.status in (400, 422) and not self.guessed:
            if _ABOUT_ANOTHER_PARAMETER.search(complaint):
                return False
            self.refused |= {response_format}
            self.guessed = True
        else:
            return False
        return self.fit(sent) != sent

    def keep(self, tried: "Dialect", answered: Request) -> None:
        """Learn from the copy whose request was answered."""
        self.proven |= _FORMATS & {_format_of(answered)}
        self.refused |= tried.refused - self.proven
        self.wants_reasoning |= tried.wants_reasoning

    def _fit_message(self, message: Message) -> Message:
        if message.get("role") != "assistant":
            return message
        # A turn that another model or the host wrote has no reasoning, and an empty one is accepted in its place.
        fitted = ({"reasoning_content": ""} if self.wants_reasoning else {}) | self._without_refused(message)
        if calls := message.get("tool_calls"):
            fitted["tool_calls"] = list(map(self._without_refused, calls))
        return fitted

    def _without_refused(self, fields: Message) -> dict[str, object]:
        return {name: value for name, value in fields.items() if name not in self.refused}


def _format_of(request: Request) -> str:
    return str((request.response_format or {}).get("type", ""))


def _added_fields(request: Request) -> set[str]:
    replies = [message for message in request.messages if message.get("role") == "assistant"]
    calls = [call for message in replies for call in message.get("tool_calls") or ()]
    return {name for fields in (*replies, *calls) for name in fields} - STANDARD_FIELDS
