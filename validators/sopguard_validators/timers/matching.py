"""Pair a candidate's timers with the firings that the SOP asks for, the closest pairs first."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from sopguard_validators.config import Timer
from sopguard_validators.timers.rules.timeline import Expected

_Keys = tuple[Callable[[Timer], Hashable], Callable[[Expected], Iterable[Hashable]]]
_ROUNDS: tuple[_Keys, ...] = (
    (lambda t: (t.mode, t.delay_seconds, t.action), lambda e: [(e.mode, round(e.delay), e.actions[0])]),
    (lambda t: (t.mode, t.delay_seconds, t.action), lambda e: [(e.mode, round(d), a) for d in e.delays for a in e.actions]),
    (lambda t: (t.delay_seconds, t.action), lambda e: [(round(d), a) for d in e.delays for a in e.actions]),
    (lambda t: (t.mode, t.delay_seconds, t.action), lambda e: [(e.mode, round(e.step.seconds or 0), a) for a in e.actions]),
    (lambda t: (t.mode, t.delay_seconds), lambda e: [(e.mode, round(d)) for d in e.delays]),
    (lambda t: (t.mode, t.action), lambda e: [] if e.is_optional and not e.step.is_adrift else [(e.mode, a) for a in e.actions]),
    (lambda t: t.delay_seconds, lambda e: [round(d) for d in e.delays]),
)  # fmt: skip


def pair(timers: Sequence[Timer], expected: Sequence[Expected]) -> dict[int, Expected]:
    """The firing that each timer, by its position, stands for. Some on either side may have no partner."""
    pairs: dict[int, Expected] = {}
    free = list(expected)
    for key_of_timer, keys_of_firing in _ROUNDS:
        if len(pairs) == len(timers) or not free:
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, timer in enumerate(timers):
            if position not in pairs:
                waiting[key_of_timer(timer)].append(position)
        unpaired = []
        for firing in free:
            if queue := next(filter(None, map(waiting.get, keys_of_firing(firing))), None):
                pairs[queue.popleft()] = firing
            else:
                unpaired.append(firing)
        free = unpaired
    return pairs
