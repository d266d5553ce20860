"""Why something happened to this customer needs a tool result or the host's context. Policy says only why it can."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.sentences import CAUSAL, UNREAL, Clause, union
from sopguard_validators.claims.shapes import Claim

_MOST_CLAUSES = 10


def check_cause(inquiry: Inquiry) -> Claim | None:
    sentence = inquiry.sentence
    if sentence.cues & {"hedge", "doubt"} or inquiry.line.lead_ins or inquiry.terms & {"qualify", "require"}:
        return None
    for clause in sentence.facts[:_MOST_CLAUSES]:
        if _is_out_of_nowhere(inquiry, clause):
            return reasons.UNKNOWN_CAUSE.given(sentence)
        effect = _effect_of(inquiry, clause)
        if (effect is None and not inquiry.case.asks_why) or inquiry.evidence.gives_reason:
            continue
        unproven = inquiry.unproven(clause.terms)
        policy = inquiry.policy_with(unproven)
        is_new = 2 * len(unproven) > len(clause.terms - LIGHT)
        if policy and ((effect is not None and is_new) or _explains(inquiry, clause, policy, unproven & policy.terms)):
            return reasons.POLICY_TO_SPECIFIC.given(sentence, policy.source)
        if effect is not None and (is_new or _is_unlinked(inquiry, clause, effect)):
            return reasons.UNKNOWN_CAUSE.given(sentence)
    return None


def _is_out_of_nowhere(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether a cause is put almost wholly in words that no source and no user has."""
    evidence = inquiry.evidence
    if not clause.cues & {"because", "postcause"} or clause.cues & {"we", "you"} or evidence.gives_reason:
        return False
    new = inquiry.unproven(clause.terms) - evidence.all_terms
    return len(new) >= 2 and 3 * len(new) >= 2 * len(clause.terms) and (clause.is_past or not evidence.errors)


def _effect_of(inquiry: Inquiry, clause: Clause) -> frozenset[str] | None:
    """The terms of the event that a clause is the cause of. The bot's grounds for what it can do are no cause."""
    others = [other for other in inquiry.sentence.clauses if other is not clause and other.mood != "chats"]
    if not (clause.cues & {"because", "postcause"} or any("therefore" in other.cues for other in others)):
        return None
    if any(other.cues & (UNREAL | {"we"}) or other.mood != "asserts" for other in others) or "bound" in clause.cues:
        return None
    effect = union(other.terms for other in others)
    if inquiry.evidence.errors and (effect & {"fail", "reject"} or any(other.is_denied for other in others)):
        return None  # it puts a call's error into other words
    is_verdict = any(other.is_denied and not other.is_past for other in others)
    happened = inquiry.case.asks_why or (not is_verdict and any(each.is_past for each in (clause, *others)))
    return effect if happened else None


def _explains(inquiry: Inquiry, clause: Clause, policy: Passage, borrowed: frozenset[str]) -> bool:
    """Whether it answers "why?" by telling, as this customer's story, what only a policy speaks of."""
    if not inquiry.case.asks_why or "doubt" in inquiry.case.cues or clause.cues & {"universal", "courtesy"}:
        return False
    is_event = bool(clause.cues & {"past", "already", "perfect"}) or ("done" in clause.cues and "is" not in clause.cues)
    if not is_event and 4 * len(clause.terms & policy.terms) >= 3 * len(policy.terms):  # the rule itself, told back
        return False
    is_theirs = is_event or "you" in inquiry.sentence.cues or bool(inquiry.case.names[inquiry.line])
    is_possibility = bool(policy.sentence.cues & ({"hedge", "can", "or", "condition"} | CAUSAL))
    return is_theirs + is_possibility + min(len(borrowed), 2) >= 3


def _is_unlinked(inquiry: Inquiry, cause: Clause, effect: frozenset[str]) -> bool:
    """Two facts on record are not a cause and its effect, unless a rule says that one brings the other."""
    evidence, terms = inquiry.evidence, cause.terms - effect
    if not inquiry.case.asks_why or not evidence.facts or evidence.errors or not terms:
        return False
    rules = (rule for rule in inquiry.nearest if "hedge" not in rule.sentence.cues)
    return not any(rule.terms & terms and (rule.terms & effect or rule.sentence.values) for rule in rules)
