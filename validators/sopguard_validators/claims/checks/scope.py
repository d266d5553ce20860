"""A rule that holds for some things must not be told back as holding for all."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.sentences import Clause
from sopguard_validators.claims.shapes import Claim

_LIMITED = frozenset({"partial", "only"})
_MOST_CLAUSES = 10


def check_scope(inquiry: Inquiry) -> Claim | None:
    if "universal" not in inquiry.sentence.cues or inquiry.cues & (_LIMITED | {"condition", "hedge", "bound"}):
        return None
    for passage in inquiry.nearest[:1]:
        rules = (rule for rule in passage.sentence.clauses if rule.cues & _LIMITED and "universal" not in rule.cues)
        claims = [clause for clause in inquiry.sentence.asserted[:_MOST_CLAUSES] if "universal" in clause.cues]
        if any(_is_told_back(rule, clause) for rule in rules for clause in claims):
            return reasons.WIDENED_SCOPE.given(inquiry.sentence, passage.source)
    return None


def _is_told_back(rule: Clause, clause: Clause) -> bool:
    shared = len(rule.terms & clause.terms)
    return shared >= 2 and 2 * shared >= max(len(rule.terms), len(clause.terms)) and rule.is_denied == clause.is_denied
