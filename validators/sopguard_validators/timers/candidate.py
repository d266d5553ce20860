"""A candidate's timers laid beside the reader's firings, and what follows from that pairing."""

from collections.abc import Sequence
from functools import cached_property

from sopguard_validators.contract.config import Timer
from sopguard_validators.text.cues import states_rule
from sopguard_validators.timers.analysis import Analysis
from sopguard_validators.timers.comparison import is_unsummed
from sopguard_validators.timers.derivation import Derivation
from sopguard_validators.timers.matching import pair
from sopguard_validators.timers.opinion.judging import Backing
from sopguard_validators.timers.opinion.thresholds import FIRM, RULED_OUT, UNLIKELY
from sopguard_validators.timers.opinion.tracing import Event
from sopguard_validators.timers.rules.parts import parts_of
from sopguard_validators.timers.rules.resemblance import resemblance
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_TITLE = 4
_LONGEST_RULE = 3
"""How many sentences stand in for the rule of a timer that has no step."""


class Candidate:
    def __init__(self, source: str, analysis: Analysis, timers: Sequence[Timer], taken: set[Sentence]) -> None:
        """`taken` are the sentences that the candidate removed."""
        self.source = source
        self.analysis = analysis
        self.timers = timers
        self.taken = taken
        self.pairs = pair(timers, analysis.expected)

    @cached_property
    def derivation(self) -> Derivation:
        is_stuck = self.half_read or self.analysis.unread
        return Derivation(self.analysis.sentences, self.analysis.unread, self.taken if is_stuck else ())

    @cached_property
    def backing(self) -> Backing | None:
        return self.analysis.opinion.backing([Event(t.mode, t.delay_seconds, t.action) for t in self.timers])

    @property
    def is_bearable(self) -> bool:
        """Whether the second opinion leaves room for the candidate's reading."""
        return self.backing is not None and self.backing.chance >= RULED_OUT

    @cached_property
    def half_read(self) -> list[Sentence]:
        """Text that the candidate removed and the reader could not settle. A spare timer may well stand for it."""
        analysis = self.analysis
        read = {part.sentence for step in analysis.steps for part in step.parts}
        unsettled = {step.sentence for step in analysis.steps if step.doubt or step.seconds is None}
        unsettled.update(analysis.loose_ends)
        unsettled.update(sentence for sentence in self.taken - read if _could_be_a_rule(sentence, bool(read)))
        return sorted(unsettled & self.taken, key=lambda sentence: sentence.index)

    @cached_property
    def reads_more(self) -> bool:
        """Whether the candidate found timers where the reader was stuck, so that its reading may be the better one."""
        return len(self.timers) > len(self.pairs) and self.may_read_better

    @cached_property
    def may_read_better(self) -> bool:
        """Whether the reader was stuck on text that the candidate removed, which could yield the candidate's timers."""
        return bool(self.half_read) and self.is_derivable() and all(map(self.is_worded_in_source, self.timers))

    def is_worded_in_source(self, timer: Timer) -> bool:
        return timer.message is None or timer.message in self.source

    def unexplained(self) -> list[Sentence]:
        """Text that may be the rule of some timer, though no rule could be read from it."""
        found = [*self.analysis.unread, *(each for each in self.taken if self._may_belong_to_a_rule(each))]
        if self.reads_more:
            lines = {sentence.line for sentence in self.half_read}
            timed = k.WAITS | k.NUMBER | k.SILENCE | k.TYPICAL
            likely = (each for each in self.taken if each.statement.timeliness >= UNLIKELY)
            found += (each for each in likely if each.line in lines or each.kinds & timed)
        return found

    def _may_belong_to_a_rule(self, sentence: Sentence) -> bool:
        """A title, a label or an action on a line of its own says little. Its place among the waits says more."""
        statement = sentence.statement
        if statement.timeliness >= FIRM:
            return True
        before, after = (sentence.index + offset in self._timely for offset in (-1, 1))
        is_a_title = after and sentence.index and len(statement.words) <= _TITLE and sentence.text[-1].isalpha()
        is_placed = is_a_title or (before and after) or ((before or after) and statement.timeliness >= UNLIKELY)
        return bool(is_placed) and not statement.durations and not states_rule(statement.folded)

    @cached_property
    def _timely(self) -> set[int]:
        return {each.index for each in self.taken if each.statement.timeliness >= FIRM}

    @cached_property
    def filled(self) -> tuple[Timer, ...]:
        """The timers, each with its rule, and with its message where the SOP quotes one."""
        return tuple(self._fill(position, timer) for position, timer in enumerate(self.timers))

    def _fill(self, position: int, timer: Timer) -> Timer:
        firing = self.pairs.get(position)
        if firing is None:
            given = timer.rule if timer.rule and timer.rule in self.source else None
            return timer.model_copy(
                update={"rule": given or self._nearest_rule.get(timer.action, self._nearest_rule[None])}
            )
        step = firing.step
        message = step.messages[0].of(self.source) if step.messages and timer.message is None else timer.message
        return timer.model_copy(update={"rule": step.rule, "message": message})

    @cached_property
    def _nearest_rule(self) -> dict[str | None, str | None]:
        """For a timer that no firing matches, by its action: the unsettled text that it most likely stands for."""
        open_steps = [step for step in reversed(self.analysis.steps) if step.ambiguity or step.doubt]
        unread = [each for each in self.analysis.unread if each in self.taken] or self.analysis.unread
        sentences = self.half_read or [step.sentence for step in open_steps] or unread or self.analysis.loose_ends
        fallback = " ".join(sentence.text for sentence in list(dict.fromkeys(sentences))[:_LONGEST_RULE])
        return {None: fallback or None, **{step.actions[0]: step.rule for step in open_steps if step.actions}}

    def summed(self) -> tuple[Timer, ...] | None:
        """The timers with each chain added up, if every one of them is plainly stated."""
        if len(self.pairs) < len(self.timers) or any(firing.step.doubt for firing in self.pairs.values()):
            return None
        return tuple(
            timer.model_copy(update={"delay_seconds": round(self.pairs[position].delay)})
            if is_unsummed(timer, self.pairs[position])
            else timer
            for position, timer in enumerate(self.filled)
        )

    def is_derivable(self) -> bool:
        bearable = {round(delay) for firing in self.analysis.expected for delay in firing.delays}
        return all(each.delay_seconds in bearable or self.derivation.yields(each.delay_seconds) for each in self.timers)


def _could_be_a_rule(sentence: Sentence, is_beside_others: bool) -> bool:
    if sentence.statement.timeliness < UNLIKELY:
        return False
    said = sentence.kinds
    if said & k.WAITS and any(resemblance(part) > 0 for part in parts_of(sentence)):
        return True
    if said & (k.REFUSED | k.OTHER_SILENCE | k.THING_SILENCE) and not (is_beside_others and said & k.TYPICAL):
        return False
    if not said & (k.WAITS | k.NUMBER | k.COUNT):
        return bool(said & k.TYPICAL and (said & (k.IDLE | k.FIXED) or is_beside_others))
    is_only_of_a_thing = said & (k.THINGS | k.TYPICAL) == k.THING
    return bool(said & (k.IDLE | k.FIXED | k.TYPICAL) or is_beside_others) and not is_only_of_a_thing
