"""Which delays an SOP's numbers could yield at all, whatever its words mean."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from sopguard_validators.text.numbers import value_of_digits
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_UNITS = (1, 60, 3600, 86400)
_LONGEST_CHAIN = 8
_MOST_REPEATS = 10
_MOST_VALUES = 64


class Derivation:
    def __init__(
        self, sentences: Sequence[Sentence], unread: Sequence[Sentence], removed: Collection[Sentence]
    ) -> None:
        """Where a sentence is `unread`, or a candidate `removed` it, a number or a unit may be in no table."""
        self._sentences = sentences
        self._unread = unread
        self._removed = removed

    def yields(self, delay: int) -> bool:
        """Whether it is a duration of the SOP, a multiple of one, or a sum or difference of neighbours."""
        if delay <= 0:
            return False
        if self._unread and not self._digits:
            return True  # its numbers are in words that nothing here can read
        bare_units = (unit for sentence in self._removed for _, unit in sentence.statement.bare_units)
        return delay in self._totals or any(delay % 60 == 0 and delay >= unit / 4 for unit in bare_units)

    def sentence_with(self, delay: int) -> Sentence | None:
        return self._stated.get(delay)

    @cached_property
    def _stated(self) -> dict[float, Sentence]:
        return {
            found.seconds: sentence for sentence in reversed(self._sentences) for found in sentence.statement.durations
        }

    @cached_property
    def _digits(self) -> list[float]:
        words = (word for sentence in self._unread for word in sentence.statement.words if word[0].isdecimal())
        return [float(value) for word in words if (value := value_of_digits(word))]

    @cached_property
    def _unitless(self) -> list[float]:
        runs = (
            each.statement.run for each in self._sentences if each in self._removed and not each.statement.durations
        )
        return [cue.value for run in runs for _, cue in run.each(k.NUMBER | k.DURATION)]

    @cached_property
    def _units(self) -> set[int]:
        return {found.unit for sentence in self._sentences for found in sentence.statement.durations}

    def _with_bare_numbers(self, unit: int) -> Iterator[float]:
        """In "remind at 5 minutes and close at 20", the 20 is minutes too."""
        for sentence in self._sentences:
            if sentence.statement.possible & (k.TYPICAL | k.SILENCE | k.DURATION):
                for _, cue in sentence.statement.run.each(k.DURATION | k.NUMBER | k.COUNT):
                    yield cue.value if cue.unit else cue.value * unit

    @cached_property
    def _totals(self) -> set[int]:
        series = [[found.seconds for sentence in self._sentences for found in sentence.statement.durations]]
        series += [list(self._with_bare_numbers(unit)) for unit in self._units]
        series += [[number * unit for number in (*self._digits, *self._unitless)] for unit in _UNITS]
        totals: set[float] = set()
        for values in series:
            for start in range(len(values)):
                totals.update(accumulate(values[start : start + _LONGEST_CHAIN]))
        distinct = list(dict.fromkeys(value for values in series for value in values))[:_MOST_VALUES]
        for one in distinct:
            for other in (0, *distinct):
                totals.update(one * times + other for times in range(-1, _MOST_REPEATS + 1))
        return {round(total) for total in totals if total > 0}
