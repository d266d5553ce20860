"""Account for what a rule says beyond its wait and action: conditions, orders for the host, once only, working time."""

from collections.abc import Iterator, Sequence

from sopguard_validators.checks.constraints import occurrences
from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.passages import Span
from sopguard_validators.timers import codes
from sopguard_validators.timers.find import DOUBTFUL, SURE, Marked
from sopguard_validators.timers.network import Mark
from sopguard_validators.timers.read import Reading
from sopguard_validators.timers.remarks import Remark, name

EXTRAS: tuple[Mark, ...] = ("when", "clock", "task", "once")
_CERTAIN = 0.995
"""The chance at which a dropped condition is an error. A false alarm here would hold a right draft."""


def uncarried(reading: Reading, timers: Sequence[Timer]) -> list[Marked]:
    """What the network marks and no timer carries. A draft that has looked for such things is doubted less."""
    copies = {mark: _copies(reading, timers, mark) for mark in ("when", "task")}
    anywhere = [*copies["when"], *copies["task"]]
    has = {"once": any(t.once for t in timers), "clock": any(t.clock == "business" for t in timers), **copies}
    left = []
    for each in (each for mark in EXTRAS for each in reading.marks(mark, DOUBTFUL)) if reading.rules else ():
        sentence = reading.sentence_at(each.span)
        if each.mark in copies:
            is_carried = any(map(each.span.overlaps, anywhere)) or any(map(sentence.overlaps, copies[each.mark]))
            is_carried = is_carried or (bool(has[each.mark]) and each.chance < SURE)
        else:
            is_carried = bool(has[each.mark])
        stronger = (o for o in reading.marked if o.mark in EXTRAS and o.chance > each.chance and has[o.mark])
        if not is_carried and not any(other.span.overlaps(each.span) for other in stronger):
            left.append(each)
    return left


def on_uncarried(reading: Reading, extra: Marked, *, is_scheduled: bool) -> Remark:
    """`is_scheduled` says whether the draft has a timer for every wait."""
    words = quote(extra.span.of(reading.source))
    if extra.mark == "task":
        return Remark(codes.ORDER_DROPPED, f"the rule also orders {words}, and no timer has that task", extra.span)
    if extra.mark == "once":
        return Remark(codes.ORDER_DROPPED, f"{words} means once only, and no timer has `once`", extra.span)
    what = "counts working time only" if extra.mark == "clock" else "puts a condition on a timeout rule"
    if not is_scheduled:
        return Remark(codes.CONDITIONAL, f"{words} {what}, and no timer carries that rule out", extra.span)
    code = codes.CONDITION_DROPPED if extra.chance >= _CERTAIN else codes.CONDITION_UNSURE
    return Remark(code, f"{words} {what}, yet the timer would fire regardless", extra.span)


def unfounded(reading: Reading, timers: Sequence[Timer]) -> Iterator[Remark]:
    """Conditions and tasks that stand far from any timeout text, and flags that no words call for."""
    near = [each.span for each in reading.marked if each.mark in EXTRAS]
    near += (rule.sentence.span for rule in (*reading.rules, *reading.unlikely))
    for timer in timers:
        for words in (*timer.when, *(task.value for task in timer.tasks)):
            copies = list(occurrences(words, reading.layout.text))
            if copies and not any(copy.overlaps(span) for copy in copies for span in near):
                yield Remark(codes.UNDECIDED, f"does {quote(words)} really belong to {name(timer)}?", copies[0])
        if timer.once and not reading.marks("once", 0):
            yield Remark(codes.UNDECIDED, f"which words say that {name(timer)} fires only once?")
        if timer.clock == "business" and not reading.marks("clock", 0):
            yield Remark(codes.UNDECIDED, f"which words say that {name(timer)} counts working time only?")


def _copies(reading: Reading, timers: Sequence[Timer], mark: str) -> list[Span]:
    words = {each for t in timers for each in (t.when if mark == "when" else (task.value for task in t.tasks))}
    return [span for each in words for span in occurrences(each, reading.layout.text)]
