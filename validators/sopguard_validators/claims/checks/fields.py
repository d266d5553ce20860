"""A value must be the one that the record gives for the field that the sentence names. It beats any arithmetic."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.values import is_read_back
from sopguard_validators.claims.concepts import CHOOSING, GENERIC, LIGHT, MONEY
from sopguard_validators.claims.evidence import MOST
from sopguard_validators.claims.inquiry import Inquiry, Mention
from sopguard_validators.claims.records import Field
from sopguard_validators.claims.sentences import terms_in, union
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.values import comparable, is_count, is_sum_of
from sopguard_validators.contract.findings import quote

_QUALIFIERS = frozenset({"total", "remain", "refund", "extra", "discount", "tax", "unit"})
"""Words that make another figure of a field: the total price is not the price."""
_PLANNED = frozenset({"book", "eta"})
"""A scheduled departure is the departure."""
_MAKING = frozenset({"book", "buy", "create", "issue", "order"})
_STATED_OUTRIGHT = frozenset({"total", "balance", "number"})
"""No sum of other figures can stand in for these."""
_NEIGHBOURS = 12


def check_field(inquiry: Inquiry) -> Claim | None:
    for mention in (mention for mention in inquiry.mentions if _is_stated(inquiry, mention)):
        if (field := _named_field(inquiry, mention)) and not _has_other_ground(inquiry, mention, field):
            return reasons.misplaced(inquiry.sentence, mention.text, field)
    return None


def check_count(inquiry: Inquiry) -> Claim | None:
    """As in "3 guests" or "Guests: 3", of a booking that lists two. A smaller number may speak of some of them."""
    for mention in inquiry.mentions[:_NEIGHBOURS]:
        clause = mention.clause
        if not mention.is_count or "computed" in clause.cues or not _is_stated(inquiry, mention):
            continue
        following = [token for token in clause.tokens[:MOST] if token.start > mention.start]
        noun = terms_in(following[:1]) if following else clause.terms
        owners = (name.record for name in inquiry.names if name.record.identity == (name.key, name.raw))
        lists = [items for owner in owners if (items := [c for c in owner.children[:MOST] if c.named == noun])]
        if noun and len({items[0].subject for items in lists}) == 1 and not is_read_back(inquiry, mention):
            longest = max(lists, key=len)
            if len(longest) < mention.value.amount:
                details = {"known": str(len(longest)), "value": quote(mention.text)}
                return reasons.MISPLACED_VALUE.given(inquiry.sentence, longest[0].lineage[1].source, **details)
    return None


def _is_stated(inquiry: Inquiry, mention: Mention) -> bool:
    is_fact = mention.clause.mood == "asserts" and not inquiry.supposes(mention.clause)
    return is_fact and mention.is_exact and not mention.label & CHOOSING


def _named_field(inquiry: Inquiry, mention: Mention) -> Field | None:
    label = mention.label - GENERIC
    fitting = (field for field in inquiry.evidence.fields_with(label) if _fits(field, mention, inquiry.name_terms))
    named = (field for field in fitting if inquiry.is_about(field.record))
    return max(named, key=lambda field: len(field.named & label), default=None)


def _fits(field: Field, mention: Mention, of_names: frozenset[str]) -> bool:
    """The label of an amount has all the words of the key. Keys of dates are wordier, so half of them will do."""
    if not field.value or (field.value.kind == "id") != (mention.value.kind == "id"):
        return False
    if mention.value.kind != "id" and not any(comparable(mention.value, known) for known in field.words.values[:2]):
        return False
    if mention.value.kind == "money" and is_count(field.value) and not field.named & (MONEY | {"price"}):
        return False
    own = field.named - GENERIC - _PLANNED or field.named - GENERIC
    own -= {"charge", "price"} if "total" in own else set()  # "the total" is the total price
    if own.isdisjoint(mention.label) or own & _QUALIFIERS != mention.label & _QUALIFIERS:
        return False
    if mention.value.kind in ("date", "time"):
        return 2 * len(own & mention.label) >= len(own)
    if is_count(mention.value):  # "2 free bags in economy" is not the count of economy seats
        return own == mention.clause.terms - GENERIC
    strays = mention.label - own - LIGHT - of_names
    return own <= mention.label and len(strays) <= (0 if field.value.kind == "id" else 2)


def _subject_words(field: Field) -> frozenset[str]:
    return union(other.named for other in field.record.fields[:_NEIGHBOURS] if other.is_identifying)


def _has_other_ground(inquiry: Inquiry, mention: Mention, named: Field) -> bool:
    """Whether the value fits the label somewhere too, or is the user's, or is a figure that the reply works out."""
    evidence, label = inquiry.evidence, mention.label - GENERIC
    holders = evidence.in_fields.holding(mention.value)
    for field in holders:
        beside = union(other.words.terms for other in field.record.fields[:_NEIGHBOURS] if not other.value)
        about = field.named | field.record.named
        is_vague = not about - GENERIC and (mention.value.kind != "date" or not named.named - GENERIC <= label)
        if is_vague or (about & _MAKING and label & _MAKING):
            return True
        telling = label - named.named - named.record.named - inquiry.name_terms - _subject_words(named)
        if about >= named.named & label or (about | beside | field.words.terms) & telling:
            return True
    if is_read_back(inquiry, mention) or any(p.terms & label for p in evidence.in_prose.holding(mention.value)):
        return True
    if any(comparable(mention.value, value) and value in inquiry.sentence.values for value in named.words.values):
        return True
    if mention.value.kind not in ("money", "number") or named.named & _STATED_OUTRIGHT:
        return False
    fellows = (field for field in evidence.fields_with(named.named) if inquiry.is_about(field.record))
    parts = [field.value for field in fellows if field.key == named.key and field.value]
    return (not holders and "computed" in inquiry.cues) or is_sum_of(mention.value, parts[:_NEIGHBOURS])
