"""The rules tier: a verdict on each claim of an answer, as far as rules can reach one."""

from dataclasses import dataclass, field

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks import (
    actions,
    case,
    causes,
    charges,
    conditions,
    figures,
    polarity,
    scope,
    states,
    subjects,
    support,
)
from sopguard_validators.claims.claims import is_bare_reply, read_answer
from sopguard_validators.claims.evidence import Evidence
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import is_about_case
from sopguard_validators.claims.said import Said, is_question
from sopguard_validators.claims.shapes import Answer, Claim, Grounding, Source
from sopguard_validators.claims.statements import Statement

_CHECKS = (
    support.check_stated,
    support.check_failure,
    actions.check_action,
    figures.check_values,
    states.check_state,
    charges.check_charge,
    case.check_case,
    causes.check_cause,
    polarity.check_polarity,
    conditions.check_condition,
    scope.check_scope,
    subjects.check_route,
    states.check_item,
    subjects.check_party,
    subjects.check_pairing,
    subjects.check_subject,
    support.check_recorded,
    support.check_calculated,
)
"""In order: the first to give a verdict settles the claim."""

MOST_PASSAGES = 4
"""How many a model is given for one claim."""
_TURNS_REMEMBERED = 6


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the rules made of one claim, and what a model needs in order to take it further."""

    claim: Claim
    hypothesis: str
    """The claim without greeting, empathy or filler."""
    passages: tuple[Source, ...] = ()
    """The passages that could establish it, the most relevant first."""
    inquiry: Inquiry | None = field(default=None, compare=False, repr=False)
    """How the claim was read. None for a bare yes or no."""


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
    said = Said(_user_turns(answer))
    assertions, non_claims, sentences = read_answer(answer.answer, said)
    if not assertions:
        return _bare_reply(answer) or Rulings((), tuple(non_claims))
    evidence = Evidence(answer.sources)
    claims = [claim for claim, _ in assertions]
    whole = Statement(answer.answer, claims[0].language, [clause for claim in claims for clause in claim.clauses])
    reply = Statement(answer.answer, whole.language, [clause for one in sentences for clause in one.clauses])
    inquiries = (
        Inquiry(claim, sentence, previous, whole, reply, evidence, said)
        for (claim, sentence), previous in zip(assertions, [None, *claims], strict=False)
    )
    return Rulings(tuple(map(_rule_on, inquiries)), tuple(non_claims))


def _bare_reply(answer: Answer) -> Rulings | None:
    """ "Yes." has no content of its own, yet it asserts whatever was asked."""
    if not is_question(answer.user or "") or not is_bare_reply(answer.answer):
        return None
    question, reply = answer.user or "", answer.answer.strip()
    evidence = Evidence(answer.sources)
    near = (
        evidence.search(dict.fromkeys(Said([question]).terms, 1.0), MOST_PASSAGES) or evidence.passages[:MOST_PASSAGES]
    )
    claim = (reasons.OPEN if near else reasons.NO_SOURCES).given(Statement(reply, "", []))
    return Rulings((Ruling(claim, f"{question} {reply}", tuple(passage.source for passage in near)),))


def _user_turns(answer: Answer) -> list[str]:
    turns = []
    for turn in (answer.history or ())[-_TURNS_REMEMBERED:]:
        text = turn.get("content") if isinstance(turn, dict) and turn.get("role") == "user" else turn
        if isinstance(text, str):
            turns.append(text)
    return [*turns, answer.user or ""]


def _rule_on(inquiry: Inquiry) -> Ruling:
    claim, evidence = inquiry.claim, inquiry.evidence
    checks = _CHECKS if evidence.passages or evidence.failed else ()
    if settled := next(filter(None, (check(inquiry) for check in checks)), None):
        return Ruling(settled, claim.text, premises(inquiry) if settled.code in reasons.BY_WORDING else (), inquiry)
    passages = premises(inquiry)
    return Ruling((reasons.OPEN if passages else reasons.NO_SOURCES).given(claim), claim.text, passages, inquiry)


def premises(inquiry: Inquiry) -> tuple[Source, ...]:
    """The passages that share most with the claim, and a record of the case. Padding only confuses a model."""
    evidence, claim = inquiry.evidence, inquiry.claim
    about = claim.terms | claim.clauses[0].context
    overlap = {passage: evidence.mass(about & passage.terms) for passage in inquiry.nearest}
    close = [passage for passage, mass in overlap.items() if mass and mass >= 0.4 * max(overlap.values())]
    # A record has many terms, and would crowd out the one rule, or the one other record, that holds the answer.
    best_rule = [passage for passage in inquiry.policies[:1] if overlap[passage]]
    facts = [fact for fact in inquiry.facts[:2] if overlap.get(fact)] or inquiry.facts[: "you" in claim.cues]
    chosen = [*close[:2], *best_rule, *facts[:1], *close[2:], *facts[1:]]
    if not close or evidence.share(claim.terms, close[0].terms) < 0.4:  # a paraphrase, or another language
        stated = [passage for passage in evidence.passages if passage.kind != "instruction"]
        foreign = [
            passage for passage in stated if passage.statement.language != claim.language and not passage.is_record
        ]
        chosen += [*inquiry.nearest[:2], *(passage for passage in inquiry.nearest if passage in foreign), *foreign[:4]]
        chosen = chosen or stated or evidence.passages
    chosen = list(dict.fromkeys(chosen))[:MOST_PASSAGES]
    if not inquiry.facts or not any(is_about_case(inquiry, clause) for clause in claim.clauses):
        return tuple(passage.source for passage in chosen)
    # Policy cannot establish a case, so it never stands as a premise alone.
    fact = inquiry.facts[0].source.text
    return tuple(p.source if p.is_case else Source(kind=p.kind, text=f"{fact}\n{p.source.text}") for p in chosen)
