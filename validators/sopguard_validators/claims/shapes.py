"""An answer to check, and the verdict on it."""

import json
from typing import Any, Literal, TypeAlias

from pydantic import ConfigDict, computed_field, field_validator

from sopguard_validators.contract.shape import Shape

SourceKind: TypeAlias = Literal["instruction", "skill", "knowledge", "tool", "context"]
Verdict: TypeAlias = Literal["supported", "unsupported", "unchecked"]
Tier: TypeAlias = Literal["rules", "entailment", "judge"]


class Source(Shape):
    """Text that the bot may rely on."""

    model_config = ConfigDict(extra="ignore")

    kind: SourceKind
    """`tool` results and the host's `context` can speak of this customer's case. The other kinds state policy."""
    text: str
    """Prose or JSON. A parsed object or array is taken as its JSON."""

    @field_validator("text", mode="before")
    @classmethod
    def _serialize(cls, text: object) -> object:
        return json.dumps(text, ensure_ascii=False, default=str) if isinstance(text, dict | list) else text


class Answer(Shape):
    """A reply with what the bot knew when it wrote it. Unknown fields are ignored, so a log line will do."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    answer: str
    sources: tuple[Source, ...] = ()
    user: str | None = None
    """The message being answered. Never evidence."""
    history: tuple[Any, ...] | None = ()
    """Earlier turns, as strings or chat messages. Never evidence."""
    constraints: tuple[str, ...] = ()
    """Rules that the reply must keep, such as "Never ask for the OTP". Only the judge can rule on them."""
    skills: tuple[str, ...] = ()
    """What each skill in use is for, so that the judge can tell whether it fits the user's message."""
    chatbot_id: str | None = None

    @property
    def trusted(self) -> tuple[Source, ...]:
        """The sources, each once, and the constraints that they do not already hold."""
        known = "\n".join(source.text for source in self.sources) if self.constraints else ""
        more = (rule for rule in self.constraints if rule not in known)
        given = (*self.sources, *(Source(kind="instruction", text=rule) for rule in more))
        return tuple(source for source in dict.fromkeys(given) if source.text.strip())

    @property
    def turns(self) -> list[tuple[str, str]]:
        """Who said what, up to the message being answered. A turn that is a bare string is the user's."""
        turns = []
        for turn in self.history or ():
            role, text = (turn.get("role"), turn.get("content")) if isinstance(turn, dict) else ("user", turn)
            if isinstance(text, list):
                text = "\n".join(str(part.get("text", "")) for part in text if isinstance(part, dict))
            if role in ("user", "assistant") and isinstance(text, str) and text:
                turns.append((role, text))
        if self.user and turns[-1:] != [("user", self.user)]:
            turns.append(("user", self.user))
        return turns


class Claim(Shape):
    """One sentence of an answer, with the passage that supports it or the reason why none does."""

    text: str
    verdict: Verdict
    code: str
    """The kind of reason. Stable, so that programs can group by it."""
    reason: str
    source: Source | None = None
    """The passage that supports the claim, or that it conflicts with."""
    tier: Tier = "rules"
    """The last tier that looked at the claim."""


class Grounding(Shape):
    """The verdict on an answer."""

    model_config = ConfigDict(extra="ignore")  # so that a dump, which holds `verdict`, can be read back

    claims: tuple[Claim, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """`unsupported` if any claim is, else `unchecked` if any claim is, else `supported`."""
        verdicts = {claim.verdict for claim in self.claims}
        if "unsupported" in verdicts:
            return "unsupported"
        return "unchecked" if "unchecked" in verdicts else "supported"
