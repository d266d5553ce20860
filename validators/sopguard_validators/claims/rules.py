"""The rules tier: a verdict on each sentence of an answer, where code can prove one."""

from dataclasses import dataclass
from functools import partial

from sopguard_validators.claims import reasons
from sopguard_validators.claims.case import Case
from sopguard_validators.claims.checks.actions import check_action
from sopguard_validators.claims.checks.causes import check_cause
from sopguard_validators.claims.checks.fields import check_count, check_field
from sopguard_validators.claims.checks.figures import check_figure
from sopguard_validators.claims.checks.hearsay import check_hearsay
from sopguard_validators.claims.checks.options import check_option
from sopguard_validators.claims.checks.payments import check_payment
from sopguard_validators.claims.checks.polarity import check_polarity
from sopguard_validators.claims.checks.reports import check_report
from sopguard_validators.claims.checks.scope import check_scope
from sopguard_validators.claims.checks.specifics import check_specific
from sopguard_validators.claims.checks.states import check_state
from sopguard_validators.claims.checks.support import check_recorded, check_stated
from sopguard_validators.claims.checks.twins import check_twin
from sopguard_validators.claims.checks.values import check_values
from sopguard_validators.claims.evidence import MOST
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.operands import Operands
from sopguard_validators.claims.sentences import Sentence
from sopguard_validators.claims.shapes import Answer, Claim


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the tiers so far have made of one sentence."""

    text: str
    claim: Claim | None
    """None for a sentence that needs no support."""
    is_small_talk: bool = False
    """It has no content at all. A question or a doubt has, and a judge may find a claim in it."""
    is_final: bool = False
    """It has a value or an action that nothing backs, which no later tier may overturn."""

    @property
    def is_open(self) -> bool:
        return self.claim is not None and self.claim.verdict == "unchecked"


def apply_rules(answer: Answer) -> list[Ruling]:
    """One ruling for each sentence. It is a pure function of values that pickle, so any process can run it."""
    case = Case(answer)
    checks = (  # the first to give a verdict settles the sentence
        partial(check_values, operands=Operands(case)),
        check_action,
        check_stated,
        check_field,
        check_twin,
        check_report,
        check_count,
        check_figure,
        check_state,
        check_option,
        check_payment,
        check_specific,
        check_cause,
        check_polarity,
        check_scope,
        check_hearsay,
        check_recorded,
    )
    undecided = reasons.OPEN if answer.trusted else reasons.NO_SOURCES
    rulings = []
    for line in case.lines:
        sentence, claim = line.sentence, None
        if _makes_claim(sentence, case):
            inquiry = Inquiry(case, line)
            claim = next(filter(None, (check(inquiry) for check in checks)), undecided.given(sentence))
        is_small_talk = not claim and sentence.is_small_talk
        rulings.append(Ruling(sentence.text, claim, is_small_talk, claim is not None and _is_final(claim, case)))
    return rulings


def _makes_claim(sentence: Sentence, case: Case) -> bool:
    """A figure is a claim even inside a question. The user's words, given as theirs, are one only if they are not."""
    for clause in sentence.clauses:
        figures = [value for value in clause.values if not value.soft]
        if clause.mood == "echoes":
            if not (clause.terms <= case.said_terms and all(map(case.said_values.holding, figures))):
                return True
        elif figures or clause.mood == "asserts":
            return True
    return False


def _is_final(claim: Claim, case: Case) -> bool:
    """That no call did a thing is certain only where every call was read, and names its tool."""
    calls = case.evidence.calls
    is_certain = claim.code != reasons.UNBACKED_ACTION.code or (len(calls) < MOST and all(c.record.call for c in calls))
    return claim.code in reasons.FINAL and is_certain
