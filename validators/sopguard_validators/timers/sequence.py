"""Walk an SOP and collect its timeout steps. A step may lean on a heading, a lead-in or the step before it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from sopguard_validators.timers.amounts import named_unit
from sopguard_validators.timers.cues import ACTIONS, ENDINGS, NOTHING, WAITS, Kinds, kinds
from sopguard_validators.timers.evidence import Context, Evidence, weigh
from sopguard_validators.timers.parts import Part, parts_of
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.steps import FIXED, IDLE, Link, Step, actions_of, mode_of, step_of

_LEADS = IDLE | FIXED | kinds("timer")
_DEFINITE = ENDINGS | kinds("remind")
_WHOM = _LEADS | kinds("only", "if", "at", "comma", "user")
_REACH = 2
"""How many sentences back a lead-in or a step still frames the next one."""


@dataclass(slots=True)
class Passage:
    """Steps that stand together, with the sentences around them that have no wait of their own."""

    steps: list[Step] = field(default_factory=list)
    leads: list[Sentence] = field(default_factory=list)
    remarks: list[Sentence] = field(default_factory=list)


def find_passages(
    sentences: Sequence[Sentence], unread: Container[Sentence], presumed: Container[Sentence]
) -> list[Passage]:
    """`presumed` sentences are those that a candidate took for timeout rules. They need less evidence."""
    walk = _Walk(sentences, presumed)
    for sentence in sentences:
        if sentence not in unread:
            walk.read(sentence)
    return [passage for passage in walk.passages if passage.steps]


class _Walk:
    def __init__(self, sentences: Sequence[Sentence], presumed: Container[Sentence]) -> None:
        self.passages = [Passage()]
        self._sentences = sentences
        self._presumed = presumed
        self._heading: Sentence | None = None
        self._reached = -_REACH - 1
        self._frame: Kinds = NOTHING
        self._unit = 0

    @property
    def _last(self) -> Step | None:
        steps = self.passages[-1].steps
        return steps[-1] if steps else None

    def read(self, sentence: Sentence) -> None:
        if sentence.role == "heading":
            self._heading = sentence
        if not any(word[0].isalnum() for word in sentence.words) and not sentence.quotes:
            self._reached += self._reached == sentence.index - 1
            return
        starts_afresh = sentence.role == "heading" and not (self._last and sentence.durations)
        if starts_afresh or sentence.index - self._reached > _REACH:
            self._close_passage()
        if sentence.role == "row" and self._unit:
            self._give_unit(sentence)
        if sentence.kinds & WAITS:
            self._read_waits(sentence)
        elif not self._complete(sentence) and not self._read_waitless_rule(sentence):
            self._read_frame(sentence)

    def _close_passage(self) -> None:
        if self.passages[-1].steps or self.passages[-1].leads:
            self.passages.append(Passage())
        self._frame, self._unit = NOTHING, 0

    def _give_unit(self, row: Sentence) -> None:
        """Under a header such as "Minutes idle", a row's last bare number is its wait."""
        numbers = [cue for cue in row.cues if cue.kinds & kinds("number", "duration") and not cue.unit]
        if numbers and not row.durations:
            numbers[-1].become("duration")
            numbers[-1].value, numbers[-1].unit = numbers[-1].value * self._unit, self._unit
            row.refresh()

    def _read_waits(self, sentence: Sentence) -> None:
        parts = parts_of(sentence)
        following = self._sentences[sentence.index + 1 : sentence.index + 2]
        beyond = parts_of(following[0])[0] if following and following[0].durations else None
        for part, upcoming in zip(parts, [*parts[1:], beyond], strict=True):
            is_near = sentence.index - self._reached <= 1
            frame = self._frame if is_near else NOTHING
            context = Context(frame, self._last if is_near else None, upcoming, sentence in self._presumed)
            evidence = weigh(part, context)
            if evidence is not Evidence.NONE:
                self._add(part, evidence, self._frame or self._heading_frame())
        if self._reached != sentence.index and not sentence.durations:
            self._read_frame(sentence)

    def _heading_frame(self) -> Kinds:
        return self._heading.kinds & _LEADS if self._heading else NOTHING

    def _add(self, part: Part, evidence: Evidence, frame: Kinds) -> None:
        step, last = step_of(part), self._last
        step.follows = last
        if evidence is Evidence.WEAK:
            step.is_certain = False
            step.doubt = step.doubt or "is this a timeout rule? Say whose silence it is about, or what it counts from."
        if step.link in ("unmarked", "sequel") and (link := _link_in(frame)):
            step.link = link
        if (
            step.link == "unmarked"
            and last
            and last.link == "baseline"
            and last.kinds & kinds("last_message", "total", "start")
        ):
            step.link = "baseline"
        step.is_conditional = step.is_conditional or self._inherits_condition(step)
        self._settle_wait(step)
        self._borrow_action(step)
        self._inherit_mode(step, frame)
        if last and step.actions == last.actions and last.count and "every" not in last.kinds:
            last.count = None  # "twice: at 5 minutes and at 10" counts the steps
        if last and not last.mode and step.link != "unmarked":
            last.mode = step.mode
        self.passages[-1].steps.append(step)
        self._reached = part.sentence.index

    def _inherits_condition(self, step: Step) -> bool:
        last, sentence = step.follows, step.parts[0].sentence
        if (
            last
            and last.is_conditional
            and (step.link not in ("unmarked", "baseline") or not step.mode)
            and sentence.index - self._reached <= 1
        ):
            return True
        before = self._sentences[sentence.index - 1] if sentence.index else None
        introduces = before and (before.role == "heading" or before.text.endswith((":", "：")))
        if before and introduces and "qualifier" in before.kinds and not before.durations and before.kinds & _WHOM:
            self._frame |= kinds("qualifier")
        return "qualifier" in self._frame

    def _settle_wait(self, step: Step) -> None:
        wait = step.parts[0].wait
        if not wait and step.follows and step.follows.repeats and step.follows.seconds:
            step.seconds, step.link = step.follows.seconds, "previous"
            step.doubt = "how long after the last reminder? Read as one more interval."
        elif not wait:
            step.ambiguity = "how long is the wait?"
        elif step.seconds is None:
            step.ambiguity = "which value of the range is meant?" if wait.unit else "how long, exactly?"
        elif "clock" in wait.kinds and not self._names_its_format(step):
            step.doubt = "is that minutes and seconds? Write the unit."
        elif "same" in wait.kinds:
            step.seconds = step.follows.seconds if step.follows else None
            step.ambiguity = None if step.seconds else "the same as which wait?"
        elif not wait.unit:
            nearby = [*step.parts[0].sentence.cues, *(step.follows.parts[0].cues if step.follows else ())]
            unit = wait.unit = next((cue.unit for cue in nearby if cue.unit and "duration" in cue.kinds), 0)
            wait.value *= unit or 1
            step.seconds = step.seconds * unit if unit else None
            step.ambiguity = None if unit else f"{wait.value:g} what: seconds, minutes or hours?"

    def _names_its_format(self, step: Step) -> bool:
        texts = [*self.passages[-1].leads, *(each.parts[0].sentence for each in [*self.passages[-1].steps[:1], step])]
        return any("mm:ss" in sentence.folded for sentence in texts)

    def _borrow_action(self, step: Step) -> None:
        """ "Check in at 5 and at 15 minutes" gives one action to two waits, whichever side it stands."""
        last, part = step.follows, step.parts[0]
        if (
            not step.actions
            and part.sentence.role == "item"
            and step.mode
            and len(ending := self._frame & ENDINGS) == 1
        ):
            step.actions = ("close",) if "close" in ending else ("handoff",)  # "Close the chat after:"
        if not last or last.parts[0].sentence is not part.sentence:
            return
        if not step.actions and last.ends and step.mode not in (None, last.mode) and "and" in part.cues[0].kinds:
            step.actions = last.actions  # "or two hours after it opened"
        left, right = last.parts[0], part
        if not (left.wait and right.wait and right.wait.start - left.wait.end <= 4):
            return
        joined = "and" in right.kinds or (
            right.cues[0].kinds == kinds("comma") and right.sentence.words[right.start] in ",、"
        )
        if not joined or "wait" in part.kinds or "total" in part.kinds:
            return
        if not step.actions and last.actions == ("message",):
            step.actions = last.actions
        while last and not last.actions and step.actions == ("message",) and step.link == "unmarked":
            last.actions, last = step.actions, last.follows

    def _inherit_mode(self, step: Step, frame: Kinds) -> None:
        last, sentence = step.follows, step.parts[0].sentence
        if step.mode or step.link in ("reminder", "before_end"):
            return
        if last and (step.link in ("previous", "sequel") or last.parts[0].sentence is sentence):
            step.mode = last.mode
        step.mode = step.mode or mode_of(sentence.kinds) or mode_of(frame) or (last.mode if last else None)
        if frame & IDLE and frame & FIXED and not sentence.kinds & (IDLE | FIXED):
            step.mode_is_stated = False
        if step.mode == "fixed" and step.link == "unmarked" and step.kinds >= kinds("if", "user"):
            step.mode_is_stated = False
            step.doubt = "does the wait count from the user's last message, or from the start?"

    def _complete(self, sentence: Sentence) -> bool:
        """Give a sentence with no wait to the step just before it, if it holds what that step lacks."""
        last = self._last
        if not last or sentence.index - self._reached != 1 or sentence.role == "heading":
            return False
        part = parts_of(sentence)[0]
        on_its_line = sentence.line == last.parts[-1].sentence.line
        acts = not last.actions and bool(actions_of(part)) and not part.kinds >= kinds("thing", "if")
        quotes = bool(sentence.quotes) and not last.messages and len(sentence.words) <= (9 if on_its_line else 4)
        counts = last.repeats and not last.count and "count" in part.kinds and not part.kinds & ENDINGS
        follows_on = on_its_line or sentence.role == "item" or "then" in part.kinds
        ends = last.actions[:1] in (("message",), ("close",)) and bool(part.kinds & ENDINGS) and follows_on
        ends = (
            ends and not part.kinds & kinds("silence", "if", "count") and not last.kinds & ENDINGS and not last.repeats
        )
        again = last.actions == ("message",) and not last.repeats and "count" in part.kinds and "repeat" in part.kinds
        is_next_item = not last.actions and "wait" in last.kinds and sentence.role == "item"
        if not (acts or quotes or counts or ends or again or is_next_item):
            return False
        if ends and "bye" not in last.parts[-1].kinds:
            last.doubt = "how long after the message does the conversation end?"
        last.take(part)
        if again and last.count:
            last.count += "total" not in part.kinds
            last.doubt = None if part.kinds & kinds("more", "total") else "does that count include the first message?"
        last.actions = last.actions or (("message",) if is_next_item else ())
        last.mode = last.mode or mode_of(part.kinds)
        last.is_conditional = last.is_conditional or "qualifier" in part.kinds
        self._reached = sentence.index
        return True

    def _read_waitless_rule(self, sentence: Sentence) -> bool:
        """ "If they stop replying, close the chat" is a timeout rule whose wait nobody gave."""
        said = sentence.kinds
        after_repeats = self._last and self._last.repeats and said & kinds("then", "count", "from_reminder", "more")
        is_rule = "silence" in said and said & _DEFINITE and not said & kinds("refused", "timer", "restart", "stacked")
        if (
            self._last
            and not self._last.ends
            and said & ENDINGS
            and sentence.line == self._last.parts[-1].sentence.line
            and "refused" not in said
        ):
            after_repeats = self._last.repeats
            self._last.doubt = self._last.doubt or (
                None if is_rule or after_repeats else "when does the conversation end?"
            )
        if not (is_rule or (after_repeats and said & ENDINGS)) or sentence.role in ("heading", "row"):
            return False
        following = self._sentences[sentence.index + 1 : sentence.index + 2]
        if following and following[0].kinds & WAITS and not following[0].kinds & (ACTIONS | kinds("thing")):
            return False
        self._add(parts_of(sentence)[0], Evidence.STRONG, self._frame)
        return True

    def _introduces_a_trigger(self, sentence: Sentence) -> bool:
        following = self._sentences[sentence.index + 1 : sentence.index + 2]
        return bool(following and following[0].durations and mode_of(following[0].kinds))

    def _read_frame(self, sentence: Sentence) -> None:
        """A sentence about the timers sets the scene for later steps, and may settle earlier ones."""
        said, passage = sentence.kinds, self.passages[-1]
        is_header = sentence.role == "row" and bool(said & (_LEADS | kinds("wait", "total", "stacked")))
        qualifies = bool(
            passage.steps
            and said & kinds("qualifier", "unless")
            and said & kinds("only", "unless", "refused", "not")
            and said & kinds("step", "timer", "remind")
        )
        is_header = (
            is_header
            or (sentence.role == "heading" or sentence.text.endswith((":", "：")))
            and bool(said & ENDINGS)
            and "thing" not in said
            and len(sentence.words) <= 12
            and not said & _LEADS
            and self._introduces_a_trigger(sentence)
        )
        if not (
            said & (_LEADS | kinds("restart", "stacked"))
            or ("total" in said and passage.steps and "thing" not in said)
            or is_header
            or qualifies
        ):
            return
        if said & kinds("other_silence", "thing_silence", "thing_action") and not said & IDLE:
            return
        (passage.remarks if passage.steps else passage.leads).append(sentence)
        if passage.steps and sentence.index - self._reached == 1:
            _apply_remark(sentence, passage.steps)
        self._frame = (said - kinds("qualifier")) | (self._frame & kinds("qualifier") if mode_of(said) else self._frame)
        self._unit = named_unit(sentence.words) if sentence.role == "row" else 0
        self._reached = sentence.index


def _link_in(said: Kinds) -> Link | None:
    """What a header or a remark says that every wait counts from."""
    if said & kinds("stacked", "from_reminder"):
        return "previous"
    return "baseline" if said & kinds("total", "last_message", "start") else None


def _apply_remark(remark: Sentence, steps: list[Step]) -> None:
    said = remark.kinds
    if remark.text.endswith((":", "：")):
        return
    for step in steps:
        step.mode = step.mode or mode_of(said)
        if step.link in ("unmarked", "sequel") and (link := _link_in(said)):
            step.link = link
        if ("qualifier" in said and "regardless" not in said and "every" not in said and len(remark.words) < 16) or (
            "unless" in said and not said & kinds("reply", "silence")
        ):
            step.is_conditional = True
