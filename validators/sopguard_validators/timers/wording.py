"""Sort the text around the steps: what is a timeout rule, what is a remark about the timers, and what is business."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from sopguard_validators.text.cues import states_rule
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import ACTIONS, ENDINGS, WAITS, Cue, first_of, kinds, kinds_of
from sopguard_validators.timers.parts import Part
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.sequence import Passage
from sopguard_validators.timers.steps import FIXED, IDLE, Step

_TIMER_TALK = IDLE | FIXED | kinds("timer", "restart", "total", "from_reminder", "maybe_silence", "running", "stacked")
_CORE = (
    _TIMER_TALK
    | WAITS
    | ENDINGS
    | kinds("remind", "bye", "quote", "count", "announced", "before_end", "cap", "second", "third")
)
_LOOSE_TALK = ENDINGS | kinds("reply", "wait", "count", "step", "chat", "more", "repeat")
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
    wording.optional += [sentences[index].marker for index in sorted({*anchors, *gone})]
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
    if "say" in said and not leads and not (is_rule and "stop" in cues[0].kinds):
        return "rule"
    if first_of(part.cues, kinds("so")) and leads and not said & _BUSINESS:
        return "rule"  # the rule's reason
    if is_rule and not said & kinds("chat", "refused", "times", "reply"):
        return "business"
    if leads:
        if said & _BUSINESS and length > 3:
            return "business"
        return "unclear" if length > 6 and not said & kinds("chat", "if", "user") else "rule"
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
        if place is None and _is_between_steps(sentences, index, kept) and not sentence.durations:
            place = wording.unclear if states_rule(sentence.folded) or sentence.kinds & _BUSINESS else wording.optional
        if place is None and shares_line and _is_the_only_other(sentences, index, direction):
            place = wording.unclear
        if place is None:
            return
        place.append(sentence.span)
        kept.add(index)
        if place is not wording.unclear:
            gone.add(index)
        index += direction


def _is_the_only_other(sentences: Sequence[Sentence], index: int, direction: int) -> bool:
    """The last sentence on a line of timeout rules is probably an aside on them, unless it shows signs of business."""
    sentence, beyond = sentences[index], index + direction
    ends_line = not 0 <= beyond < len(sentences) or sentences[beyond].line != sentence.line
    is_a_paragraph = sentences[0].line == sentence.line
    return ends_line and not is_a_paragraph and not sentence.kinds & _BUSINESS and not states_rule(sentence.folded)


def _is_between_steps(sentences: Sequence[Sentence], index: int, kept: set[int]) -> bool:
    """An aside of a few words, such as "No luck?"."""
    if not {index - 1, index + 1} <= kept or len(sentences[index].words) > 5:
        return False
    return (
        sentences[index].line in (sentences[index - 1].line, sentences[index + 1].line)
        and sentences[index].text[-1] in "?？!！"
    )


def _place_of(sentence: Sentence, shares_line: bool, introduces: bool, wording: Wording) -> list[Span] | None:
    """Where a sentence beside a rule belongs, or None if it is business."""
    said, mentions = sentence.kinds, sentence.mentions
    letters = [word for word in sentence.words if word[0].isalpha()]
    if (not letters and not sentence.quotes) or (shares_line and introduces and _is_a_label(sentence)):
        return (
            wording.framing if sentence.role == "row" or letters else wording.optional
        )  # a rule line, or "Article 2."
    if sentence.role == "row":
        return wording.framing if introduces and not sentence.durations else None
    is_title = introduces and len(letters) <= _SHORT and sentence.text[-1] not in ".。!！"
    is_rule = states_rule(sentence.folded)
    if _is_about_timers(sentence, is_title, is_rule):
        if said & _BUSINESS and not shares_line:
            return None if sentence.durations else wording.unclear
        is_plain = (
            (is_title and sentence.text.endswith((":", "：", "?", "？")))
            or (shares_line and not is_rule and not said & _BUSINESS)
            or said & kinds("restart", "last_message")
        )
        return wording.framing if is_plain and "refused" not in said else wording.optional
    if said & _BUSINESS:
        return None
    if "remind" in mentions and mentions & kinds(
        "times", "count", "cap", "more", "only", "step", "first", "second", "last", "refused"
    ):
        return wording.optional
    if "remind" in said and (shares_line or is_title):
        return wording.optional if is_title else wording.unclear
    if is_title and not is_rule and sentence.text.endswith((":", "：")):
        return wording.optional
    if not shares_line:
        return None
    if len(letters) <= 4 and mentions & kinds("times", "count", "if", "step", "more"):
        return wording.optional
    return wording.unclear if len(mentions & _LOOSE_TALK) >= 2 + is_rule else None


def _is_a_label(sentence: Sentence) -> bool:
    words = [word for word in sentence.words if word[0].isalnum()]
    return (
        sentence.opens_line
        and len(words) == 2
        and (words[1][0].isdecimal() or len(words[1]) == 1)
        and words[1].isascii()
    )


def _is_about_timers(sentence: Sentence, is_title: bool, is_rule: bool) -> bool:
    """One word is not enough outside a title: "never reset a password" and "note the meter count" are business."""
    talk = sentence.kinds & _TIMER_TALK
    if talk == kinds("maybe_silence") and is_rule:
        return False
    if "silence" in talk and is_rule and not sentence.mentions & kinds("user", "chat", "timer", "if"):
        return False
    if not talk or (is_title and not is_rule) or talk & IDLE:
        return bool(talk)
    if (
        sentence.kinds & kinds("stacked", "total")
        and not is_rule
        and "thing" not in sentence.mentions
        or ("timer" in talk and not is_rule and sentence.kinds & kinds("number"))
    ):
        return True
    return len(talk) > 1 or bool(
        sentence.mentions & kinds("reply", "step", "remind", "close", "every", "wait", "after", "chat")
    )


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
