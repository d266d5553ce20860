"""Turn a labelled SOP into what the network should say of each piece.

Cases give their timers and their timeout text. Which wait is which step is found by a search against those timers.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from sopguard_validators.contract.config import Action, Mode
from sopguard_validators.text.layout import Layout, live_text
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.network import HEADS, MARKS, Pieces, encode
from sopguard_validators.timers.steps import ENDINGS, Anchor, TimerStep, schedule_of
from sopguard_validators.timers.waits import Wait, durations_in, quotations_in, waits_in

Case = dict[str, Any]

UNKNOWN = -1
CHOICES = ("anchor", "mode", "action", "times")
_INLINE_MARKS = {"t": "rule", "w": "when", "m": "message", "v": "open", "p": "pacing", "once": "once", "clock": "clock"}
_MOST_READINGS = 200


@dataclass(frozen=True, slots=True)
class Example:
    language: str
    ids: NDArray[np.int64]
    features: NDArray[np.float32]
    marks: NDArray[np.float32]
    """A row for each piece and a column for each mark: 1, 0 or UNKNOWN."""
    unplaced: list[int]
    """The marks that some piece has, though it is not known which."""
    choices: NDArray[np.int64]
    """A row for each piece and a column for each of CHOICES. Anchor 0 means that a wait is no step."""
    messages: list[tuple[int, list[int], int]]
    """For each step: its row, the rows of the quotations, and which is its message. One past the last means none."""


def example(case: Case, tokenizer: SentencePieceProcessor) -> Example:
    layout = Layout(live_text(case["instruction"]))
    text, pieces = layout.text, encode(layout, tokenizer)
    rules = list(_places(text, [*case["timeout_text"], *case.get("open_text", ())]))
    marks, unplaced = _marks(case, text, rules, pieces)

    sentences = [each.span for each in layout.sentences if any(each.span.overlaps(rule) for rule in rules)]
    quotations = [found for sentence in sentences for found in quotations_in(text, sentence)]
    waits = [wait for wait in waits_in(text, sentences) if any(rule.overlaps(wait.span) for rule in rules)]
    steps = steps_of(case, [wait for wait in waits if not any(each.holds(wait.span) for each in quotations)])

    def row(span: Span) -> int:
        return pieces.rows(span).stop - 1

    choices = np.full((len(marks), len(CHOICES)), UNKNOWN, np.int64)
    choices[[row(wait.span) for wait in durations_in(text, Span(0, len(text)))], 0] = 0
    choices[[row(wait.span) for wait in waits], 0] = UNKNOWN if steps is None else 0
    messages = []
    for step, timer in steps or ():
        choices[row(step.wait.span)] = (
            1 + get_args(Anchor).index(step.anchor),
            get_args(Mode).index(step.mode),
            get_args(Action).index(step.action),
            step.times - 1,
        )
        same = [each for each in quotations if each.of(text) == (timer.get("message") or "").strip()]
        nearest = min(same, key=lambda each: abs(each.start - step.wait.span.end), default=None)
        chosen = quotations.index(nearest) if nearest else len(quotations)
        if quotations:
            messages.append((row(step.wait.span), [row(each) for each in quotations], chosen))
    return Example(case["lang"], pieces.ids, pieces.features, marks, unplaced, choices, messages)


def steps_of(case: Case, waits: Sequence[Wait]) -> list[tuple[TimerStep, Case]] | None:
    """The reading that gives the case's timers from the most durations, and the earliest. None if there is none."""
    if case["timers"] is None or case["kind"] == "conditional":
        return None
    timers = sorted(case["timers"], key=lambda timer: (timer["mode"] != "idle", timer["delay_seconds"]))
    wanted = [(timer["mode"], timer["delay_seconds"], timer["action"]) for timer in timers]
    right = [
        reading
        for reading in islice(_readings(waits[:12], timers, frozenset(range(len(timers)))), _MOST_READINGS)
        if [due[:3] for due in schedule_of([step for step, _ in reading]) or ()] == wanted
    ]
    return max(right, key=lambda reading: sum(-0.1 if step.wait.is_bare else 1 for step, _ in reading), default=None)


def _readings(
    waits: Sequence[Wait], timers: list[Case], left: frozenset[int]
) -> Iterator[list[tuple[TimerStep, Case]]]:
    if not left:
        yield []
    elif waits:
        for first in sorted(left):
            for step in _steps_from(waits[0], timers, first):
                if (used := set(range(first, first + step.times))) <= left:
                    yield from ([(step, timers[first]), *rest] for rest in _readings(waits[1:], timers, left - used))
        yield from _readings(waits[1:], timers, left)


def _steps_from(wait: Wait, timers: list[Case], first: int) -> Iterator[TimerStep]:
    mode, delay, action = (timers[first][key] for key in ("mode", "delay_seconds", "action"))
    others = [timer for timer in timers if timer["mode"] == mode]
    fits: dict[Anchor, bool] = {
        "baseline": delay == wait.seconds,
        "previous": any(timer["delay_seconds"] + wait.seconds == delay for timer in others),
        "end": any(timer["delay_seconds"] - wait.seconds == delay and timer["action"] in ENDINGS for timer in others),
    }
    for times, timer in enumerate(timers[first : first + HEADS["times"]], 1):
        if (timer["mode"], timer["delay_seconds"], timer["action"]) != (
            mode,
            delay + (times - 1) * wait.seconds,
            action,
        ):
            break
        yield from (TimerStep(wait, anchor, mode, action, times) for anchor in fits if fits[anchor])


def _marks(case: Case, text: str, rules: list[Span], pieces: Pieces) -> tuple[NDArray[np.float32], list[int]]:
    marks = np.zeros((len(pieces.ids), len(MARKS)), np.float32)

    def put(mark: str, spans: Sequence[Span] | Iterator[Span], value: int = 1) -> None:
        for span in spans:
            marks[pieces.rows(span), MARKS.index(mark)] = value

    put("rule", rules)
    for start, end, name in case.get("marks", ()):
        put(_INLINE_MARKS.get(name, "task"), [Span(start, end)])
    known: list[str] = []
    if "marks" not in case:  # only the whole is labelled, so some pieces' marks are not known
        timers = case["timers"] or []
        put("message", _places(text, [timer["message"] for timer in timers if timer.get("message")]))
        put("pacing", [Span(0, len(text))], UNKNOWN)
        if case["kind"] == "conditional":
            known = ["when"]
        elif case["timers"] is None:
            known = ["open"]
        for mark in ("when", "task", "once", "clock", "message", "open") if known else ():
            put(mark, rules, UNKNOWN)
        if any(timer["action"] == "handoff" for timer in timers):  # these cases do not say if a named team is a task
            put("task", (Span(*found.span()) for found in _TEAM.finditer(text)), UNKNOWN)
    elif case["timers"] is None:
        for mark in ("when", "task", "once", "clock"):
            put(mark, rules, UNKNOWN)
    return marks, [MARKS.index(mark) for mark in known]


_TEAM = re.compile(
    r"(\w+ ){0,2}(team|desk|queue|department|equip[eo]|équipe|tim\b|ekib|فريق|قسم)\w*( \w+){0,2}|..[组組部]"
)


def _places(text: str, passages: Sequence[str]) -> Iterator[Span]:
    for passage in passages:
        yield from (Span(*found.span()) for found in re.finditer(re.escape(passage), text))
