"""How likely the fitted weights find it that a schedule is the SOP's."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sopguard_validators.timers.opinion import features
from sopguard_validators.timers.opinion.tracing import Event, Trace, left_over, trace
from sopguard_validators.timers.opinion.weights import Question, chances
from sopguard_validators.timers.rules.parts import Part, parts_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_PLAIN_BUSINESS = 0.02
"""The waits of a sentence less likely than this to be about timeouts are not weighed."""
_MOST_WAITS = 16
"""Real SOPs have a handful. With more than this there is no opinion, which bounds the work."""


class Backing(NamedTuple):
    chance: float
    """The probability of the least likely thing that a schedule takes for granted."""
    weakest: Part | None = None


class Opinion:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        self._answers: dict[tuple[Part, Question], dict[str, float]] = {}

    def backing(self, events: Sequence[Event]) -> Backing | None:
        """None if there is no opinion, as when a delay cannot be traced to the SOP's waits."""
        waits = list(self._waits)
        traces = trace(events, waits, self._chance) if len(waits) <= _MOST_WAITS else None
        if traces is None:
            return None
        repeated = {each.part for each in traces if each.link == "repeat"}
        firings = (each._replace(link="repeat") if each.part in repeated else each for each in traces)
        used = (Backing(self._chance(each), each.part) for each in firings)
        unused = (Backing(self._chance_of_no_timer(part), part) for part in left_over(waits, traces))
        return min((*used, *unused), key=lambda backing: backing.chance, default=Backing(1))

    def firm_answer(self, part: Part, question: Question, at: float) -> str | None:
        """Its answer about one wait, if it is all but certain."""
        if part.sentence.statement.timeliness < _PLAIN_BUSINESS:
            return "business" if question == "role" and at <= 1 else None
        own = self._by_cue.get((part.sentence, part.wait))
        answers = self._ask(own, question) if own else {}
        return next((answer for answer, chance in answers.items() if chance >= at), None)

    @cached_property
    def _by_cue(self):
        return {(part.sentence, part.wait): part for part in self._waits} if len(self._waits) <= _MOST_WAITS else {}

    @cached_property
    def _waits(self) -> dict[Part, Part | None]:
        """Each wait worth weighing, with the one before it."""
        timed = (each for each in self._sentences if each.statement.possible & k.AMOUNTS)
        likely = (each for each in timed if each.statement.timeliness >= _PLAIN_BUSINESS)
        parts = [part for sentence in likely for part in parts_of(sentence) if part.wait]
        return dict(zip(parts, [None, *parts], strict=False))

    def _ask(self, part: Part, question: Question) -> dict[str, float]:
        if (part, question) not in self._answers:
            self._answers[part, question] = chances(question, self._seen[part])
        return self._answers[part, question]

    @cached_property
    def _seen(self) -> dict[Part, set[str]]:
        return {part: features.of_wait(part, earlier, self._sentences) for part, earlier in self._waits.items()}

    def _chance_of_no_timer(self, part: Part) -> float:
        roles = self._ask(part, "role")
        return roles["business"] + roles["conditional"]

    def _chance(self, traced: Trace) -> float:
        event, part, link = traced
        return min(
            self._ask(part, "role")["step"],
            self._ask(part, "link")[link],
            self._ask(part, "mode")[event.mode],
            self._ask(part, "action")[event.action],
        )
