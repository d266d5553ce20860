"""What is so in this customer's case needs a tool result or the host's context. Neither policy nor the user can say."""

from collections.abc import Iterable
from functools import partial

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import (
    UNREAL,
    admitted_failure,
    identifies,
    is_about_case,
    is_hypothetical,
    is_past,
)
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import CAUSAL, CONDITIONAL, Clause, union
from sopguard_validators.claims.values import Value

# How much of a claim, by the weight of its terms, must come from a passage or from the user.
_A_WORD = 0.9
_TWO_WORDS = 1.35


def check_case(inquiry: Inquiry) -> Claim | None:
    if admitted_failure(inquiry):
        return None
    for clause in inquiry.claim.clauses:
        if is_hypothetical(inquiry, clause):
            continue
        about_case = is_about_case(inquiry, clause)
        unproven = unproven_terms(inquiry, clause)
        if policy := _possibility_taken_as_fact(inquiry, clause, unproven - LIGHT, about_case):
            return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy)
        if not clause.cues & UNREAL and _echoes_user(inquiry, clause, unproven, about_case):
            return reasons.USER_CLAIM.given(inquiry.claim)
        policy = _closest(inquiry, unproven, inquiry.policies)
        if about_case and _rests_on_policy(inquiry, clause, unproven, policy):
            return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy)
    return None


def unproven_terms(inquiry: Inquiry, clause: Clause) -> frozenset[str]:
    """The terms of a clause that no fact of the case bears out. "No payment recorded" does not bear out a payment."""
    proven = union(field.terms for field in inquiry.fields if clause.negations or not field.cues & {"negation", "lack"})
    if "lack" in clause.cues:  # "with no fault code" reports a gap in the record
        proven |= union(clause.negations)
    return clause.terms - proven - {value.key for value in clause.values if _is_on_record(inquiry, value)}


def _is_on_record(inquiry: Inquiry, value: Value) -> bool:
    return any(place.passage.is_case for place in inquiry.evidence.holding(value))


def _closest(inquiry: Inquiry, terms: frozenset[str], policies: Iterable[Passage]) -> Passage | None:
    sharing = (policy for policy in policies if terms & policy.terms)
    return max(sharing, key=lambda policy: inquiry.evidence.mass(terms & policy.terms), default=None)


def _possibility_taken_as_fact(
    inquiry: Inquiry, clause: Clause, unproven: frozenset[str], about_case: bool
) -> Passage | None:
    """The policy that says a thing can happen, where the claim says that it did."""
    cues, evidence = inquiry.claim.cues, inquiry.evidence
    explains = inquiry.said.asks_why and bool(inquiry.facts)
    gives_cause = bool(cues & CAUSAL) and (bool(inquiry.facts) or "you" in cues)
    if cues & UNREAL or not (about_case or explains or gives_cause):
        return None
    if explains and not has_reason(inquiry) and (is_past(clause) or "doubt" not in inquiry.reply.cues):
        fits = partial(_names_grounds, inquiry) if is_past(clause) else _is_possibility
        grounds = filter(fits, inquiry.policies)
        unproven = unproven if is_past(clause) else unproven - inquiry.said.terms
        policy = _closest(inquiry, unproven, grounds)
        if policy and evidence.mass(unproven & policy.terms) >= 0.7:
            return policy
    policy = _closest(inquiry, unproven, inquiry.policies)
    if not policy or not _is_possibility(policy) or "qualify" in inquiry.claim.words:  # "can" may grant a right
        return None
    borrowed = evidence.mass(unproven & policy.terms)
    mostly = about_case and borrowed >= 0.7 and evidence.share(unproven, policy.terms) >= 0.5
    return policy if mostly or borrowed >= _TWO_WORDS else None


def has_reason(inquiry: Inquiry) -> bool:
    """Whether the facts of the case say why anything happened."""
    given = (field for field in inquiry.fields if _says_something(field))
    return any("reason" in field.words or field.cues & CAUSAL or _names_a_failure(field) for field in given)


def _names_a_failure(field: Clause) -> bool:
    """`"payment": "failed"` may explain something else. `"status": "failed"` is what wants explaining."""
    return "fail" in field.words and not (field.key & {"status", "result"} and field.words - field.key == {"fail"})


def _says_something(field: Clause) -> bool:
    """`"reason": "no parts"` does. `"reason": false` and `"reason": "unknown"` do not."""
    return "unknown" not in field.words and (not field.negations or bool(field.key and field.words - field.key))


def _names_grounds(inquiry: Inquiry, policy: Passage) -> bool:
    """Whether a policy says on what grounds a thing happens that did happen here. The record gives none of them."""
    happened = union(fact.affirmed for fact in inquiry.facts) - LIGHT
    return bool(policy.statement.cues & (CONDITIONAL | {"or"}) or happened & policy.terms)


def _is_possibility(policy: Passage) -> bool:
    """ "Accounts can be frozen if..." is one. "You can freeze your account" is an offer."""
    cues = policy.statement.cues
    impersonal = "you" not in cues and bool(cues & (CAUSAL | {"condition", "or", "participle", "by"}))
    return "hedge" in cues or ("can" in cues and impersonal)


def _echoes_user(inquiry: Inquiry, clause: Clause, unproven: frozenset[str], about_case: bool) -> bool:
    """Whether the claim takes from the user's message what no source has."""
    evidence = inquiry.evidence
    if about_case and _states_their_figure(inquiry, clause):
        return True
    echoed = unproven & inquiry.said.asserted
    if _vouches_for(inquiry, clause, echoed):
        return True
    if any(not value.soft and _is_on_record(inquiry, value) for value in clause.values):
        return False
    share = evidence.share(clause.terms, echoed)
    if not about_case:
        is_about_business = not inquiry.claim.cues & {"feeling", "advice"}
        only_theirs = evidence.mass(echoed - evidence.known(echoed))
        return (
            is_about_business
            and only_theirs >= 2
            and share >= 0.6
            and not clause.negations
            and not _has_foreign_policy(inquiry)
        )
    if is_past(clause) and not (clause.words - LIGHT) & inquiry.case_terms and evidence.mass(echoed - LIGHT) >= _A_WORD:
        return True
    from_policy = max((evidence.mass(clause.terms & policy.terms) for policy in inquiry.policies), default=0)
    return share >= 0.4 and evidence.mass(echoed) >= (_TWO_WORDS if inquiry.facts else from_policy)


def _vouches_for(inquiry: Inquiry, clause: Clause, echoed: frozenset[str]) -> bool:
    """Whether a clause says how the user's affairs stand in their words, where there are records that do not."""
    if not inquiry.facts or clause.negations or "attribution" in inquiry.sentence.cues:
        return False
    restates = 0.8 if is_past(clause) or not clause.values else 0.6
    if any(inquiry.evidence.share(clause.terms, policy.terms) >= restates for policy in inquiry.policies):
        return False
    least = _A_WORD if is_past(clause) or clause.cues >= {"you", "is"} else _TWO_WORDS if "you" in clause.cues else 9
    return inquiry.evidence.mass(echoed) >= least


def _states_their_figure(inquiry: Inquiry, clause: Clause) -> bool:
    """An id of theirs only says which order is meant."""
    unsourced = (value for value in clause.values if not inquiry.evidence.holding(value))
    theirs = [value for value in unsourced if value.kind != "id" and inquiry.said.gave(value)]
    return bool(theirs) and (is_past(clause) or not (inquiry.facts or all(value.soft for value in theirs)))


def _has_foreign_policy(inquiry: Inquiry) -> bool:
    """If so, a word that no source uses proves nothing."""
    knowledge = (passage for passage in inquiry.evidence.passages if passage.kind == "knowledge")
    return any(passage.statement.language != inquiry.claim.language for passage in knowledge)


def _rests_on_policy(inquiry: Inquiry, clause: Clause, unproven: frozenset[str], policy: Passage | None) -> bool:
    borrowed = inquiry.evidence.mass(unproven & policy.terms) if policy else 0
    tells_of_event = policy and is_past(clause) and any(map(is_past, policy.statement.clauses))
    if policy and tells_of_event and inquiry.follows(clause, policy.terms, 0.7):
        return False
    if not inquiry.facts:
        return "concept" in clause.cues or bool(clause.values) or borrowed >= _TWO_WORDS
    if not policy or inquiry.evidence.share(clause.terms, unproven) < 0.5:
        return False
    if "this" in clause.cues or identifies(inquiry, clause):
        return borrowed >= (_A_WORD if clause.cues >= {"this", "is"} else _TWO_WORDS)
    under_rule = any(fact.affirmed & policy.terms for fact in inquiry.facts)
    return borrowed >= _TWO_WORDS and is_past(clause) and not under_rule
