"""Check a candidate's timers against the SOP: hold on a contradiction, ask for review where the words cannot decide."""

from bisect import bisect_right
from collections.abc import Sequence

from sopguard_validators.contract.config import Timer
from sopguard_validators.text.passages import Span, intersect
from sopguard_validators.timers import codes
from sopguard_validators.timers.analysis import Analysis
from sopguard_validators.timers.candidate import Candidate
from sopguard_validators.timers.opinion.thresholds import UNLIKELY
from sopguard_validators.timers.reading import Reading, TimerCheck
from sopguard_validators.timers.report import report
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_MOST_FINDINGS = 50
_REMOVED_SHARE = 0.25
"""A candidate that removed this much of a sentence took it, or a clause of it, for a timeout rule."""


def check_timers(reading: Reading, timers: Sequence[Timer], removed: Sequence[Span]) -> TimerCheck:
    """`removed` is what the candidate took out of the SOP: its claim about which text is timeout rules."""
    taken = _sentences_in(reading.analysis.sentences, removed)
    analysis = _test_hypothesis(reading.analysis, taken) if timers else reading.analysis
    candidate = Candidate(reading.source, analysis, timers, taken)
    findings = sorted(dict.fromkeys(report(candidate)), key=lambda finding: finding.severity != "error")
    shown = tuple(findings[:_MOST_FINDINGS])
    derivable = candidate.is_derivable()
    if not timers:
        return TimerCheck(shown, (), derivable=derivable)
    errors = {finding.code for finding in findings if finding.severity == "error"} - {codes.DEAD.name}
    wording = analysis.wording
    unclear = [*wording.unclear, *(span for each in candidate.unexplained() for span in (each.marker, each.span))]
    return TimerCheck(
        shown,
        candidate.filled,
        should_go=()
        if any(finding.severity != "info" for finding in findings)
        else tuple(_left_whole(wording.rules, taken)),
        may_go=(*wording.rules, *wording.framing, *wording.optional),
        undecided=tuple(intersect(unclear, removed)),
        summed=candidate.summed() if errors == {codes.CHAIN_NOT_SUMMED.name} else None,
        derivable=derivable,
    )


def _sentences_in(sentences: Sequence[Sentence], removed: Sequence[Span]) -> set[Sentence]:
    taken = set()
    for span in removed:
        index = bisect_right(sentences, span.start, key=lambda sentence: sentence.span.end)
        while index < len(sentences) and (own := sentences[index].span).start < span.end:
            if min(own.end, span.end) - max(own.start, span.start) >= _REMOVED_SHARE * (own.end - own.start):
                taken.add(sentences[index])
            index += 1
    return taken


def _test_hypothesis(analysis: Analysis, taken: set[Sentence]) -> Analysis:
    """Read again if the candidate removed a wait that the first reading passed over or was unsure of."""
    certain = {part.sentence for step in analysis.steps if step.is_certain for part in step.parts}
    steps = {step.sentence for step in analysis.steps}
    waits = {
        each for each in taken if (each in steps or each.statement.timeliness >= UNLIKELY) and each.kinds & k.WAITS
    }
    is_settled = waits <= certain and all(step.is_certain or step.sentence not in waits for step in analysis.steps)
    return analysis if is_settled else analysis.presuming(waits)


def _left_whole(rules: Sequence[Span], taken: set[Sentence]) -> list[Span]:
    """A rule that was cut from behind its label is gone, though the label stays."""
    cut_into = {sentence.span for sentence in taken}
    return [span for span in rules if span not in cut_into]
