"""Read an SOP's timeout rules from nothing. What cannot be read with certainty is reported as such, never guessed."""

from collections.abc import Iterator
from itertools import groupby

from sopguard_validators.contract.config import Timer
from sopguard_validators.text.passages import Span, intersect, merge
from sopguard_validators.timers.analysis import Analysis, analyse
from sopguard_validators.timers.reading import Reading
from sopguard_validators.timers.rules.timeline import Expected


def read_timeouts(source: str) -> Reading:
    analysis = analyse(source)
    settled = [firing for firing in analysis.expected if not firing.step.doubt and not firing.step.ambiguity]
    open_steps = [step for step in analysis.steps if (step.doubt or step.ambiguity) and not step.is_conditional]
    sure = not (open_steps or analysis.unread or analysis.loose_ends)
    return Reading(
        source,
        analysis,
        timers=tuple(_timer(firing, source) for firing in sorted(settled, key=lambda f: (f.mode != "idle", f.delay))),
        sure=sure,
        cut=tuple(_cut(analysis)) if sure and settled else (),
        uncut=tuple(intersect(analysis.wording.unclear, (firing.step.sentence.span for firing in settled))),
        passages=tuple(merge(_passages(analysis))),
    )


def _timer(firing: Expected, source: str) -> Timer:
    step = firing.step
    return Timer(
        mode=firing.mode,
        delay_seconds=round(firing.delay),
        action=firing.actions[0],
        message=step.messages[0].of(source) if step.messages else None,
        rule=step.rule,
    )


def _cut(analysis: Analysis) -> Iterator[Span]:
    """Whole sentences only: a rule that shares one with business stays. A line that is emptied loses its marker too."""
    going = {*analysis.wording.rules, *analysis.wording.framing}
    for line, group in groupby(analysis.sentences, key=lambda sentence: sentence.line):
        spans = [sentence.span for sentence in group]
        yield from [line] if going.issuperset(spans) else filter(going.__contains__, spans)


def _passages(analysis: Analysis) -> Iterator[Span]:
    for passage in analysis.passages:
        sentences = [*passage.remarks, *(p.sentence for step in passage.steps for p in step.parts)]
        yield Span(min(each.span.start for each in sentences), max(each.span.end for each in sentences))
    yield from (sentence.span for sentence in analysis.loose_ends)
    yield from (sentence.span for sentence in analysis.unread if any(map(str.isdecimal, sentence.statement.words)))
