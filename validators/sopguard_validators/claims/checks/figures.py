"""A rule that is told back must keep its own figure, and not take that of another rule."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.values import is_read_back
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.inquiry import Inquiry, Mention
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.sentences import DENIAL, union
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.values import Value, comparable, is_sum_of, same
from sopguard_validators.contract.findings import quote

_MOST = 20


def check_figure(inquiry: Inquiry) -> Claim | None:
    evidence = inquiry.evidence
    for mention in () if "computed" in inquiry.cues else inquiry.mentions[:_MOST]:
        value = mention.value
        is_alone = sum(comparable(value, other) for other in mention.clause.values[:_MOST]) == 1
        if value.kind in ("number", "id") or mention.clause.cues & DENIAL or not is_alone:
            continue
        if evidence.in_fields.holding(value) or is_read_back(inquiry, mention):
            continue
        for passage in (near for near in inquiry.nearest[:2] if _own_figure(near, mention, frozenset())):
            holders = evidence.in_prose.holding(value)[:_MOST]
            held = union(_terms_beside(holder, value) for holder in holders) & inquiry.terms
            is_translated = any(each.language.code != inquiry.case.language.code for each in (passage, *holders))
            if holders and not is_translated and (known := _own_figure(passage, mention, held)):
                text = quote(mention.text)
                return reasons.MISPLACED_VALUE.given(inquiry.sentence, passage.source, known=known, value=text)
    return None


def _own_figure(passage: Passage, mention: Mention, held: frozenset[str]) -> str | None:
    """The figure of a clause that has most of the claim's words, and all of them that the value's own passages have."""
    terms = mention.clause.terms
    for clause in passage.sentence.clauses:
        rivals = [t for t in clause.tokens if t.value and t.value.kind == mention.value.kind and not t.value.soft]
        shared = terms & clause.terms
        is_elliptic = any(same(mention.value, other) for other in passage.sentence.values) and len(shared) < len(terms)
        is_multiple = is_sum_of(mention.value, [rival.value for rival in rivals[:_MOST] if rival.value])
        if (
            rivals
            and not (is_elliptic or is_multiple)
            and shared - held - LIGHT
            and held <= shared
            and 2 * len(shared) >= len(terms) > 1
        ):
            return quote(passage.text[rivals[0].start : rivals[0].end])
    return None


def _terms_beside(passage: Passage, value: Value) -> frozenset[str]:
    """The words of a passage, without those of the clauses that give other figures of the same kind."""
    terms = passage.lead_in.terms if passage.lead_in else frozenset()
    for clause in passage.sentence.clauses:
        alike = [other for other in clause.values if comparable(value, other)]
        if not alike or any(same(value, other) for other in alike):
            terms |= clause.terms
    return terms
