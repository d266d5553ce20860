"""The findings on a candidate's timers, and on the SOP itself."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.findings import Code, Finding, quote
from sopguard_validators.text.durations import describe
from sopguard_validators.text.passages import Lines
from sopguard_validators.timers import codes
from sopguard_validators.timers.candidate import Candidate
from sopguard_validators.timers.comparison import differences, name
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_Remark: TypeAlias = tuple[Code, str, Sentence | None]

_BLANK = re.compile(r"\[[^\[\]]{1,40}\](?!\()|(?<![{$])\{[^{}]{1,40}\}(?!\})|<[^<>/]{1,40}>|_{3,}|\bX{2,}\b")
_NEED_A_FULL_READING = (codes.WRONG_DELAY, codes.WRONG_ACTION, codes.MISSING, codes.MESSAGE_CHANGED)
_MATTERS_OF_READING = (
    codes.WRONG_DELAY,
    codes.WRONG_ACTION,
    codes.WRONG_MODE,
    codes.CHAIN_NOT_SUMMED,
    codes.MISSING,
    codes.INVENTED,
    codes.CONDITION_DROPPED,
)
_WHATSAPP_WINDOW = 24 * 3600


def report(candidate: Candidate) -> list[Finding]:
    remarks = [
        *_on_each_timer(candidate),
        *_on_missing_timers(candidate),
        *_on_dead_timers(candidate),
        *_on_delivery(candidate),
        *_on_the_source(candidate),
    ]
    unproven = _unproven(candidate)
    remarks = [_softened(remark) if remark[0] in unproven else remark for remark in remarks]
    if all(code.severity == "info" for code, _, _ in remarks):
        remarks += _on_the_second_opinion(candidate)
    lines = Lines(candidate.source if remarks else "")
    return [code.found(message, lines.number(place.span.start) if place else None) for code, message, place in remarks]


def _unproven(candidate: Candidate) -> list[Code]:
    """The errors that the tables cannot be trusted to show, since another reading has some standing."""
    unproven: list[Code] = []
    if candidate.is_bearable and not candidate.analysis.is_firm:
        unproven += (*_MATTERS_OF_READING, codes.AMBIGUOUS) if candidate.timers else _MATTERS_OF_READING
    if candidate.may_read_better:
        unproven += _NEED_A_FULL_READING if candidate.reads_more else (codes.WRONG_DELAY,)
    return unproven


def _on_the_second_opinion(candidate: Candidate) -> Iterator[_Remark]:
    if candidate.backing and not candidate.is_bearable and (part := candidate.backing.weakest):
        wording = quote(part.span.of(candidate.source))
        yield codes.UNDECIDED, f"{wording} can be read another way: do the timers match it?", part.sentence


def _softened(remark: _Remark) -> _Remark:
    """A reader that lost track of the steps cannot show that a timer stands for the wrong one."""
    _, message, place = remark
    return codes.UNDECIDED, f"as far as it could be read, {message}", place


def _place(candidate: Candidate, position: int) -> Sentence | None:
    return candidate.pairs[position].step.sentence if position in candidate.pairs else None


def _on_each_timer(candidate: Candidate) -> Iterator[_Remark]:
    steps = candidate.analysis.steps
    conditional = [step for step in steps if step.is_conditional and step.seconds is not None]
    is_ambiguous = any(step.ambiguity and (step.is_certain or step.sentence in candidate.taken) for step in steps)
    for position, timer in enumerate(candidate.timers):
        firing = candidate.pairs.get(position)
        if firing and not firing.step.ambiguity:
            yield from ((*difference, firing.step.sentence) for difference in differences(timer, firing))
        elif not firing and not is_ambiguous:  # an ambiguity is reported once, as the question that it is
            yield from _on_a_spare_timer(candidate, timer, conditional)


def _on_a_spare_timer(candidate: Candidate, timer: Timer, conditional: list[Step]) -> Iterator[_Remark]:
    delay = timer.delay_seconds
    fitting = (step for step in conditional if step.seconds == delay or step.actions[:1] == (timer.action,))
    if step := next(fitting, None):
        message = f"{name(timer)} would fire for everyone, but {step.wording} has a condition"
        yield codes.CONDITION_DROPPED, message, step.sentence
    elif candidate.analysis.unread and candidate.derivation.yields(delay):
        if timer.message and not candidate.is_worded_in_source(timer):
            yield codes.MESSAGE_CHANGED, f"{name(timer)} sends {quote(timer.message)}, which the SOP never says", None
    elif candidate.reads_more:
        message = f"{quote(candidate.half_read[0].text)} could be read only in part: does it ask for {name(timer)}?"
        yield codes.UNDECIDED, message, candidate.half_read[0]
    else:
        found = candidate.derivation.sentence_with(delay)
        hint = f"; {quote(found.text)} is not one" if found else ""
        yield codes.INVENTED, f"no timeout rule asks for {name(timer)}{hint}", found


def _on_missing_timers(candidate: Candidate) -> Iterator[_Remark]:
    """A doubtful rule may be left to stand in the text, but not removed with nothing in its place."""
    paired = set(candidate.pairs.values())
    for firing in candidate.analysis.expected:
        step = firing.step
        was_removed = step.sentence in candidate.taken and not (firing.is_optional and step.repeats)
        if firing in paired or step.ambiguity or (not was_removed and (firing.is_optional or step.doubt)):
            continue
        due = f"{firing.actions[0]} at {describe(firing.delay)}"
        remark = codes.MISSING, f"{step.wording} asks for a {due}, and no timer does that", step.sentence
        yield remark if was_removed or step.is_plain else _softened(remark)


def _on_dead_timers(candidate: Candidate) -> Iterator[_Remark]:
    endings = sorted((each for each in candidate.timers if each.action != "message"), key=lambda t: -t.delay_seconds)
    earliest = {ending.mode: ending for ending in endings}.values()
    for position, timer in enumerate(candidate.timers):
        for ending in earliest:
            if ending.mode in ("fixed", timer.mode) and ending.delay_seconds < timer.delay_seconds:
                message = f"{name(timer)} never fires, because {name(ending)} ends the conversation first"
                yield codes.DEAD, message, _place(candidate, position)


def _on_delivery(candidate: Candidate) -> Iterator[_Remark]:
    for position, timer in enumerate(candidate.filled):
        sends = timer.action == "message" or timer.message
        if timer.mode == "idle" and sends and timer.delay_seconds >= _WHATSAPP_WINDOW:
            message = f"{name(timer)} falls outside WhatsApp's 24-hour window for free text"
            yield codes.OUTSIDE_WINDOW, message, _place(candidate, position)
        if timer.message and (blank := _BLANK.search(timer.message)):
            yield (
                codes.MESSAGE_BLANK,
                f"{name(timer)} would send {quote(blank[0])} unfilled",
                _place(candidate, position),
            )


def _on_the_source(candidate: Candidate) -> Iterator[_Remark]:
    analysis = candidate.analysis
    used = {firing.step for firing in candidate.pairs.values()}
    for step in analysis.steps:
        if code := _code_of(step, is_left_alone=step not in used and step.sentence not in candidate.taken):
            said = " has a condition that no timer can express" if code is codes.CONDITIONAL else None
            yield code, step.wording + (said or f": {step.ambiguity or step.doubt}"), step.sentence
    asked = {step.sentence for step in analysis.steps if step.ambiguity}
    for sentence in (each for each in analysis.loose_ends if each not in asked):
        question = "speaks of timing, and not all of it could be read: is a step or a condition missed?"
        yield codes.POSSIBLE_RULE, f"{quote(sentence.text)} {question}", sentence
    for sentence in analysis.unread[:1]:
        question = "is in a language with no word table: which timeout rules does the SOP have?"
        yield codes.UNKNOWN_LANGUAGE, f"{quote(sentence.text)} {question}", sentence


def _code_of(step: Step, is_left_alone: bool) -> Code | None:
    """What to say of a step itself. A candidate that left it alone took it for business, which counts for something."""
    is_of_silence = step.kinds & k.SILENCE and (step.is_conditional or (step.kinds & k.USER and not step.actions))
    if is_left_alone and not step.is_certain and not is_of_silence:
        return codes.POSSIBLE_RULE if step.doubt else None
    if step.is_conditional:
        return codes.CONDITIONAL
    if step.ambiguity and (not is_left_alone or step.is_plain or step.seconds is None):
        return codes.AMBIGUOUS
    return codes.UNDECIDED if step.ambiguity or step.doubt else None
