"""A customer must not be given another tier, class or plan than the record's."""

from itertools import pairwise

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import CHOOSING, LIGHT
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.sentences import DENIAL, union
from sopguard_validators.claims.shapes import Claim

_MOST = 20


def check_option(inquiry: Inquiry) -> Claim | None:
    """ "As a gold member", where the record has silver and the policy speaks of both gold and silver members."""
    sentence, evidence = inquiry.sentence, inquiry.evidence
    if inquiry.terms & CHOOSING or sentence.cues & {"condition", "or", "only", "other"} or "you" not in sentence.cues:
        return None
    for clause in (clause for clause in sentence.asserted[:_MOST] if not clause.cues & (DENIAL | {"modal"})):
        for word, key in pairwise(token.term for token in clause.tokens[:_MOST]):
            keyed = evidence.fields_with([key]) if word and key not in LIGHT else []
            fields = [field for field in keyed if field.named == {key} and inquiry.is_about(field.record)]
            on_record = union(field.words.terms for field in fields)
            if on_record and on_record.isdisjoint(sentence.terms):
                rules = (pairwise(rule.sentence.tokens) for rule in evidence.nearest(frozenset({key}), _MOST))
                kinds = {one.term for pairs in rules for one, other in pairs if other.term == key}
                if word in kinds and on_record <= kinds:
                    return reasons.CONTRADICTED.given(sentence, fields[0].record.source)
    return None
