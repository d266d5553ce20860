"""Pair a candidate's timers with the firings that the SOP asks for, the closest pairs first."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from operator import itemgetter
from typing import TypeAlias

from sopguard_validators.contract.config import Timer
from sopguard_validators.timers.rules.timeline import Expected

_Reading: TypeAlias = tuple[str, int, str]
_MODE, _DELAY, _ACTION = range(3)


def _likeliest(firing: Expected) -> Iterable[_Reading]:
    return [(firing.mode, round(firing.delay), firing.actions[0])]


def _bearable(firing: Expected) -> Iterable[_Reading]:
    return product([firing.mode], map(round, firing.delays), firing.actions)


def _unsummed(firing: Expected) -> Iterable[_Reading]:
    return product([firing.mode], [round(firing.step.seconds or 0)], firing.actions)


def _required(firing: Expected) -> Iterable[_Reading]:
    """A firing that may be no timer at all must not claim one with another delay."""
    return () if firing.is_optional and not firing.step.is_adrift else _bearable(firing)


_ROUNDS: tuple[tuple[Callable[[Expected], Iterable[_Reading]], tuple[int, ...]], ...] = (
    (_likeliest, (_MODE, _DELAY, _ACTION)),
    (_bearable, (_MODE, _DELAY, _ACTION)),
    (_bearable, (_DELAY, _ACTION)),
    (_unsummed, (_MODE, _DELAY, _ACTION)),
    (_bearable, (_MODE, _DELAY)),
    (_required, (_MODE, _ACTION)),
    (_bearable, (_DELAY,)),
)
"""Which readings of a firing to try, and which of their fields a timer must share."""


def pair(timers: Sequence[Timer], expected: Sequence[Expected]) -> dict[int, Expected]:
    """The firing that each timer, by its position, stands for. Some on either side may have no partner."""
    pairs: dict[int, Expected] = {}
    free = list(expected)
    for readings_of, fields in _ROUNDS:
        if len(pairs) == len(timers) or not free:
            break
        shared = itemgetter(*fields)
        waiting: dict[object, deque[int]] = defaultdict(deque)
        for position, timer in enumerate(timers):
            if position not in pairs:
                waiting[shared((timer.mode, timer.delay_seconds, timer.action))].append(position)
        unpaired = []
        for firing in free:
            if queue := next(filter(None, map(waiting.get, map(shared, readings_of(firing)))), None):
                pairs[queue.popleft()] = firing
            else:
                unpaired.append(firing)
        free = unpaired
    return pairs
