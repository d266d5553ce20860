"""Walk an SOP and collect its timeout steps. A step may lean on a heading, a lead-in or the step before it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from sopguard_validators.timers.opinion.judging import Opinion
from sopguard_validators.timers.rules.completion import complete
from sopguard_validators.timers.rules.conditions import adds_a_condition, introduces_a_condition, read_condition
from sopguard_validators.timers.rules.evidence import Context, Evidence, weigh
from sopguard_validators.timers.rules.inheritance import apply_remark, inherit
from sopguard_validators.timers.rules.parts import Part, parts_of, split_leading_action
from sopguard_validators.timers.rules.steps import Step, mode_of, step_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.amounts import named_unit
from sopguard_validators.timers.syntax.cues import Cue, Run
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_FRAMES = k.IDLE | k.FIXED | k.TIMER | k.RESTART | k.STACKED
_BASELINES = k.LAST_MESSAGE | k.FIXED
_OWN_TRIGGERS = k.IDLE | k.START | k.FROM_REMINDER | k.FROM_PREVIOUS
_TERSE = 3
_REACH = 2
"""How many sentences back a lead-in or a step still belongs to the same passage."""
_MOST_STEPS = 20
"""How many steps back a remark reaches."""


@dataclass(slots=True)
class Passage:
    """Steps that stand together, with the sentences among them that speak of the timers but have no wait."""

    steps: list[Step] = field(default_factory=list)
    remarks: list[Sentence] = field(default_factory=list)
    frame: Kinds = 0
    """What the remarks so far say of the steps to come."""
    unit: int = 0
    """The seconds in the unit that a table's header gives to its rows."""
    is_conditional: bool = False
    reached: int = -_REACH - 1
    """The index of its last sentence so far."""

    @property
    def last(self) -> Step | None:
        return self.steps[-1] if self.steps else None


def find_passages(
    sentences: Sequence[Sentence], wanted: Container[int], presumed: Container[Sentence], opinion: Opinion
) -> list[Passage]:
    """Only a `wanted` sentence can open a passage. A `presumed` one, which a candidate removed, needs less evidence."""
    walk = _Walk(sentences, presumed, opinion)
    for sentence in sentences:
        if sentence.index in wanted or sentence.index - walk.passage.reached == 1:
            walk.read(sentence)
    return [passage for passage in walk.passages if passage.steps]


class _Walk:
    def __init__(self, sentences: Sequence[Sentence], presumed: Container[Sentence], opinion: Opinion) -> None:
        self._opinion = opinion
        self.passage = Passage()
        self.passages = [self.passage]
        self._sentences = sentences
        self._presumed = presumed
        self._parts: dict[int, list[Part]] = {}

    def read(self, sentence: Sentence) -> None:
        gap = sentence.index - self.passage.reached
        if sentence.is_blank or (gap == 1 and _is_a_bare_label(sentence)):
            self.passage.reached += gap == 1
            return
        if gap > _REACH or (sentence.role == "heading" and not (self.passage.steps and sentence.kinds & k.WAITS)):
            self.passage = Passage()
            self.passages.append(self.passage)
        last = self.passage.last if sentence.index - self.passage.reached == 1 else None
        parts = self._parts_of(sentence)
        if parts[0].wait:
            if last and not last.actions and (halves := split_leading_action(parts[0])) and complete(last, halves[0]):
                parts = [halves[1], *parts[1:]]
            self._read_waits(sentence, parts)
        elif last and complete(last, parts[0]):
            self.passage.reached = sentence.index
        elif self._is_a_waitless_rule(sentence, last):
            self._add(parts[0], Evidence.STRONG)
        else:
            self._read_remark(sentence)

    def _parts_of(self, sentence: Sentence) -> list[Part]:
        if sentence.index not in self._parts:
            self._parts[sentence.index] = parts_of(sentence)
        parts = self._parts[sentence.index]
        is_listed = sentence.role == "row" or sentence.text[0].isdecimal()
        if self.passage.unit and is_listed and not sentence.statement.durations:
            return [_with_unit(parts[-1], self.passage.unit)]
        return parts

    def _after(self, sentence: Sentence) -> Sentence | None:
        return self._sentences[sentence.index + 1] if sentence.index + 1 < len(self._sentences) else None

    def _read_waits(self, sentence: Sentence, parts: list[Part]) -> None:
        passage, following = self.passage, self._after(sentence)
        beyond = self._parts_of(following)[0] if following and following.statement.durations else None
        for part, upcoming in zip(parts, [*parts[1:], beyond], strict=True):
            frame, last = (passage.frame, passage.last) if sentence.index - passage.reached <= 1 else (0, None)
            if not frame and part.kinds & k.TYPICAL and not mode_of(part.kinds):
                frame = self._frame_below(sentence) or (sentence.kinds & k.LAST_MESSAGE)
            role = self._opinion.certain_answer(part, "role")
            is_presumed = sentence in self._presumed or role == "step"
            if role == "business" and not (is_presumed or part.kinds & _OWN_TRIGGERS or (last and part.kinds & k.WAIT)):
                continue
            evidence = weigh(part, Context(frame, last, upcoming, is_presumed))
            if evidence is not Evidence.NONE:
                self._add(part, evidence)
        if passage.reached != sentence.index and not sentence.statement.durations:
            self._read_remark(sentence)

    def _frame_below(self, sentence: Sentence) -> Kinds:
        """A note under a list of waits, such as "(both from the user's last message)", frames them as well."""
        for below in self._sentences[sentence.index + 1 : sentence.index + 2 + _REACH]:
            if below.statement.possible & (k.LAST | k.START | k.BEGIN | k.REGARDLESS) and below.kinds & _BASELINES:
                return below.kinds if not below.kinds & k.WAITS or below.kinds & k.TOTAL else 0
            if not below.statement.durations:
                break
        return 0

    def _add(self, part: Part, evidence: Evidence) -> None:
        passage, index = self.passage, part.sentence.index
        step = step_of(part, passage.last)
        read_condition(step)
        if evidence is Evidence.WEAK:
            step.is_certain = False
            step.doubt = step.doubt or "is this a timeout rule? Say whose silence it is about, or what it counts from."
        passage.is_conditional |= index > 0 and introduces_a_condition(self._sentences[index - 1])
        leans_on_last = index - passage.reached <= 1 and (not step.mode or step.link not in ("unmarked", "baseline"))
        inherits_condition = passage.last is not None and passage.last.is_conditional and leans_on_last
        step.is_conditional |= passage.is_conditional or inherits_condition
        inherit(step, passage.frame, passage.remarks[:_REACH])
        self._adopt_link(step)
        passage.steps.append(step)
        passage.reached = index

    def _adopt_link(self, step: Step) -> None:
        """Where the tables do not know what a wait counts from, the second opinion may."""
        is_open = step.link in ("unmarked", "sequel") and step.follows
        may_count_back = step.sentence.statement.mentions & k.BEFORE and not step.ends
        link = self._opinion.certain_answer(step.parts[0], "link") if is_open or may_count_back else None
        if link == "after" and is_open:
            step.link = "previous"
        elif link == "before" and may_count_back:
            step.link = "before_end"

    def _is_a_waitless_rule(self, sentence: Sentence, last: Step | None) -> bool:
        """As "if they stop replying, close the chat": a timeout rule whose wait nobody gave."""
        said = sentence.kinds
        is_a_remark = said & (k.RESTART | k.STACKED) or (said & k.TIMER and not said & (k.THEN | k.MORE))
        if sentence.role in ("heading", "row") or said & k.REFUSED or is_a_remark:
            return False
        following = self._after(sentence)
        if said & k.SILENCE and said & (k.ENDINGS | k.REMIND):
            gives_the_wait = following and following.kinds & (k.WAITS | k.ACTIONS | k.THING) == k.DURATION
            is_an_order = last or said & (k.IF | k.COUNT) or self._parts_of(sentence)[0].unknown_words <= _TERSE
            return bool(is_an_order) and not gives_the_wait
        if last and not last.ends and said & k.ENDINGS:
            shares_line = sentence.line == last.parts[-1].sentence.line
            if any(cue.unit for _, cue in last.parts[-1].run.each(k.ANNOUNCED)):
                return shares_line or bool(said & k.THEN)
            if shares_line and not last.repeats:
                last.doubt, last.may_hide_a_step = last.doubt or "when does the conversation end?", True
            return last.repeats and bool(shares_line or said & (k.THEN | k.COUNT | k.FROM_REMINDER | k.MORE))
        return False

    def _read_remark(self, sentence: Sentence) -> None:
        """A sentence about the timers sets the scene for later steps, and may settle earlier ones."""
        said, passage = sentence.kinds, self.passage
        follows_steps = passage.steps and sentence.index - passage.reached == 1 and not sentence.introduces
        if follows_steps and adds_a_condition(sentence):
            for step in passage.steps[-_MOST_STEPS:]:
                step.is_conditional = True
        elif not self._speaks_of_timers(sentence):
            return
        if follows_steps:
            apply_remark(said, passage.steps[-_MOST_STEPS:])
        passage.remarks.append(sentence)
        passage.frame = said if mode_of(said) else said | passage.frame
        passage.unit = _unit_for_rows(sentence)
        passage.reached = sentence.index

    def _speaks_of_timers(self, sentence: Sentence) -> bool:
        said = sentence.kinds
        if said & (k.OTHER_SILENCE | k.THING_SILENCE | k.THING_ACTION) and not said & k.IDLE:
            return False
        if said & k.REFUSED and not self.passage.steps and not said & (k.TIMER | k.RESTART | k.FIXED):
            return False
        if said & _FRAMES or (sentence.role == "row" and said & (k.WAIT | k.TOTAL)):
            return True
        if said & (k.TOTAL | k.THING) == k.TOTAL and self.passage.steps:
            return True
        following = self._after(sentence) if sentence.introduces and said & k.ENDINGS else None
        return bool(following and following.statement.durations and mode_of(following.kinds))  # "Close when:"


def _is_a_bare_label(sentence: Sentence) -> bool:
    """As "Next:" and "Step B.", which part no steps."""
    size = len(sentence.statement.words)
    if size <= 2 and sentence.introduces:
        return not sentence.kinds & ~k.BREAKS
    return size <= 3 and sentence.role != "heading" and sentence.kinds & ~(k.BREAKS | k.NUMBER) == k.STEP


def _unit_for_rows(header: Sentence) -> int:
    if header.role == "row":
        return named_unit(header.statement.words)
    return next((unit for _, unit in header.statement.bare_units if header.text[-1] not in ".。"), 0)


def _with_unit(row: Part, unit: int) -> Part:
    """Under a header such as "Minutes idle", a row's last bare number is its wait."""
    whole = row.sentence.statement.run
    numbers = [cue for _, cue in whole.each(k.NUMBER | k.DURATION | k.COUNT) if not cue.unit]
    if not numbers:
        return row
    wait = Cue(numbers[-1].start, numbers[-1].end, k.DURATION, numbers[-1].value * unit, unit)
    run = Run([wait if cue is numbers[-1] else cue for cue in whole.cues], whole.start, whole.end)
    return Part(row.sentence, run, run.kinds, wait)
