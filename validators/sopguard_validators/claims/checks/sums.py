"""Choose what a figure may have been worked out from. Given enough operands, some sum yields almost anything."""

from collections.abc import Iterable

from sopguard_validators.claims.arithmetic import Operands, derive
from sopguard_validators.claims.concepts import PAYMENTS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.statements import Clause, union
from sopguard_validators.claims.values import Value, comparable

_MOST_STATED = 14
_MOST_LATER = 6


def sure_working(inquiry: Inquiry, clause: Clause, value: Value) -> str | None:
    """From the few passages that the claim and the question are plainly about. Enough to support a figure."""
    asked = inquiry.sentence.terms | inquiry.said.terms
    rules = [passage for passage in _closest(inquiry, clause) if not passage.is_case and passage.terms & asked]
    return derive(value, _operands(inquiry, value, [*rules[:1], *inquiry.facts[:2], *rules[1:2]]))


def possible_working(inquiry: Inquiry, clause: Clause, value: Value, *, contested: bool) -> str | None:
    """From a wider choice. Enough not to block a figure. It is `contested` if a source gives it to something else."""
    if not contested and (working := _worked_later(inquiry, value)):
        return working
    if not _shows_a_sum(inquiry, clause, value, contested):
        return None
    near = _closest(inquiry, clause)
    far = inquiry.evidence.with_kind("duration" if value.kind in ("date", "time") else "percent")[:3]
    if any(_is_given(clause, value, field) for passage in inquiry.facts for field in passage.statement.clauses):
        far = []
    passages = [*near[:2], *inquiry.facts[:4], *near[2:4], *far]
    return sure_working(inquiry, clause, value) or derive(value, _operands(inquiry, value, passages))


def _shows_a_sum(inquiry: Inquiry, clause: Clause, value: Value, contested: bool) -> bool:
    """False for a claim that merely restates a rule with another figure."""
    beside = [other for other in inquiry.claim.values if other != value]
    if "total" in inquiry.claim.cues or inquiry.said.values:
        return True
    if _copies_a_rule(inquiry, clause, value):
        return False
    if clause.words & inquiry.case_terms:
        return True
    if contested:
        return len(clause.values) > 1 or (value.kind != "number" and any(other.kind != value.kind for other in beside))
    rules = (
        theirs for passage, theirs in inquiry.places if not passage.is_case and not theirs.words & inquiry.case_terms
    )
    copies = len(clause.words) >= 2 and any(
        clause.words <= rule.about and _is_given(clause, value, rule) for rule in rules
    )
    return bool(beside) or not copies


def _copies_a_rule(inquiry: Inquiry, clause: Clause, value: Value) -> bool:
    """Whether a clause has one figure for what a rule has a figure for, and no record has a quantity to apply it to."""
    words = inquiry.evidence.known(frozenset(token.term for token in clause.tokens if token.term and not token.period))
    if not words or len(clause.values) > 1 or "you" in inquiry.claim.cues:
        return False
    counted = union(field.words for field in inquiry.fields if field.values) - PAYMENTS
    rules = (rule for passage, rule in inquiry.places if not passage.is_case and words <= rule.about)
    figures = (other for rule in rules if not rule.words & counted for other in rule.values)
    return any(value.per == other.per and comparable(value, other) for other in figures)


def _is_given(clause: Clause, value: Value, theirs: Clause) -> bool:
    """Whether a source clause on the same matter has a figure of this kind already."""
    return bool(theirs.words & clause.words) and any(comparable(value, other) for other in theirs.values)


def _closest(inquiry: Inquiry, clause: Clause) -> list[Passage]:
    valued = (passage for passage in inquiry.nearest if passage.statement.values)
    return sorted(valued, key=lambda passage: -inquiry.evidence.mass(clause.words & passage.terms))


def _operands(inquiry: Inquiry, value: Value, passages: Iterable[Passage]) -> Operands:
    """A later step may build on an earlier figure of the answer, which is checked in its own turn."""
    earlier = inquiry.answer.values[: inquiry.answer.values.index(value)][-_MOST_STATED:]
    beside = [
        other
        for other in inquiry.claim.values[:_MOST_STATED]
        if other != value and (other.kind != value.kind or other in earlier or inquiry.evidence.holding(other))
    ]
    sourced: list[Value] = []
    batches: list[float] = []
    for passage in passages:
        for other in passage.statement.values:
            # A bare number in a policy is a limit, a name or a batch ("per 100 cards"), and seldom a quantity.
            if other.kind == "number" and value.kind != "number" and not passage.is_case:
                batches.append(other.amount)
            else:
                sourced.append(other)
    return Operands([*beside, *reversed(earlier), *inquiry.said.values[-_MOST_STATED:]], sourced, batches)


def _worked_later(inquiry: Inquiry, value: Value) -> str | None:
    """A result often comes before its working: "£86. That is £64 for the jab and £22 for the chip"."""
    later = inquiry.answer.values[inquiry.answer.values.index(value) + 1 :][:_MOST_LATER]
    sourced = [other for other in later if other.soft or inquiry.evidence.holding(other) or inquiry.said.gave(other)]
    # A step on the way must follow without the result, or a wrong result and a wrong step would excuse each other.
    prices = [other for passage in _priced(inquiry) for other in passage.statement.values]
    known = Operands([*sourced, *inquiry.said.values[-_MOST_LATER:]], prices)
    steps = [other for other in later if other not in sourced and derive(other, known)]
    return derive(value, Operands([*steps, *sourced], ()))


def _priced(inquiry: Inquiry) -> list[Passage]:
    """The passages with figures that bear most on the answer and the question."""
    found = inquiry.evidence.search(dict.fromkeys(inquiry.answer.terms | inquiry.said.terms, 1.0), _MOST_LATER)
    return [passage for passage in found if passage.statement.values and not passage.is_record][:3]
