"""The ways in which a model call fails.

ProviderError
├── OutageError          may pass: rate limit, server error, no connection, deadline
├── RejectedError        will not pass by itself: bad key, no quota, bad request
│   └── PromptTooLongError   the prompt does not fit, or the server cut it
├── EmptyReplyError      every reply was empty
├── RefusalError         the model or a content filter declined
├── TruncatedError       the token limit cut a structured reply
└── UnusableReplyError   a structured reply is not the object that was asked for

No message holds a reply's text, so each is safe to log.
"""

from typing import Literal, TypeAlias

from sopguard_validators.contract.errors import ProviderError

Cause: TypeAlias = Literal["invalid_json", "duplicate_key", "trailing_text", "unknown_field", "schema_mismatch"]


class OutageError(ProviderError):
    """The provider is down, busy or too slow. `retry_after` is the wait that it asked for, in seconds."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RejectedError(ProviderError):
    """The provider turned the request down, and would again. `status` is the HTTP status.

    `complaint` is the provider's whole reason, where the form of the request may be the cause.
    """

    def __init__(self, message: str, *, status: int | None = None, complaint: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.complaint = complaint


class PromptTooLongError(RejectedError):
    """The prompt does not fit the model's context window. No reply to a part of it is used."""


class EmptyReplyError(ProviderError):
    """A model gave only empty replies. `cost_usd` is what the streak cost, if that is known."""

    def __init__(self, model: str, attempts: int, cost_usd: float | None) -> None:
        cost = "an unknown cost" if cost_usd is None else f"a cost of ${cost_usd:.4f}"
        super().__init__(f"{model} gave {attempts} empty replies in a row, at {cost}")
        self.model = model
        self.attempts = attempts
        self.cost_usd = cost_usd


class RefusalError(ProviderError):
    """The model declined, or a content filter stopped it. No other model is tried."""

    def __init__(self, model: str) -> None:
        super().__init__(f"{model} refused to answer, or a content filter stopped it")
        self.model = model


class TruncatedError(ProviderError):
    """The token limit cut the reply. What is left may parse, but it is not the whole answer."""

    def __init__(self, model: str, text: str) -> None:
        super().__init__(f"the reply of {model} was cut off by the token limit")
        self.model = model
        self.text = text


class UnusableReplyError(ProviderError):
    """The reply is not the object that was asked for. `text` is the reply; `detail` may quote from it."""

    def __init__(self, model: str, text: str, cause: Cause, detail: str) -> None:
        super().__init__(f"the reply of {model} is unusable: {cause.replace('_', ' ').replace('json', 'JSON')}")
        self.model = model
        self.text = text
        self.cause = cause
        self.detail = detail
