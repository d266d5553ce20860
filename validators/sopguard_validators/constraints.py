"""Constraints are word-for-word copies of the SOP's hard rules, with whatever governs them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sopguard_validators.findings import Code, Finding, quote
from sopguard_validators.text.cues import ends_with_and, has_condition, has_negation, opens_with_and, states_rule
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import Lines, Span, merge, sentences

NOT_A_COPY = Code(
    "constraint.not_a_copy",
    "error",
    "A constraint is not a word-for-word copy of anything in the SOP.",
    "Copy the SOP's wording, or drop the constraint.",
)
NOT_RETAINED = Code(
    "constraint.not_retained",
    "error",
    "A constraint was moved out of `instructions` instead of copied.",
    "Keep the rule in `instructions` too.",
)
CUT = Code(
    "constraint.cut",
    "error",
    "A constraint leaves out a negation or a condition that governs it, in its sentence or in the line that "
    "introduces its list.",
    "Copy the whole rule.",
)
PARTIAL = Code(
    "constraint.partial",
    "warning",
    "A constraint is part of a sentence, and the part left out may narrow it.",
    "Copy the whole sentence, or approve the draft if the part stands alone.",
)
CODES = (NOT_A_COPY, NOT_RETAINED, CUT, PARTIAL)

_MOST_OCCURRENCES = 8
_MOST_LIST_ITEMS = 30
_SHORT_LEAD_IN = 32
_REACH = 400
_BULLET = re.compile(r"[ \t]*(?:[-*+•·>]\s+|[•·]|\(?(?:\d{1,3}|[a-z])[.)]\s+|\d{1,3}、)")
_CLAUSE_END = re.compile(r"[,，،、:：()（）|】]| [-–—] |—")
_INDEPENDENT = re.compile(r"[;；؛]")
_WORD = re.compile(r"[^\W\d_]")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|«[^«»]*»|「[^「」]*」|`[^`]*`")
_FENCED = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.MULTILINE | re.DOTALL)


class _Loss(NamedTuple):
    code: Code
    left_out: str
    whole: Span
    """The copy that would lose nothing."""


class _Sop:
    """An SOP, and what stands around any part of it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def sentences(self) -> list[Span]:
        return list(sentences(self.text))

    def copies(self, constraint: str) -> list[Span]:
        return list(islice(occurrences(constraint, self.text), _MOST_OCCURRENCES))

    def loss(self, copy: Span) -> _Loss | None:
        """What a reader of this part alone would not know."""
        first, last = self._index(copy.start), self._index(copy.end - 1)
        whole = Span(self._without_bullet(first).start, self.sentences[last].end)
        before = _INDEPENDENT.split(self.text[max(whole.start, copy.start - _REACH) : copy.start])[-1]
        after = _INDEPENDENT.split(self.text[copy.end : min(whole.end, copy.end + _REACH)])[0]
        words = copy.of(self.text)
        if lead_in := self._governing_lead_in(first, words):
            return _Loss(CUT, lead_in.of(self.text), Span(lead_in.start, whole.end))
        if _INDEPENDENT.match(words[-1]):
            after = ""
        lost = [(_lost_before(before, words), before), (_lost_after(words, after), after)]
        return next(
            (_Loss(code, text, whole) for code in (CUT, PARTIAL) for found, text in lost if found is code), None
        )

    def rules(self) -> Iterator[Span]:
        fenced = [Span(*block.span()) for block in _FENCED.finditer(self.text)]
        for index in range(len(self.sentences)):
            span = self._without_bullet(index)
            words = span.of(self.text)
            if words.endswith(("?", "？", "؟")) or not states_rule(fold(_QUOTED.sub(" ", words))):
                continue
            if any(block.start <= span.start < block.end for block in fenced):
                continue
            if not _introduces(words):
                yield loss.whole if (loss := self.loss(span)) else span
            elif not words.startswith("#") and (end := self._end_of_list(index)):
                yield Span(span.start, end)

    def _index(self, offset: int) -> int:
        return max(0, bisect_right(self.sentences, offset, key=lambda span: span.start) - 1)

    def _without_bullet(self, index: int) -> Span:
        start, end = self.sentences[index]
        bullet = _BULLET.match(self.text, start, end)
        return Span(bullet.end() if bullet else start, end)

    def _in_list(self, index: int) -> bool:
        start = self.sentences[index].start
        line_start = self.text.rfind("\n", max(0, start - 2 * _REACH), start) + 1
        return _BULLET.match(self.text, line_start) is not None

    def _end_of_list(self, index: int) -> int | None:
        end = None
        for following in range(index + 1, min(len(self.sentences), index + _MOST_LIST_ITEMS)):
            if not self._in_list(following):
                break
            end = self.sentences[following].end
        return end

    def _governing_lead_in(self, index: int, words: str) -> Span | None:
        """Under "Never:" or "If the customer is a minor:", a list item does not stand alone."""
        for earlier in range(index - 1, max(-1, index - _MOST_LIST_ITEMS), -1):
            if not self._in_list(earlier + 1):
                return None
            span = self._without_bullet(earlier)
            if _introduces(lead_in := span.of(self.text)):
                folded = fold(lead_in).strip("#*_ ")
                negates = len(folded) <= _SHORT_LEAD_IN and has_negation(folded) and not states_rule(fold(words))
                conditions = not lead_in.startswith("#") and has_condition(folded.split(" ", 1)[0])
                return span if negates or conditions else None
        return None


def check_constraints(source: str, instructions: str, constraints: Sequence[str]) -> list[Finding]:
    sop = _Sop(source)
    found = (_check(sop, instructions, constraint) for constraint in dict.fromkeys(constraints))
    return [finding for finding in found if finding]


def find_constraints(instructions: str) -> tuple[str, ...]:
    """The sentences that forbid or require something, each with the lead-in that governs it."""
    return tuple(dict.fromkeys(span.of(instructions) for span in merge(_Sop(instructions).rules())))


def whole_copies(instructions: str, constraints: Sequence[str]) -> list[str | None]:
    """For each constraint, the text's own wording of it, widened until nothing is lost. None where it is no copy."""
    sop = _Sop(instructions)
    copies: list[str | None] = []
    for constraint in constraints:
        losses = {copy: sop.loss(copy) for copy in sop.copies(constraint)}
        spans = [copy for copy, loss in losses.items() if not loss] or [loss.whole for loss in losses.values() if loss]
        copies.append(spans[0].of(instructions) if spans else None)
    return copies


def _check(sop: _Sop, instructions: str, constraint: str) -> Finding | None:
    if not (copies := sop.copies(constraint)):
        return NOT_A_COPY.found(f"the SOP does not say {quote(constraint)}")
    if not any(occurrences(constraint, instructions)):
        code, message = NOT_RETAINED, f"{quote(constraint)} is a constraint, but is missing from instructions"
    elif (loss := sop.loss(copies[0])) and all(map(sop.loss, copies[1:])):
        code, message = loss.code, f"{quote(constraint)} leaves out {quote(loss.left_out)}"
    else:
        return None
    return code.found(message, Lines(sop.text).number(copies[0].start))


def occurrences(constraint: str, text: str) -> Iterator[Span]:
    """Blank space may differ; nothing else may."""
    words = constraint.strip()
    if not any(map(str.isalnum, words)):
        return
    if (start := text.find(words)) < 0:
        yield from (Span(*found.span()) for found in re.finditer(r"\s+".join(map(re.escape, words.split())), text))
    while start >= 0:
        yield Span(start, start + len(words))
        start = text.find(words, start + 1)


def _introduces(sentence: str) -> bool:
    return sentence.startswith("#") or sentence.rstrip("*_ ").endswith((":", "："))


def _lost_before(before: str, words: str) -> Code | None:
    if not _WORD.search(before):
        return None
    before, words = fold(before), fold(words)
    joined = ends_with_and(before) or opens_with_and(words)
    same_clause = "" if joined else _CLAUSE_END.split(before)[-1]
    if has_condition(before) or has_negation(same_clause) or (has_negation(before) and not states_rule(words)):
        return CUT
    if has_negation(same_clause + words) and not has_negation(words):
        return CUT
    opening_phrase = not joined and before.rstrip().endswith(",") and not states_rule(before)
    return PARTIAL if opening_phrase or _WORD.search(same_clause) else None


def _lost_after(words: str, after: str) -> Code | None:
    if not any(map(str.isalnum, after)):
        return None
    words, after = fold(words), fold(after)
    if opens_with_and(after.lstrip(", ")):
        return None
    same_clause = "" if _CLAUSE_END.match(words[-1]) else _CLAUSE_END.split(after)[0]
    if has_condition(after) or (has_negation(words + same_clause) and not has_negation(words)):
        return CUT
    return PARTIAL if any(map(str.isalnum, same_clause)) else None
