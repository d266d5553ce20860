"""What a caller of the config service can get wrong."""

from collections.abc import Sequence

from sopguard.store.records import ChatbotRecord
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import Finding, quote


class NotFoundError(InputError):
    """There is no such chatbot, version or key."""


class PurgedError(NotFoundError):
    """The chatbot was purged while this call was under way."""

    def __init__(self, chatbot: RawConfig | ChatbotRecord) -> None:
        super().__init__(f"{quote(chatbot.chatbot_id)} has just been purged")


class ConflictError(InputError):
    """Someone else changed the chatbot since the caller looked at it."""


class VersionConflictError(ConflictError):
    """The chatbot's current version is not the one that the caller meant to replace."""


class DecisionError(InputError):
    """A review decision cannot stand. `findings` says why; `needs_reason` is true if a reason would overrule them."""

    def __init__(self, cause: str, findings: Sequence[Finding] = (), *, needs_reason: bool = False) -> None:
        super().__init__(cause + "".join(f"\n  {finding.code}: {finding.message}" for finding in findings))
        self.findings = tuple(findings)
        self.needs_reason = needs_reason


def no_chatbot(tenant_id: str, chatbot_id: str, kind: str = "chatbot") -> NotFoundError:
    return NotFoundError(f"tenant {quote(tenant_id)} has no {kind} {quote(chatbot_id)}")
