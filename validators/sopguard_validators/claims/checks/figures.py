"""Every value of a claim must come from a source, and belong there to what the claim gives it to."""

from collections.abc import Sequence

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.sums import possible_working
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import Clause
from sopguard_validators.claims.values import CONTACTS, Value, comparable, may_be, same

_ROUGHLY = 0.06
_ADULT_AGE = 18


def check_values(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.claim.clauses:
        for token, value in clause.valued:
            holders = inquiry.evidence.holding(value)
            rival = _rival(inquiry, clause, value, holders)
            if (holders and not rival) or _is_excused(inquiry, clause, value, rival):
                continue
            if possible_working(inquiry, clause, value, contested=bool(holders)):
                continue
            unknown = reasons.UNKNOWN_CONTACT if value.kind in CONTACTS else reasons.UNKNOWN_VALUE
            reason = reasons.MISPLACED_VALUE if holders else unknown
            return reason.given(inquiry.claim, rival.passage if rival else None, value=inquiry.cite(token))
    return None


def _is_excused(inquiry: Inquiry, clause: Clause, value: Value, rival: Place | None) -> bool:
    if inquiry.said.gave(value):  # it may be reasoned about; whether it is stated as fact is another check's matter
        return rival is None or not (
            _is_copy(clause, rival.clause) or (rival.passage.is_case and value.kind != "number")
        )
    if any(
        may_be(value, other) for passage in (*inquiry.facts, *inquiry.nearest[:2]) for other in passage.statement.values
    ):
        return True
    if value.kind == "weekday" and rival:
        days = [other.amount for other in rival.passage.statement.values if other.kind == "weekday"]
        return len(days) > 1 and min(days) <= value.amount <= max(days)
    if value.kind in ("number", "duration") and value.written == _ADULT_AGE and rival is None:
        return value.soft or ("bound" in clause.cues and bool(inquiry.evidence.having("adult")))
    if value.amount == 0 and value.kind in ("money", "number", "percent"):
        return rival is None
    if "approximate" in clause.cues and value.amount:
        near = (other for passage in inquiry.nearest for other in passage.statement.values)
        sizes = (other.amount for other in near if other.kind in (value.kind, "number"))
        if any(abs(size / value.amount - 1) <= _ROUGHLY for size in sizes):
            return True
    return value.soft and rival is None


def _is_copy(ours: Clause, theirs: Clause) -> bool:
    """The source's clause with the user's figure put in. A figure within the source's bound is no such thing."""
    return len(ours.words) >= 2 and ours.words <= theirs.about and "bound" not in theirs.cues - ours.cues


def _rival(inquiry: Inquiry, clause: Clause, value: Value, holders: Sequence[Place]) -> Place | None:
    """A source clause that is about the claim's subject, more than any holder of the value is, with another value."""
    evidence = inquiry.evidence
    own = frozenset({value.key})
    # Across languages only a few concepts meet, which cannot tell several figures apart.
    blurred = {held.passage for held in holders if not held.passage.is_record and not inquiry.speaks_as(held.passage)}
    places = (
        () if blurred and len(inquiry.claim.values) > 1 else (p for p in inquiry.places if p.passage not in blurred)
    )
    rivals = [place for place in places if _gives_another(clause, value, place, holders)]
    if not rivals:
        return None
    rival = max(rivals, key=lambda place: inquiry.affinity(clause, place.clause, own))
    subject = evidence.known(clause.terms - own)
    if len(subject) < 2 and not (holders and _follows_its_like(inquiry, clause, value)):
        subject |= evidence.known(clause.context)
    if holders and subject & rival.clause.about <= {"charge", "require"} and not rival.passage.is_case:
        return None  # that it is a price does not say of what
    if evidence.share(subject, rival.clause.about) < (0.7 if value.soft else 0.5):
        return None
    rests_on_one_word = len(subject & rival.clause.about) < 2 and all(h.passage is not rival.passage for h in holders)
    if rests_on_one_word and (value.soft or evidence.share(rival.clause.words, inquiry.sentence.terms) < 0.5):
        return None
    return rival if all(_outdoes(inquiry, clause, own, subject, rival, holder) for holder in holders) else None


def _follows_its_like(inquiry: Inquiry, clause: Clause, value: Value) -> bool:
    """In "the large one is $9 and yours is $5", the second clause does not take its subject from the first."""
    before = inquiry.claim.clauses[: inquiry.claim.clauses.index(clause)][-1:]
    return bool(clause.words) and any(comparable(value, other) for one in before for other in one.values)


def _gives_another(clause: Clause, value: Value, place: Place, holders: Sequence[Place]) -> bool:
    theirs = place.clause.values
    if not theirs or any(same(value, other) for other in theirs):
        return False
    if place.passage.is_record:  # its keys are terse, so it takes more to say which field is meant
        if len(clause.values) > 1 and any(holder.passage is place.passage for holder in holders):
            return False
        if value.soft and holders:
            return False
        is_named = bool(place.clause.words & clause.words)
        if not is_named and (value.soft or not all(holder.passage.is_case for holder in holders)):
            return False
    if value.kind == "number" and any(other.kind == "money" for other in clause.values):  # a count, then
        theirs = [other for other in theirs if other.kind != "money"]
    unclaimed = (other for other in theirs if not any(same(ours, other) for ours in clause.values))
    return any(_competes(value, other, place) for other in unclaimed)


def _competes(value: Value, other: Value, place: Place) -> bool:
    if (value.kind, other.kind) == ("money", "number"):  # a record's prices have no currency
        return place.passage.is_record and all("key" in token.cues or token.value for token in place.clause.tokens)
    if (value.kind, other.kind) == ("number", "money"):  # and an answer may leave it out
        return value.amount >= 100 and 0.05 < other.amount / value.amount < 20
    return comparable(value, other) and not (other.soft and other.kind == "number" and value.amount > 20)


def _outdoes(
    inquiry: Inquiry, clause: Clause, own: frozenset[str], subject: frozenset[str], rival: Place, holder: Place
) -> bool:
    """Whether the rival is clearly closer to the claim than the clause that has the claim's value."""
    is_own_figure = holder.passage.is_case and bool(holder.passage.terms & clause.words or "you" in inquiry.claim.cues)
    if is_own_figure and not rival.passage.is_case:
        return False  # this customer's figure may differ from the usual one
    if holder.passage is rival.passage and (
        holder.clause.is_condition
        or ("otherwise" in holder.clause.cues and rival.clause.negations and not clause.negations)
        or "bound" in clause.cues & holder.clause.cues - rival.clause.cues
    ):
        return False  # a threshold of the same rule
    if holder.passage is rival.passage and clause.context & (holder.clause.words - rival.clause.words):
        return False  # "As you pay monthly, ...": an earlier clause picks the holder's branch of the rule
    if holder.passage is rival.passage and _is_chosen(inquiry, clause, holder.clause, rival.clause):
        return False
    if len(clause.values) > 1 and subject & holder.clause.terms - rival.clause.terms:
        return False  # the clause has a subject for each of its values
    in_one_list = holder.passage is rival.passage and not holder.passage.is_record and holder.clause.words - subject
    if in_one_list and subject & holder.clause.terms < subject & rival.clause.terms:
        return True
    ahead, behind = (inquiry.affinity(clause, place.clause, own) for place in (rival, holder))
    if subject & holder.clause.terms - rival.clause.about and behind * 1.5 > ahead:
        return False
    return ahead >= behind + (0.25 if holder.passage is rival.passage else 0.35)


def _is_chosen(inquiry: Inquiry, clause: Clause, branch: Clause, other: Clause) -> bool:
    """Of "$200 for a van and $400 for a truck", whether the talk before the claim names just this branch."""
    earlier = (inquiry.previous.terms if inquiry.previous else frozenset()) | inquiry.said.terms
    label = branch.words - other.words
    return bool(label) and label <= earlier and not other.words - branch.words <= earlier | clause.about
