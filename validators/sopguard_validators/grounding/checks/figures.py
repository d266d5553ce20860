"""Every value of a claim must come from a source, and belong there to what the claim gives it to."""

from collections.abc import Iterator

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.arithmetic import Operands, derive
from sopguard_validators.grounding.evidence import Passage, Place
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause
from sopguard_validators.grounding.values import CONTACTS, Value, comparable, same


def check_values(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.claim.clauses:
        for token, value in clause.valued:
            holders = inquiry.evidence.holding(value)
            rival = _rival(inquiry, clause, value, holders)
            if holders and not rival:
                continue
            if _is_excused(inquiry, clause, value, rival) or (
                _may_be_worked_out(inquiry, clause, value, bool(holders)) and working(inquiry, clause, value)
            ):
                continue
            reason = reasons.UNKNOWN_CONTACT if value.kind in CONTACTS else reasons.UNKNOWN_VALUE
            reason = reasons.MISPLACED_VALUE if holders else reason
            return reason.given(inquiry.claim, rival and rival.passage, value=inquiry.cite(token))
    return None


def _may_be_worked_out(inquiry: Inquiry, clause: Clause, value: Value, contested: bool) -> bool:
    """Some sum will yield almost any figure. One that the sources contest needs signs that a sum was done."""
    if not contested or "total" in inquiry.claim.cues or inquiry.said.values or clause.words & inquiry.case_terms:
        return True
    return len(clause.values) > 1 or any(
        other.kind != value.kind for other in inquiry.claim.values if value.kind != "number"
    )


def working(inquiry: Inquiry, clause: Clause, value: Value) -> str | None:
    """How a value follows from the sources, if the claim is not simply restating one of them with another value."""
    beside = [other for other in inquiry.claim.values if other != value]
    if not beside and not inquiry.said.values and "total" not in clause.cues and _restates(inquiry, clause, value):
        return None
    earlier = _earlier(inquiry, value)
    stated = [
        other for other in beside if other.kind != value.kind or other in earlier or inquiry.evidence.holding(other)
    ]
    sourced = [other for passage in _operand_passages(inquiry, clause, value) for other in passage.statement.values]
    return derive(value, Operands([*stated, *reversed(earlier), *inquiry.said.values], sourced))


def _earlier(inquiry: Inquiry, value: Value) -> list[Value]:
    """A later step may build on an earlier one, which is checked in its own turn."""
    values = [other for claim in inquiry.answer for other in claim.values]
    return values[: values.index(value)]


def _operand_passages(inquiry: Inquiry, clause: Clause, value: Value) -> Iterator[Passage]:
    near = [passage for passage in inquiry.nearest if passage.statement.values]
    near.sort(key=lambda passage: -inquiry.evidence.mass(clause.words & passage.terms))
    yield from near[:2]
    yield from inquiry.facts[:4]
    yield from near[2:4]
    wanted = "duration" if value.kind in ("date", "time") else "percent"
    yield from inquiry.evidence.with_kind(wanted)[:3]


def _restates(inquiry: Inquiry, clause: Clause, value: Value) -> bool:
    return len(clause.words) >= 2 and any(
        clause.words <= theirs.words | theirs.context and any(comparable(value, other) for other in theirs.values)
        for passage, theirs in inquiry.places
        if not passage.is_case and not clause.words & inquiry.case_terms
    )


def _is_excused(inquiry: Inquiry, clause: Clause, value: Value, rival: Place | None) -> bool:
    """A figure that the user gave may be reasoned about. Whether it is stated as fact is another check's matter."""
    if inquiry.said.gave(value):
        return rival is None or not (rival.passage.is_case or _is_echo(clause, rival.clause))
    if value.kind == "weekday" and rival:
        days = [other.amount for other in rival.passage.statement.values if other.kind == "weekday"]
        return len(days) > 1 and min(days) <= value.amount <= max(days)
    if value.amount == 0 and value.kind in ("money", "number", "percent"):
        return rival is None
    if "approximate" in clause.cues and value.amount:
        near = (other for passage in inquiry.nearest for other in passage.statement.values)
        if any(other.kind in (value.kind, "number") and abs(other.amount / value.amount - 1) <= 0.06 for other in near):
            return True
    return value.soft and rival is None


def _is_echo(ours: Clause, theirs: Clause) -> bool:
    return (
        len(ours.words) >= 2 and ours.words <= theirs.words | theirs.context and "bound" not in theirs.cues - ours.cues
    )


def _rival(inquiry: Inquiry, clause: Clause, value: Value, holders: list[Place]) -> Place | None:
    """A source clause that is about the claim's subject, more than any holder of the value is, with another value."""
    own = frozenset({value.key})
    subject = inquiry.evidence.known(clause.terms - own)
    if len(subject) < 2:
        subject |= inquiry.evidence.known(clause.context)
    rivals = [
        place
        for place in inquiry.places
        if any(_competes(value, other, place) and not _is_claimed(other, clause) for other in place.clause.values)
        and not any(same(value, other) for other in place.clause.values)
        and not (place.passage.is_record and holders and len(clause.values) > 1 and place.passage is holders[0].passage)
        and not (
            place.passage.is_record
            and (value.soft or any(not h.passage.is_case for h in holders))
            and not place.clause.words & clause.words
        )
    ]
    if not rivals:
        return None
    rival = max(rivals, key=lambda place: inquiry.affinity(clause, place.clause, own))
    about_rival = rival.clause.terms | rival.clause.context
    if inquiry.evidence.share(subject, about_rival) < (0.7 if value.soft else 0.5):
        return None
    thin = len(subject & about_rival) < 2 and not any(holder.passage is rival.passage for holder in holders)
    if thin and (value.soft or inquiry.evidence.share(rival.clause.words, inquiry.assertion.sentence) < 0.5):
        return None
    score = inquiry.affinity(clause, rival.clause, own)
    for holder in holders:
        if (
            holder.passage.is_case
            and not rival.passage.is_case
            and (holder.passage.terms & clause.words or "you" in clause.cues)
        ):
            return None
        if (
            holder.passage is rival.passage
            and not holder.passage.is_record
            and subject & holder.clause.terms < subject & rival.clause.terms
            and holder.clause.words - subject
        ):
            continue
        theirs = inquiry.affinity(clause, holder.clause, own)
        lead = 0.25 if holder.passage is rival.passage else 0.35
        if theirs + lead > score or (subject & holder.clause.terms - about_rival and theirs * 1.5 > score):
            return None
    return rival


def _competes(value: Value, other: Value, place: Place) -> bool:
    """A record's prices have no currency, and an answer may leave it out."""
    if {value.kind, other.kind} == {"money", "number"}:
        return (
            place.passage.is_record and all("key" in token.cues or token.value for token in place.clause.tokens)
            if value.kind == "money"
            else value.amount >= 100 and 0.05 < other.amount / value.amount < 20
        )
    return comparable(value, other) and not (other.soft and other.kind == "number" and value.amount > 20)


def _is_claimed(other: Value, clause: Clause) -> bool:
    return any(same(ours, other) for ours in clause.values)
