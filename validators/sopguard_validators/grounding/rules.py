"""The rules tier: a verdict on each claim of an answer, as far as rules can reach one."""

from dataclasses import dataclass

from sopguard_validators.grounding.shapes import Answer, Claim, Grounding, Source
from sopguard_validators.text.passages import sentences


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the rules made of one claim, and what a model needs in order to take it further."""

    claim: Claim
    hypothesis: str
    """The claim without greeting, empathy or filler."""
    passages: tuple[Source, ...] = ()
    """The passages that could establish it, the most relevant first."""


@dataclass(frozen=True, slots=True)
class Rulings:
    """What the rules made of an answer."""

    rulings: tuple[Ruling, ...]
    non_claims: tuple[str, ...] = ()
    """The parts that need no support."""

    @property
    def grounding(self) -> Grounding:
        return Grounding(claims=tuple(ruling.claim for ruling in self.rulings))


def apply_rules(answer: Answer) -> Rulings:
    texts = [span.of(answer.answer) for span in sentences(answer.answer)]
    claims = [Claim(text=text, verdict="unchecked", code="claim.open", reason="No rule settles it.") for text in texts]
    return Rulings(tuple(Ruling(claim, claim.text, answer.sources[:3]) for claim in claims))
