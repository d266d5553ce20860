"""Sort the text around the steps: what is a timeout rule, what is a remark about the timers, and what is business."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from sopguard_validators.text.cues import states_rule
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import ACTIONS, ENDINGS, WAITS, Cue, kinds, kinds_of
from sopguard_validators.timers.parts import Part
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.sequence import Passage
from sopguard_validators.timers.steps import FIXED, IDLE, Step

_TIMER_TALK = IDLE | FIXED | kinds("timer", "restart", "total", "from_reminder", "maybe_silence", "running")
_CORE = _TIMER_TALK | WAITS | ENDINGS | kinds("remind", "bye", "quote", "count", "announced", "before_end")
_LOOSE_TALK = ACTIONS | kinds("reply", "wait", "count", "times", "step", "chat", "more", "still", "if", "repeat")
_BUSINESS = kinds("thing", "qualifier", "number", "duration", "thing_silence", "other_silence", "thing_action")
_SHORT = 8
"""The words in a title or a fragment."""


@dataclass(slots=True)
class Wording:
    rules: list[Span] = field(default_factory=list)
    """Whole sentences that are nothing but timeout rules."""
    clauses: list[Span] = field(default_factory=list)
    """Timeout rules that share a sentence with something else."""
    framing: list[Span] = field(default_factory=list)
    """Headings, lead-ins and remarks that make no sense without the rules."""
    optional: list[Span] = field(default_factory=list)
    """Text that can go with the rules, or stay."""
    unclear: list[Span] = field(default_factory=list)


def sort_wording(sentences: Sequence[Sentence], passages: Sequence[Passage]) -> Wording:
    wording = Wording()
    gone: set[int] = set()
    for passage in passages:
        steps = [step for step in passage.steps if not step.is_conditional]
        parts = [part for step in steps for part in step.parts]
        for sentence, own in groupby(parts, key=lambda part: part.sentence):
            if _sort_rule_sentence(sentence, list(own), wording):
                gone.add(sentence.index)
    anchors = sorted({part.sentence.index for each in passages for step in _timed(each) for part in step.parts})
    kept = {part.sentence.index for each in passages for step in each.steps for part in step.parts}
    for index in anchors:
        for direction in (1, -1):
            _sort_neighbours(sentences, index, direction, kept, gone, wording)
    _sort_headings(sentences, anchors, gone, wording)
    return wording


def _timed(passage: Passage) -> Iterator[Step]:
    return (step for step in passage.steps if not step.is_conditional)


def _sort_rule_sentence(sentence: Sentence, parts: list[Part], wording: Wording) -> bool:
    """Returns whether the whole sentence is timeout rules."""
    is_whole = sum(part.end - part.start for part in parts) == len(sentence.words)
    spans = []
    for part in parts:
        for start, end, cues in _segments(part):
            span = sentence.locate(start, end)
            verdict = _verdict(part, span, cues, end - start) if end - start < part.end - part.start else "rule"
            if verdict == "rule":
                spans.append(span)
            elif verdict == "unclear":
                wording.unclear.append(span)
            is_whole = is_whole and verdict == "rule"
    if is_whole:
        wording.rules.append(sentence.span)
    else:
        wording.clauses += spans
        wording.clauses += [
            sentence.locate(cue.start, cue.end)
            for cue in sentence.cues
            if cue.kinds & kinds("and")
            and any(sentence.locate(cue.start, cue.end).start - span.end in (0, 1, 2) for span in spans[-8:])
        ]
    return is_whole


def _segments(part: Part) -> Iterator[tuple[int, int, list[Cue]]]:
    """The stretches of a part between its commas and conjunctions, each with the break that opens it."""
    if part.sentence.role == "row":
        yield part.start, part.end, part.cues
        return
    cuts = [
        cue.start
        for cue in part.cues
        if part.start < cue.start < part.end - 1
        and (cue.kinds & kinds("stop", "and") or part.sentence.words[cue.start] == ",")
    ]
    for start, end in pairwise([part.start, *cuts, part.end]):
        yield start, end, [cue for cue in part.cues if start <= cue.start < end]


def _verdict(part: Part, span: Span, cues: list[Cue], length: int) -> str:
    said = kinds_of(cues)
    if said & _CORE or length <= 2:
        return "rule"
    is_rule = states_rule(fold(span.of(part.sentence.source)))
    core = [cue for cue in part.cues if cue.kinds & (WAITS | IDLE | ENDINGS)]
    leads = bool(core) and span.end <= part.sentence.locate(core[0].start, core[0].end).start
    if "say" in said and not (leads and is_rule) and not (is_rule and "stop" in cues[0].kinds):
        return "rule"
    if is_rule and not said & kinds("chat", "refused", "times", "reply"):
        return "business"
    if leads:
        return "business" if said & _BUSINESS and length > 3 else "rule"
    if cues and "stop" in cues[0].kinds and not said & (_LOOSE_TALK | kinds("refused")):
        return "business" if said & _BUSINESS else "unclear"
    return "rule"


def _sort_neighbours(
    sentences: Sequence[Sentence], anchor: int, direction: int, kept: set[int], gone: set[int], wording: Wording
) -> None:
    """Walk away from a rule for as long as the sentences are about the timers."""
    index = anchor + direction
    while 0 <= index < len(sentences) and index not in kept and sentences[index].role != "heading":
        sentence = sentences[index]
        shares_line = sentence.line == sentences[index - direction].line
        place = _place_of(sentence, shares_line, introduces=direction < 0, wording=wording)
        if place is None:
            return
        place.append(sentence.span)
        kept.add(index)
        if place is not wording.unclear:
            gone.add(index)
        index += direction


def _place_of(sentence: Sentence, shares_line: bool, introduces: bool, wording: Wording) -> list[Span] | None:
    said, mentions = sentence.kinds, sentence.mentions
    if not any(word[0].isalnum() for word in sentence.words) and not sentence.quotes:
        return wording.framing if sentence.role == "row" else wording.optional
    if sentence.role == "row":
        return wording.framing if introduces and not sentence.durations else None
    if said & _BUSINESS and not (said & _TIMER_TALK and shares_line):
        return wording.unclear if said & kinds("timer", "restart", "silence") and "duration" not in said else None
    is_title = len(sentence.words) <= _SHORT and (sentence.text.endswith((":", "：")) or sentence.text[-1].isalnum())
    if said & _TIMER_TALK:
        is_plain = shares_line or (is_title and introduces) or said & kinds("timer", "restart", "last_message")
        return wording.framing if is_plain and "refused" not in said else wording.optional
    if "remind" in mentions:
        return wording.optional
    is_rule = states_rule(sentence.folded)
    if shares_line:
        if len(sentence.words) <= 3 or (mentions & _LOOSE_TALK and not is_rule):
            return wording.optional
        return wording.unclear if not is_rule or mentions & (ENDINGS | kinds("times", "count")) else None
    if introduces and is_title and not is_rule and sentence.text.endswith((":", "：")):
        return wording.optional
    return wording.unclear if mentions & ENDINGS and "chat" in mentions and not is_rule else None


def _sort_headings(sentences: Sequence[Sentence], anchors: list[int], gone: set[int], wording: Wording) -> None:
    """A heading may go when nothing is left under it, or when it names only the timers."""
    ruled = set(anchors)
    has_rule, is_empty = False, True
    for sentence in reversed(sentences[: _section_end(sentences, anchors)]):
        if sentence.role != "heading" or sentence.index in ruled:
            has_rule = has_rule or sentence.index in ruled
            is_empty = is_empty and sentence.index in gone
            continue
        if has_rule:
            names_timers = bool(sentence.kinds & (_TIMER_TALK | kinds("remind")))
            if is_empty or names_timers:
                (wording.framing if is_empty and names_timers else wording.optional).append(sentence.span)
        above = sentences[sentence.index - 1] if sentence.index else None
        if not (above and above.role == "heading" and has_rule and is_empty):
            has_rule, is_empty = False, True


def _section_end(sentences: Sequence[Sentence], anchors: list[int]) -> int:
    if not anchors:
        return 0
    return next((each.index for each in sentences[anchors[-1] + 1 :] if each.role == "heading"), len(sentences))
