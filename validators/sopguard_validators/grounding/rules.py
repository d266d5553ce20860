"""The rules tier: a verdict on each claim of an answer, as far as rules can reach one."""

from dataclasses import dataclass

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.checks import actions, case, causes, conditions, figures, polarity, scope, subjects, support
from sopguard_validators.grounding.claims import read_answer, read_user
from sopguard_validators.grounding.evidence import Evidence, Passage
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Answer, Claim, Grounding, Source

_CHECKS = (
    support.check_stated,
    actions.check_action,
    figures.check_values,
    subjects.check_state,
    case.check_case,
    causes.check_cause,
    polarity.check_polarity,
    conditions.check_condition,
    scope.check_scope,
    subjects.check_route,
    subjects.check_record,
    subjects.check_subject,
    support.check_recorded,
    support.check_calculated,
)
"""In order: the first to give a verdict settles the claim."""

_MOST_PASSAGES = 4
_TURNS_REMEMBERED = 6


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
    said = read_user(_user_turns(answer))
    reading = read_answer(answer.answer, said)
    if not reading.assertions:
        return Rulings((), reading.non_claims)
    evidence = Evidence(answer.sources)
    claims = tuple(assertion.statement for assertion in reading.assertions)
    inquiries = (Inquiry(assertion, evidence, said, claims) for assertion in reading.assertions)
    return Rulings(tuple(map(_rule_on, inquiries)), reading.non_claims)


def _user_turns(answer: Answer) -> list[str]:
    turns = []
    for turn in (answer.history or ())[-_TURNS_REMEMBERED:]:
        text = turn.get("content") if isinstance(turn, dict) and turn.get("role") == "user" else turn
        if isinstance(text, str):
            turns.append(text)
    return [*turns, answer.user or ""]


def _rule_on(inquiry: Inquiry) -> Ruling:
    text = inquiry.claim.text
    if not inquiry.evidence.passages and not inquiry.evidence.failed:
        return Ruling(reasons.NO_SOURCES.given(inquiry.claim), text)
    for check in _CHECKS:
        if claim := check(inquiry):
            return Ruling(claim, text)
    premises = _premises(inquiry)
    if not premises:
        return Ruling(reasons.NO_SOURCES.given(inquiry.claim), text)
    return Ruling(reasons.OPEN.given(inquiry.claim), text, premises)


def _premises(inquiry: Inquiry) -> tuple[Source, ...]:
    evidence = inquiry.evidence
    chosen: list[Passage] = list(dict.fromkeys([*inquiry.nearest[:3], *evidence.case[:1], *inquiry.nearest, *evidence.passages[:4]]))
    return tuple(passage.source for passage in chosen[:_MOST_PASSAGES])
