"""A sentence that holds a timeout rule may hold business too. Tell its clauses apart."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, TypeAlias

from sopguard_validators.text.cues import states_rule
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run

Verdict: TypeAlias = Literal["rule", "unclear", "business"]

TIMER_TALK = (
    k.IDLE | k.FIXED | k.TIMER | k.RESTART | k.TOTAL | k.FROM_REMINDER | k.MAYBE_SILENCE | k.RUNNING | k.STACKED
)
BUSINESS = k.THINGS | k.QUALIFIER | k.NUMBER | k.WAITS | k.OTHER_SILENCE
_CORE = (
    TIMER_TALK
    | k.WAITS
    | k.TYPICAL
    | k.COUNT
    | k.ANNOUNCED
    | k.BEFORE_END
    | k.CAP
    | k.SECOND
    | k.THIRD
    | k.KEPT_OPEN
    | k.BEGIN
)
_FRAGMENT = 3
"""No business rule fits in so few words."""


def sort_clauses(part: Part) -> Iterator[tuple[Span, Verdict]]:
    """The stretches of a part between its commas and conjunctions, each with the break that opens it."""
    stretches = list(_stretches(part))
    core = [index for index, stretch in enumerate(stretches) if stretch.kinds & _CORE]
    if len(core) in (0, len(stretches)):
        yield part.span, "rule"
        return
    for index, stretch in enumerate(stretches):
        span = part.sentence.locate(stretch.start, stretch.end)
        if index < core[0] and _is_another_order(part, stretch, stretches[index + 1]):
            yield span, "business"
            continue
        if stretch.kinds & _CORE or stretch.end - stretch.start <= _FRAGMENT:
            yield span, "rule"
            continue
        is_rule = states_rule(fold(span.of(part.sentence.source)))
        if index < core[0] and not part.run.start:
            yield span, _of_opening(stretch, is_rule, is_a_reason=gives_a_reason(part.run.cues))
        else:
            yield span, _of_addition(stretch, is_rule, is_last=index > core[-1])


def gives_a_reason(cues: Iterable[Cue]) -> bool:
    """Whether one of them is a "so" that follows a reason. One that follows a condition is not also an "and"."""
    return any(cue.kinds & k.SO and cue.kinds & k.AND for cue in cues)


def _stretches(part: Part) -> Iterator[Run]:
    run, words = part.run, part.sentence.statement.words
    cuts = [
        index
        for index, cue in run.each(k.BREAKS if part.sentence.role != "row" else 0)
        if run.start < cue.start < run.end - 1
        and (cue.kinds & (k.STOP | k.AND) or words[cue.start] == "," or _brackets_the_rule(part, index))
    ]
    starts = [run.start, *(run.cues[cut].start for cut in cuts), run.end]
    for (first, end), (start, stop) in zip(pairwise([0, *cuts, len(run.cues)]), pairwise(starts), strict=True):
        yield Run(run.cues[first:end], start, stop)


def _brackets_the_rule(part: Part, index: int) -> bool:
    """Whether this cue opens brackets that hold both the wait and the action."""
    run, words = part.run, part.sentence.statement.words
    return words[run.cues[index].start] == "(" and not Run(run.cues[:index], 0, 0).kinds & (_CORE | k.ACTIONS)


def _is_another_order(part: Part, stretch: Run, following: Run) -> bool:
    """Be kind, and close the chat after…: however short, what "and" or a bracket sets apart is no part of the rule."""
    joiner = following.cues[0]
    is_set_apart = joiner.kinds & (k.AND | k.SO) == k.AND or part.sentence.statement.words[joiner.start] == "("
    has_no_cues = not stretch.kinds & (k.IF | k.USER | k.CHAT | k.BREAKS)
    return bool(is_set_apart and has_no_cues and Part(part.sentence, stretch, 0, None).unknown_words)


def _of_opening(stretch: Run, is_rule: bool, is_a_reason: bool) -> Verdict:
    """What comes before the rule: a reason for it, an aside, or another instruction."""
    said = stretch.kinds
    if is_a_reason and not (is_rule and said & k.THINGS):
        return "rule"
    if is_rule and (said & BUSINESS or not said & (k.CHAT | k.TIMES | k.REPLY)):
        return "business"
    if said & BUSINESS:
        return "unclear" if said & k.USER and not said & (k.NUMBER | k.WAITS) else "business"
    is_long = stretch.end - stretch.start > 2 * _FRAGMENT
    return "unclear" if (is_long or said & k.SAY) and not said & (k.CHAT | k.IF | k.USER) else "rule"


def _of_addition(stretch: Run, is_rule: bool, is_last: bool) -> Verdict:
    """What comes inside or after the rule is nearly always more of its action."""
    said = stretch.kinds
    is_set_apart = is_last and bool(stretch.cues and stretch.cues[0].kinds & k.STOP)
    if said & k.SAY and not (is_rule and is_set_apart):
        return "rule"
    if is_rule and not said & (k.CHAT | k.TIMES | k.REPLY | k.STEP | k.AFTER) and (is_last or said & BUSINESS):
        return "rule" if said & k.REFUSED and not said & BUSINESS and stretch.end - stretch.start < 8 else "business"
    if is_set_apart and not said & (k.REPLY | k.WAIT | k.STEP | k.CHAT | k.MORE | k.REPEAT | k.REFUSED):
        return "business" if said & BUSINESS else "unclear"
    return "rule"
