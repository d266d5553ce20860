"""What one order, flight or product has must not be given for another."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.values import has_ground_in_prose
from sopguard_validators.claims.concepts import CHANGES, LIGHT
from sopguard_validators.claims.inquiry import Inquiry, Mention
from sopguard_validators.claims.records import Field, Record
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.values import comparable, is_sum_of, same

_MOST = 30
_ASIDE = re.compile(r"(?:\(|\bid:)[*`# ]*$", re.IGNORECASE)
"""What sets a value right after a name: "Desk Lamp (item ID: 123)"."""
_REACH = 50


def check_twin(inquiry: Inquiry) -> Claim | None:
    if "other" in inquiry.cues or not inquiry.evidence.fields:
        return None
    for text, own in chain(_misplaced_values(inquiry), _misplaced_words(inquiry)):
        return reasons.misplaced(inquiry.sentence, text, own)
    return None


def _misplaced_values(inquiry: Inquiry) -> Iterator[tuple[str, Field]]:
    evidence, stated = inquiry.evidence, inquiry.sentence.values[:_MOST]
    for mention in inquiry.mentions[:_MOST]:
        value = mention.value
        if not mention.is_exact or mention.is_count:
            continue
        holders = evidence.in_fields.holding(value)
        is_on_record = not inquiry.supposes(mention.clause) and all("total" in field.named for field in holders)
        if "total" in mention.label and not is_on_record:
            continue
        own = _own_fields(_subjects(inquiry, mention), holders)
        known = [known for field in own for known in field.words.values if comparable(value, known)]
        is_compared = any(comparable(other, each) and same(other, each) for each in known for other in stated)
        if known and not (is_compared or is_sum_of(value, known[:_MOST]) or has_ground_in_prose(inquiry, mention)):
            yield mention.text, own[0]


def _subjects(inquiry: Inquiry, mention: Mention) -> list[Field]:
    """The names that a value belongs to. Where one thing is changed for another, only a name right before it."""
    before = inquiry.sentence.text[max(mention.start - _REACH, 0) : mention.start]
    if _ASIDE.search(before):
        for last in [name for name in inquiry.evidence.named_in(before) if not name.value][-1:]:
            if last.words.terms & mention.label or mention.label <= LIGHT:
                return [name for name in inquiry.names if name.raw == last.raw]
    if inquiry.sentence.terms & CHANGES:
        return []
    if not inquiry.names and not inquiry.supposes(mention.clause):
        return _described(inquiry, mention)
    changing = (line for line in inquiry.line.lead_ins if line.sentence.terms & CHANGES)
    replaced = {name.record for line in changing for name in inquiry.case.names[line]}
    return [name for name in inquiry.names if name.record not in replaced]


def _described(inquiry: Inquiry, mention: Mention) -> list[Field]:
    """With no id or name, one kind of word before the value may say which record: "the cardiology visit is on"."""
    fields = (field for field in inquiry.evidence.fields_with(mention.label - LIGHT) if field.record.parent)
    kinds = [f for f in fields if f.words.terms and not f.words.values and f.words.terms <= mention.label]
    return kinds if len({field.key for field in kinds}) == 1 else []


def _misplaced_words(inquiry: Inquiry) -> Iterator[tuple[str, Field]]:
    for clause, holders in inquiry.words_on_record:
        own = [] if inquiry.supposes(clause) else _own_fields(inquiry.names, holders)
        if own and not is_told(inquiry, own, holders[0]) and "status" not in own[0].named:
            yield str(holders[0].raw), own[0]


def is_told(inquiry: Inquiry, own: Sequence[Field], other: Field) -> bool:
    """Whether the reply may give the right word too, as it does when it compares the two."""
    differences = (field.words.terms - other.words.terms for field in own)
    return any(not terms or terms & inquiry.case.terms for terms in differences)


def _own_fields(subjects: Sequence[Field], holders: Sequence[Field]) -> list[Field]:
    """What the named records have in the place where only their twins have a value.

    A twin has the same kind of id or name as a named record, and another one.
    """
    itself = {(field.key, field.raw) for field in holders}
    names = [name for name in subjects if (name.key, name.raw) not in itself]
    given = {(name.key, name.raw) for name in names}
    keys = {key for key, _ in given}
    if not holders or len(holders) > _MOST or holders[0].key in keys:  # a second id of one kind is a second subject
        return []
    for holder in holders:
        marks = {(field.key, field.raw) for record in holder.record.lineage for field in record.fields[:_MOST]}
        if not (differing := {key for key, _ in marks} & keys - {key for key, _ in marks & given}):
            return []
    records = (each for name in names[:_MOST] if name.key in differing for each in _within(name.record, holder))
    return [field for record in records for field in record.fields[:_MOST] if field.key == holder.key]


def _within(record: Record, holder: Field) -> list[Record]:
    return [record, *(child for child in record.children[:_MOST] if child.name == holder.record.name)]
