"""Check a candidate's timers against the SOP: hold on a contradiction, ask for review where the words cannot decide."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from sopguard_validators.config import Timer
from sopguard_validators.findings import Finding, quote
from sopguard_validators.text.durations import describe
from sopguard_validators.text.passages import Lines, Span, subtract
from sopguard_validators.timers import codes
from sopguard_validators.timers.analysis import Analysis, analyse
from sopguard_validators.timers.comparison import differences, is_unsummed, name
from sopguard_validators.timers.cues import WAITS, kinds
from sopguard_validators.timers.derivation import Derivation
from sopguard_validators.timers.matching import pair
from sopguard_validators.timers.reading import Reading, TimerCheck
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.timeline import Expected

_BLANK = re.compile(
    r"\[[^\[\]]{1,40}\](?!\()|(?<![{$])\{[^{}]{1,40}\}(?!\})|<[^<>/]{1,40}>|_{3,}|\bX{2,}\b|【[^】]{1,20}】"
)
_WHATSAPP_WINDOW = 24 * 3600
_MOST_FINDINGS = 50
_NUMBERS = WAITS | kinds("number", "silence", "close", "handoff", "remind")


def check_timers(reading: Reading, timers: Sequence[Timer], removed: Sequence[Span]) -> TimerCheck:
    """`removed` is what the candidate took out of the SOP: its claim about which text is timeout rules."""
    taken = _sentences_in(reading.analysis.sentences, removed)
    analysis = _with_hypothesis(reading.analysis, timers, taken)
    verdict = _Verdict(reading.source, analysis, timers, taken)
    findings = tuple(dict.fromkeys([*verdict.on_timers(), *verdict.on_source()]))
    errors = {finding.code for finding in findings if finding.severity == "error"}
    filled = tuple(verdict.filled(position) for position in range(len(timers)))
    wording = analysis.wording
    is_settled = not any(finding.severity != "info" for finding in findings)
    return TimerCheck(
        tuple(sorted(findings, key=lambda finding: finding.severity != "error")[:_MOST_FINDINGS]),
        filled,
        should_go=tuple(wording.rules) if timers and is_settled else (),
        may_go=(*wording.rules, *wording.clauses, *wording.framing, *wording.optional) if timers else (),
        undecided=tuple(_within(removed, [*wording.unclear, *verdict.unread_rules()])) if timers else (),
        summed=verdict.summed(filled) if errors - {codes.DEAD.name} == {codes.CHAIN_NOT_SUMMED.name} else None,
        derivable=verdict.is_derivable(),
    )


def _sentences_in(sentences: Sequence[Sentence], removed: Sequence[Span]) -> set[Sentence]:
    """Those that lost a good part of their text."""
    ends = [sentence.span.end for sentence in sentences]
    taken = set()
    for span in removed:
        index = bisect_right(ends, span.start)
        while index < len(sentences) and (own := sentences[index].span).start < span.end:
            if 4 * (min(own.end, span.end) - max(own.start, span.start)) >= own.end - own.start:
                taken.add(sentences[index])
            index += 1
    return taken


def _with_hypothesis(analysis: Analysis, timers: Sequence[Timer], taken: set[Sentence]) -> Analysis:
    """Read again if the candidate has timers to spare and removed a wait that the first reading passed over."""
    read = {part.sentence for step in analysis.steps for part in step.parts}
    presumed = {sentence for sentence in taken if sentence.kinds & WAITS}
    if presumed <= read and all(step.is_certain for step in analysis.steps):
        return analysis
    return analyse(analysis.sentences, presumed) if presumed and timers else analysis


def _within(removed: Sequence[Span], spans: Sequence[Span]) -> list[Span]:
    return subtract(spans, subtract(spans, removed))


class _Verdict:
    def __init__(self, source: str, analysis: Analysis, timers: Sequence[Timer], taken: set[Sentence]) -> None:
        self._source = source
        self._analysis = analysis
        self._timers = timers
        self._taken = taken
        self._lines = Lines(source)
        self._pairs = pair(timers, analysis.expected)
        self._derivation = Derivation(analysis.sentences, analysis.unread)

    def _line(self, firing: Expected | None) -> int | None:
        return self._lines.number(firing.step.parts[0].sentence.span.start) if firing else None

    def on_timers(self) -> Iterator[Finding]:
        for position, timer in enumerate(self._timers):
            firing = self._pairs.get(position)
            if firing is None:
                yield from self._unpaired(timer)
            elif not firing.step.ambiguity:
                for code, message in differences(timer, firing, self._source):
                    yield code.found(message, self._line(firing))
            if timer.mode == "idle" and timer.action == "message" and timer.delay_seconds >= _WHATSAPP_WINDOW:
                late = f"{name(timer)} falls outside WhatsApp's 24-hour window for free text"
                yield codes.OUTSIDE_WINDOW.found(late, self._line(firing))
            if blank := _BLANK.search(self.filled(position).message or ""):
                yield codes.MESSAGE_BLANK.found(
                    f"{name(timer)} would send {quote(blank[0])} unfilled", self._line(firing)
                )
        yield from self._missing()
        yield from self._dead()

    def _unpaired(self, timer: Timer) -> Iterator[Finding]:
        for step in self._analysis.steps:
            if step.is_conditional and step.seconds is not None and step.seconds <= timer.delay_seconds:
                message = f"{name(timer)} would fire for everyone, but {step.wording} has a condition"
                yield codes.CONDITION_DROPPED.found(message, self._lines.number(step.span.start))
                return
        if self._analysis.unread and self._derivation.yields(timer.delay_seconds):
            if timer.message is not None and timer.message not in self._source:
                yield codes.MESSAGE_CHANGED.found(
                    f"{name(timer)} sends {quote(timer.message)}, which the SOP never says"
                )
        elif self._is_unsettled() and (self._derivation.yields(timer.delay_seconds) or self._analysis.loose_ends):
            yield codes.UNDECIDED.found(f"no rule that could be read asks for {name(timer)}: is it meant?")
        elif not any(step.ambiguity for step in self._analysis.steps):
            found = self._derivation.sentence_with(timer.delay_seconds)
            hint = f"; {quote(found.text)} is not one" if found else ""
            line = self._lines.number(found.span.start) if found else None
            yield codes.INVENTED.found(f"no timeout rule asks for {name(timer)}{hint}", line)

    def _is_unsettled(self) -> bool:
        """Whether the candidate removed a rule that was read only in part."""
        doubted = [step.parts[0].sentence for step in self._analysis.steps if step.doubt]
        return not self._taken.isdisjoint([*doubted, *self._analysis.loose_ends])

    def _missing(self) -> Iterator[Finding]:
        paired = set(self._pairs.values())
        for firing in self._analysis.expected:
            step = firing.step
            if firing in paired or step.ambiguity:
                continue
            was_removed = step.parts[0].sentence in self._taken and not step.repeats
            if was_removed or not (firing.is_optional or step.doubt):
                due = f"{firing.actions[0]} at {describe(firing.delay)}"
                yield codes.MISSING.found(
                    f"{step.wording} asks for a {due}, and no timer does that", self._line(firing)
                )

    def _dead(self) -> Iterator[Finding]:
        endings = sorted((timer for timer in self._timers if timer.action != "message"), key=lambda t: -t.delay_seconds)
        earliest = {ending.mode: ending for ending in endings}.values()
        for position, timer in enumerate(self._timers):
            for ending in earliest:
                if ending.mode in ("fixed", timer.mode) and ending.delay_seconds < timer.delay_seconds:
                    message = f"{name(timer)} never fires, because {name(ending)} ends the conversation first"
                    yield codes.DEAD.found(message, self._line(self._pairs.get(position)))

    def on_source(self) -> Iterator[Finding]:
        used = {firing.step for firing in self._pairs.values()}
        for step in self._analysis.steps:
            line = self._lines.number(step.parts[0].sentence.span.start)
            if step.is_conditional:
                yield codes.CONDITIONAL.found(f"{step.wording} has a condition that no timer can express", line)
            elif step.ambiguity:
                yield codes.AMBIGUOUS.found(f"{step.wording}: {step.ambiguity}", line)
            elif step.doubt:
                is_left_alone = step not in used and not step.is_certain and step.parts[0].sentence not in self._taken
                is_the_users = step.kinds >= kinds("silence", "user") and not step.actions
                code = codes.POSSIBLE_RULE if is_left_alone and not is_the_users else codes.UNDECIDED
                yield code.found(f"{step.wording}: {step.doubt}", line)
        for sentence in self._analysis.loose_ends:
            message = f"{quote(sentence.text)} speaks of timing, but no rule could be read from it: is it one?"
            yield codes.POSSIBLE_RULE.found(message, self._lines.number(sentence.span.start))
        for sentence in self._analysis.unread[:1]:
            message = f"{quote(sentence.text)} is in a language with no word table: does the SOP have these timers?"
            yield codes.UNKNOWN_LANGUAGE.found(message, self._lines.number(sentence.span.start))

    def filled(self, position: int) -> Timer:
        timer, firing = self._timers[position], self._pairs.get(position)
        if firing is None:
            unread = [sentence for sentence in self._analysis.unread if sentence in self._taken]
            rule = " ".join(sentence.text for sentence in unread or self._analysis.unread[:3])
            return timer.model_copy(update={"rule": rule or None})
        quoted = [span.of(self._source) for span in firing.step.messages]
        message = quoted[0] if quoted and timer.message is None else timer.message
        return timer.model_copy(update={"rule": firing.step.rule, "message": message})

    def unread_rules(self) -> list[Span]:
        """Text that a timer may stand for, though no rule could be read from it."""
        doubted = {step.parts[0].sentence.line for step in self._analysis.steps if step.doubt}
        has_spare = len(self._pairs) < len(self._timers) and self._is_unsettled()
        spare = [
            sentence
            for sentence in self._taken
            if has_spare and (sentence.line in doubted or sentence.kinds & _NUMBERS)
        ]
        return [
            sentence.span
            for sentence in (*self._analysis.unread, *spare, *(self._analysis.loose_ends if has_spare else ()))
        ]

    def summed(self, filled: Sequence[Timer]) -> tuple[Timer, ...] | None:
        if len(self._pairs) < len(filled) or any(firing.step.doubt for firing in self._pairs.values()):
            return None
        return tuple(
            timer.model_copy(update={"delay_seconds": round(self._pairs[position].delay)})
            if is_unsummed(timer, self._pairs[position])
            else timer
            for position, timer in enumerate(filled)
        )

    def is_derivable(self) -> bool:
        bearable = {round(delay) for firing in self._analysis.expected for delay in firing.delays}
        return all(t.delay_seconds in bearable or self._derivation.yields(t.delay_seconds) for t in self._timers)
