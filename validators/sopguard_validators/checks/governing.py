"""What governs a part of an SOP: the negations and conditions that a reader of that part alone would not see."""

import re
from typing import Literal, NamedTuple, TypeAlias

from sopguard_validators.text.cues import (
    NAME_WITH_NO,
    ends_with_and,
    has_condition,
    has_negation,
    opens_with_and,
    opens_with_exception,
    states_rule,
)
from sopguard_validators.text.fold import fold
from sopguard_validators.text.layout import Layout, Sentence
from sopguard_validators.text.passages import Span

Certainty: TypeAlias = Literal["certain", "possible"]

_SHORT_LEAD_IN = 32
_REACH = 400
_CLAUSE_END = re.compile(r"[,、:()|】=→\t]|</?\w+>| - |--|\.{3}|(?<=[\u3400-\u9fff]) ")
_INDEPENDENT = re.compile(r"[;；؛]")
_LETTER = re.compile(r"[^\W\d_]")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_FIRST_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\W_]+(?:'[^\W_]+)?")
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,:/-]?\d|(?<=\d[.,:/-])\d")
_CROSSED_OUT = re.compile("[❌❎🚫⛔✗✘]")


class Loss(NamedTuple):
    certainty: Certainty
    left_out: str


def loss_of(layout: Layout, part: Span) -> Loss | None:
    """The gravest thing that copying only this part leaves out."""
    text = layout.text
    first, last = layout.at(part.start), layout.at(part.end - 1)
    words = part.of(text)
    before = _INDEPENDENT.split(text[max(first.span.start, part.start - _REACH) : part.start])[-1]
    rest = text[part.end - 1 : min(last.span.end, part.end + _REACH)]  # from its last character, which may be a ";"
    own_clause, *later = _INDEPENDENT.split(rest)
    after = own_clause[1:]

    found: list[tuple[Certainty | None, str]] = [
        ("certain" if _INSIDE_NUMBER.match(text, part.start) else _lost_before(before, words), before),
        ("certain" if _INSIDE_NUMBER.match(text, part.end) else _lost_after(words, after), after),
        *((_lost_above(text, lead_in, words), lead_in.span.of(text)) for lead_in in first.lead_ins()),
        *(("possible", clause) for clause in later[:1] if _is_dangling_exception(clause)),
    ]
    if not later and (exception := _exception_to(text, last)):
        found.append(("possible", exception.span.of(text)))
    if last.list_end and not last.is_title and not _ALPHANUMERIC.search(rest, 1):
        ending = " ".join(fold(words).split()[-2:])
        found.append(("certain" if has_condition(ending) else "possible", text[last.span.end : last.list_end]))
    losses = [Loss(certainty, left_out) for certainty, left_out in found if certainty]
    return min(losses, key=lambda loss: loss.certainty != "certain", default=None)


def whole_of(layout: Layout, part: Span) -> Span:
    """The least stretch around a part that leaves nothing out."""
    text = layout.text
    first, last = layout.at(part.start), layout.at(part.end - 1)
    for lead_in in list(first.lead_ins()):
        if _lost_above(text, lead_in, text[first.span.start : part.end]):
            first = lead_in
    last = _exception_to(text, last) or last
    return Span(first.span.start, last.span.end if last.is_title else last.list_end or last.span.end)


def is_crossed_out(sentence: str) -> bool:
    """Whether a sign such as ❌ forbids what follows it."""
    return _CROSSED_OUT.match(sentence.lstrip("*_")) is not None and not sentence.isupper()


def _lost_above(text: str, lead_in: Sentence, words: str) -> Certainty | None:
    """Under "Never:" or "If the customer is a minor:", a list item does not stand alone."""
    said = fold(lead_in.span.of(text)[-_REACH:]).strip("#*_ ")
    is_a_ban = _negates(said) and (len(said) <= _SHORT_LEAD_IN or (states_rule(said) and not lead_in.is_title))
    if is_a_ban and not _stands_as_rule(fold(words[:_REACH])):
        return "certain"
    if text[lead_in.span.start] == "#":
        return None
    if has_condition(_first_word(said)):
        return "certain"
    is_unspaced = " " not in said  # a condition may then close its clause instead of opening it
    return "possible" if has_condition(said) and (is_unspaced or states_rule(said)) else None


def _lost_before(before: str, words: str) -> Certainty | None:
    if not _LETTER.search(before):
        return "certain" if _CROSSED_OUT.search(before) and not _negates(fold(words)) else None
    before, words = fold(before), fold(words)
    clauses = _CLAUSE_END.split(before)
    joined = ends_with_and(before) or opens_with_and(words)
    same_clause = "" if joined else clauses[-1]
    if (
        has_condition(before)
        or _negates(same_clause)
        or (has_negation(same_clause + words) and not has_negation(words))
    ):
        return "certain"
    if _negates(before) and not states_rule(words):
        # A label, or a whole clause before ", and", may keep its negation to itself.
        is_a_label = before.rstrip("*_ ").endswith(":") and not states_rule(before)
        return "possible" if is_a_label or (joined and len(clauses) == 2) else "certain"
    opening_phrase = not joined and before.rstrip().endswith(",") and not states_rule(before)
    return "possible" if opening_phrase or _LETTER.search(same_clause) else None


def _lost_after(words: str, after: str) -> Certainty | None:
    if not _ALPHANUMERIC.search(after):
        return None
    words, after = fold(words), fold(after)
    same_clause, *later = _CLAUSE_END.split(words[-1] + after)
    same_clause, later = same_clause[1:], list(filter(_ALPHANUMERIC.search, later))
    if opens_with_and(after):
        return "possible" if has_condition(same_clause) else None
    if has_condition(same_clause) or (has_negation(words + same_clause) and not has_negation(words)):
        return "certain"
    # A condition that is followed by a consequence of its own may be a new rule: ", if asked, explain".
    if later and (opens_with_exception(later[0]) or (len(later) == 1 and _narrows(later[0]))):
        return "certain"
    return "possible" if _ALPHANUMERIC.search(same_clause) or has_condition(after) else None


def _narrows(clause: str) -> bool:
    """It opens as "if ..." or "but only ..." does."""
    opening = " ".join(clause.split()[:2])
    return has_condition(_first_word(clause)) or (has_condition(opening) and states_rule(opening))


def _exception_to(text: str, rule: Sentence) -> Sentence | None:
    following = rule.following
    is_one = following and _is_dangling_exception(following.span.of(text))
    return following if is_one and not _is_dangling_exception(rule.span.of(text)) else None


def _is_dangling_exception(clause: str) -> bool:
    """A clause such as "Unless a manager agrees." has no rule of its own, so it belongs to the one before."""
    return opens_with_exception(fold(clause[:_SHORT_LEAD_IN])) and not _CLAUSE_END.search(fold(clause))


def _stands_as_rule(folded: str) -> bool:
    return states_rule(folded) or _negates(folded)


def _negates(folded: str) -> bool:
    return has_negation(NAME_WITH_NO.sub("", folded)) or _CROSSED_OUT.search(folded) is not None


def _first_word(folded: str) -> str:
    found = _FIRST_WORD.search(folded)
    return found[0] if found else ""
