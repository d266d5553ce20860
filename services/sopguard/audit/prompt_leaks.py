"""Serialized config fields in a prompt whose SOP is not known.

A field's name proves nothing here: customers write prompts as JSON with `skills` and `constraints`, and hosts render
both on purpose. So a copy counts only with a sign that it is an enhanced config's:

- timers in their own shape, with a mode and `delay_seconds`;
- `timers` as the very next or previous key to `constraints` or `skills`;
- `basic_settings` holding an `instruction`;
- a field that follows a closing quotation mark outside any object, where a reply ran on past `instructions`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sopguard_validators.text.passages import Span

_MARK = r"""(?:\\*+["']|&quot;|[“”])"""
_GAP = r"(?:\s|\\+[nrt])*+"
_FIELDS = ("timers", "constraints", "skills", "basic_settings")
_KEY = re.compile(rf"(?P<field>{'|'.join(_FIELDS)}){_MARK}?[ ]*+[:=]{_GAP}(?=[\[{{])")
_TO_NEXT_KEY = re.compile(rf"{_GAP},?{_GAP}{_MARK}?")
_AFTER_CLOSED_TEXT = re.compile(rf"{_MARK}{_GAP},{_GAP}{_MARK}\Z")
_DELAY = re.compile(rf"delay_seconds{_MARK}?\s*+[:=]\s*+{_MARK}?\d")
_MODE = re.compile(rf"\bmode{_MARK}?\s*+[:=]\s*+{_MARK}?(?:idle|fixed)\b")
_INSTRUCTION = re.compile(rf"\binstruction{_MARK}?\s*+[:=]")
_BRACKET = re.compile(r"[\[\]{}]")
_NEARBY = 200


class Leaks(NamedTuple):
    """What one prompt holds."""

    copies: int = 0
    fields: tuple[str, ...] = ()
    excerpt: str = ""
    undecided: bool = False
    """It has such keys, and no sign of whose they are."""


class _Field(NamedTuple):
    name: str
    span: Span
    """From its key to the end of its value."""
    enclosed: bool


def find_leaks(prompt: str) -> Leaks:
    if not any(name in prompt for name in (*_FIELDS, "delay_seconds")):
        return Leaks()
    runs = list(_runs(prompt))
    leaked = [field for run in runs if _is_leak(prompt, run) for field in run]
    if leaked:
        # One copy gives each field once, however its parts are laid out.
        counts = Counter(field.name for field in leaked)
        start = leaked[0].span.start
        return Leaks(max(counts.values()), tuple(counts), prompt[start : start + _NEARBY])
    if timer := _timer_in(prompt):
        return Leaks(1, ("timers",), prompt[timer.start() : timer.start() + _NEARBY])
    return Leaks(undecided=bool(runs))


def _is_leak(prompt: str, run: list[_Field]) -> bool:
    names = {field.name for field in run}
    start = run[0].span.start
    return (
        ("timers" in names and len(names) > 1)
        or any(field.name == "timers" and _timer_in(field.span.of(prompt)) for field in run)
        or any(field.name == "basic_settings" and _INSTRUCTION.search(prompt, *field.span) for field in run)
        or (not run[0].enclosed and bool(_AFTER_CLOSED_TEXT.search(prompt, max(0, start - _NEARBY), start)))
    )


def _timer_in(text: str) -> re.Match[str] | None:
    delays = _DELAY.finditer(text)
    return next((at for at in delays if _MODE.search(text, max(0, at.start() - _NEARBY), at.end() + _NEARBY)), None)


def _runs(prompt: str) -> Iterator[list[_Field]]:
    """Fields that follow each other directly."""
    run: list[_Field] = []
    for field in _fields(prompt):
        if run and not _TO_NEXT_KEY.fullmatch(prompt, run[-1].span.end, field.span.start):
            yield run
            run = []
        run.append(field)
    if run:
        yield run


def _fields(prompt: str) -> Iterator[_Field]:
    keys = [key for key in _KEY.finditer(prompt) if not _continues_a_name(prompt, key.start())]
    values = _values(prompt) if keys else {}
    covered = 0
    for key in keys:
        if key.start() >= covered:
            end, enclosed = values[key.end()]
            covered = end or key.end()
            yield _Field(key["field"], Span(key.start(), end or key.end() + _NEARBY), enclosed)


def _continues_a_name(prompt: str, start: int) -> bool:
    """`soft_skills` is another key. An escaped line break before a key is no part of it."""
    return bool(re.fullmatch(r"(?s)(?!\\n).?[a-zA-Z_]", prompt[max(0, start - 2) : start]))


def _values(prompt: str) -> dict[int, tuple[int | None, bool]]:
    """For each opening bracket: where it closes, if it does, and whether it lies inside another.

    Quotation marks are not followed, since a copy may be escaped any number of times, or cut off anywhere.
    """
    values: dict[int, tuple[int | None, bool]] = {}
    opened: list[int] = []
    for bracket in _BRACKET.finditer(prompt):
        if bracket[0] in "[{":
            values[bracket.start()] = None, bool(opened)
            opened.append(bracket.start())
        elif opened and prompt[opened[-1]] + bracket[0] in ("[]", "{}"):
            start = opened.pop()
            values[start] = bracket.end(), bool(opened)
    return values
