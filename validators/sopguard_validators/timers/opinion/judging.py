"""How likely the fitted weights find it that a schedule is the SOP's."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sopguard_validators.timers.opinion import features
from sopguard_validators.timers.opinion.thresholds import CERTAIN, RULED_OUT
from sopguard_validators.timers.opinion.tracing import Event, Trace, left_over, trace
from sopguard_validators.timers.opinion.weights import Question, regressions
from sopguard_validators.timers.rules.parts import Part, parts_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_MOST_WAITS = 16
"""Real SOPs have a handful. With more than this there is no opinion, which bounds the work."""


class Backing(NamedTuple):
    chance: float
    """The probability of the least likely thing that a schedule takes for granted."""
    weakest: Part | None = None


class Opinion:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        self._features: dict[Part, set[str]] = {}
        self._answers: dict[tuple[Part, Question], dict[str, float]] = {}

    @property
    def is_silent(self) -> bool:
        return len(self._earlier) > _MOST_WAITS

    def backing(self, events: Sequence[Event]) -> Backing | None:
        """None if it is silent, or if a delay cannot be traced to the SOP's waits."""
        waits = list(self._earlier)
        traces = None if self.is_silent else trace(events, waits, self._chance)
        if traces is None:
            return None
        repeated = {each.part for each in traces if each.link == "repeat"}
        firings = (each._replace(link="repeat") if each.part in repeated else each for each in traces)
        used = (Backing(self._chance(each), each.part) for each in firings)
        unused = (Backing(self._chance_of_no_timer(part), part) for part in left_over(waits, traces))
        return min((*used, *unused), key=lambda backing: backing.chance, default=Backing(1))

    def certain_answer(self, part: Part, question: Question) -> str | None:
        """Its answer about one wait, if it has no real doubt."""
        if part.sentence.statement.timeliness < RULED_OUT:
            return "business" if question == "role" else None
        same = (own for own in self._earlier if own.sentence is part.sentence and own.wait is part.wait)
        own = None if self.is_silent else next(same, None)
        answers = self._ask(own, question) if own else {}
        return next((answer for answer, chance in answers.items() if chance >= CERTAIN), None)

    @cached_property
    def _earlier(self) -> dict[Part, Part | None]:
        """Each wait worth weighing, with the one before it."""
        parts: list[Part] = []
        for sentence in self._sentences:
            statement = sentence.statement
            if len(parts) <= _MOST_WAITS and statement.possible & k.AMOUNTS and statement.timeliness >= RULED_OUT:
                parts += (part for part in parts_of(sentence) if part.wait)
        return dict(zip(parts, [None, *parts], strict=False))

    def _ask(self, part: Part, question: Question) -> dict[str, float]:
        if part not in self._features:
            self._features[part] = features.of_wait(part, self._earlier[part], self._sentences)
        if (part, question) not in self._answers:
            self._answers[part, question] = regressions()[question].chances(self._features[part])
        return self._answers[part, question]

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
