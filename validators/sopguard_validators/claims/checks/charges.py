"""A user asks about a charge, and a policy names a fee. That does not make this charge that fee."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import LIGHT, PAYMENTS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import is_hypothetical
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import Clause, Piece, body, content, cues_of, opening

_LINKING = frozenset({"is", "past", "link", "because"})
_DESCRIBING = PAYMENTS | {"reason", "extra", "repeat", "see", "card", "account"}


def check_charge(inquiry: Inquiry) -> Claim | None:
    if not inquiry.said.queries_charge:
        return None
    for clause in inquiry.claim.clauses:
        if clause.negations or "modal" in clause.cues or is_hypothetical(inquiry, clause):
            continue
        story = _story(inquiry, clause)
        for policy in inquiry.policies if story else ():
            if (name := _fee_name(story, policy.terms)) and name not in inquiry.case_terms:
                return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy)
            if name:
                break
    return None


def _story(inquiry: Inquiry, clause: Clause) -> Piece:
    """The words in which a clause says what the user's charge is, if it does."""
    words = body(clause.tokens)
    before = [
        token for other in inquiry.answer.clauses[: inquiry.answer.clauses.index(clause)][-1:] for token in other.tokens
    ]
    if "therefore" in clause.cues and _is_the_charge(inquiry, words):  # "..., which explains the charge"
        return before
    if "because" in opening(clause.tokens) and content(before) and _is_the_charge(inquiry, before):
        return words
    for index, token in enumerate(words):
        links = token.cues & _LINKING or token.term == "include"
        subject, rest = words[:index], words[index + 1 :]
        if links and subject and _is_the_charge(inquiry, subject) and _names_a_ground(words[index:]):
            return () if _refers_to_the_rule(inquiry, subject) else rest
    names_merchant = words and words[0].term and not words[0].cues & {"concept"} and _is_the_charge(inquiry, words[:1])
    return words[1:] if names_merchant and "charge" in clause.words else ()


def _is_the_charge(inquiry: Inquiry, words: Piece) -> bool:
    """Whether the words point at what the user saw, and at nothing that a policy describes."""
    own = {token.term for token in words if token.term} - _DESCRIBING
    return all(term in inquiry.said.terms and _is_unknown_to_policy(inquiry, term) for term in own)


def _is_unknown_to_policy(inquiry: Inquiry, term: str) -> bool:
    return all(passage.is_case for passage in inquiry.evidence.having(term))


def _names_a_ground(predicate: Piece) -> bool:
    """Tells "is the service fee" and "comes from roaming" from "is refundable" and "is taken monthly"."""
    link, rest = predicate[0], predicate[1:]
    if link.cues & {"link", "because"}:
        return True
    is_verbal = any(token.cues & {"participle", "bound"} for token in rest[:1]) or any(token.value for token in rest)
    return not is_verbal and any(token.term == "charge" for token in rest)


def _refers_to_the_rule(inquiry: Inquiry, subject: Piece) -> bool:
    """Once the answer has quoted a rule, "it" and "the fee" mean the rule's fee."""
    before = inquiry.previous
    if not before or "you" in before.cues or not any(len(before.words & p.terms) > 1 for p in inquiry.policies):
        return False
    spelled = {token.spelling for clause in before.clauses for token in clause.tokens}
    return "you" not in cues_of(subject) and all(token.spelling in spelled for token in subject if token.term)


def _fee_name(story: Piece, policy_terms: frozenset[str]) -> str:
    """Of the words that the story takes from a policy, the one that stands closest to "fee"."""
    fees = [index for index, token in enumerate(story) if token.term == "charge"] or [0]
    borrowed = [index for index, token in enumerate(story) if token.term in policy_terms - LIGHT - _DESCRIBING]
    nearest = min(borrowed, key=lambda index: abs(index - fees[-1]), default=None)
    return "" if nearest is None else story[nearest].term
