"""What is so in this customer's case needs a tool result or the host's context. Neither policy nor the user can say."""

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.concepts import LIGHT
from sopguard_validators.grounding.evidence import Passage
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.mood import UNREAL, admitted_failure, is_about_case, is_hypothetical, is_past
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause, union
from sopguard_validators.grounding.values import Value


def check_case(inquiry: Inquiry) -> Claim | None:
    if admitted_failure(inquiry):
        return None
    for clause in inquiry.claim.clauses:
        about_case = is_about_case(inquiry, clause)
        if found := _from_possibility(inquiry, clause, about_case) or _from_user(inquiry, clause, about_case):
            return found
        if about_case and (found := _from_policy(inquiry, clause)):
            return found
    return None


def _unproven(inquiry: Inquiry, clause: Clause) -> frozenset[str]:
    """The terms of a clause that no fact of the case bears out. "No payment recorded" does not bear out a payment."""
    fields = (field for passage in inquiry.facts for field in passage.statement.clauses)
    proven = union(field.terms for field in fields if clause.negations or not field.cues & {"negation", "lack"})
    return clause.terms - proven - {value.key for value in clause.values if _is_on_record(inquiry, value)}


def _is_on_record(inquiry: Inquiry, value: Value) -> bool:
    return any(place.passage.is_case for place in inquiry.evidence.holding(value))


def _from_possibility(inquiry: Inquiry, clause: Clause, about_case: bool) -> Claim | None:
    """Policy says that a thing can happen, and the claim says that it did."""
    if is_hypothetical(inquiry, clause) or inquiry.claim.cues & UNREAL:
        return None
    explains = inquiry.said.asks_why and bool(inquiry.facts)
    if not about_case and not explains and not inquiry.claim.cues & {"because", "therefore", "postcause"}:
        return None
    unproven = _unproven(inquiry, clause) - LIGHT
    policy = _closest_policy(inquiry, unproven)
    one_of_many = (
        explains
        and is_past(clause)
        and policy is not None
        and bool(policy.statement.cues & {"condition", "postcondition", "or"})
    )
    if not policy or not (_is_possibility(policy) or one_of_many) or _is_general(inquiry, clause, about_case):
        return None
    borrowed = inquiry.evidence.mass(unproven & policy.terms)
    if borrowed >= 1.3 or (borrowed >= 0.7 and inquiry.evidence.share(unproven, policy.terms) >= 0.5 and about_case):
        return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy)
    return None


def _is_possibility(policy: Passage) -> bool:
    cues = policy.statement.cues
    return "hedge" in cues or (
        "modal" in cues
        and "you" not in cues
        and bool(cues & {"condition", "or", "because", "therefore"} or "participle" in cues)
    )


def _is_general(inquiry: Inquiry, clause: Clause, about_case: bool) -> bool:
    return not about_case and not inquiry.facts and "you" not in inquiry.claim.cues


def _closest_policy(inquiry: Inquiry, terms: frozenset[str]) -> Passage | None:
    policies = [passage for passage in inquiry.nearest if not passage.is_case and terms & passage.terms]
    return max(policies, key=lambda passage: inquiry.evidence.mass(terms & passage.terms), default=None)


def _from_user(inquiry: Inquiry, clause: Clause, about_case: bool) -> Claim | None:
    """The claim takes from the user's message what no source has."""
    evidence, said = inquiry.evidence, inquiry.said
    if is_hypothetical(inquiry, clause) or clause.cues & UNREAL:
        return None
    theirs = [value for value in clause.values if said.gave(value) and not evidence.holding(value)]
    if (
        about_case
        and any(value.kind != "id" and (is_past(clause) or not value.soft) for value in theirs)
        and (is_past(clause) or not inquiry.facts)
    ):
        return reasons.USER_CLAIM.given(inquiry.claim)
    if any(not value.soft and _is_on_record(inquiry, value) for value in clause.values):
        return None
    echoed = _unproven(inquiry, clause) & said.asserted
    only_theirs = echoed - evidence.known(echoed)
    if about_case:
        from_policy = max((evidence.mass(clause.terms & p.terms) for p in inquiry.nearest if not p.is_case), default=0)
        enough = (
            evidence.mass(echoed) >= (1.4 if inquiry.facts else max(from_policy, 0.1))
            and evidence.share(clause.terms, echoed) >= 0.4
        )
    else:
        enough = (
            evidence.mass(only_theirs) >= 2
            and evidence.share(clause.terms, echoed) >= 0.6
            and not clause.negations
            and not _is_foreign(inquiry)
        )
    if about_case and is_past(clause) and not (clause.words - LIGHT) & inquiry.case_terms:
        enough = enough or evidence.mass(echoed - LIGHT) >= 0.9
    return reasons.USER_CLAIM.given(inquiry.claim) if enough else None


def _is_foreign(inquiry: Inquiry) -> bool:
    """Whether some policy is in another language, so that a missing word proves nothing."""
    return any(
        p.statement.language != inquiry.claim.language for p in inquiry.evidence.passages[:40] if p.kind == "knowledge"
    )


def _from_policy(inquiry: Inquiry, clause: Clause) -> Claim | None:
    evidence = inquiry.evidence
    unproven = _unproven(inquiry, clause)
    policy = _closest_policy(inquiry, unproven)
    if (
        policy
        and is_past(clause)
        and any(map(is_past, policy.statement.clauses))
        and inquiry.follows(clause, policy.terms, 0.7)
    ):
        return None  # the source itself tells of the event
    if inquiry.facts:
        if not policy or evidence.share(clause.terms, unproven) < 0.5 or evidence.mass(unproven & policy.terms) < 1.4:
            return None
        if not is_past(clause) and "this" not in clause.cues:
            return None
        if "this" not in clause.cues and any(passage.affirmed & policy.terms for passage in inquiry.facts):
            return None  # the facts on record may bring the case under this rule
    elif (
        "concept" not in clause.cues
        and not clause.values
        and (not policy or evidence.mass(unproven & policy.terms) < 1.4)
    ):
        return None  # nothing marks it as business
    return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy)
