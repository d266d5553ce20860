"""The messages that are sent in place of an answer, in the conversation's language."""

from typing import Literal, TypeAlias

from sopguard_pipeline.agent.conversation import Conversation
from sopguard_pipeline.agent.settings import AnswerPolicy
from sopguard_validators.claims.lexicon import language_among
from sopguard_validators.languages.tables import languages

Occasion: TypeAlias = Literal["fallback", "handoff", "denied"]


def canned_message(occasion: Occasion, policy: AnswerPolicy, conversation: Conversation, instructions: str) -> str:
    """The operator's own wording, or else the table's. A user who has written no word yet gets the SOP's language."""
    own = {"fallback": policy.fallback_message, "handoff": policy.handoff_message, "denied": policy.denied_message}
    said = "\n".join(message["content"] for message in reversed(conversation.messages) if message["role"] == "user")
    language = language_among(said if any(map(str.isalpha, said)) else instructions, instructions)
    return own[occasion] or str((language.claims or languages()[0].claims)["messages"][occasion])


def denials(policy: AnswerPolicy) -> list[str]:
    """Every message that may have answered a user whom a control denied."""
    tables = (language.claims["messages"]["denied"] for language in languages() if language.claims)
    return [policy.denied_message] if policy.denied_message else list(tables)
