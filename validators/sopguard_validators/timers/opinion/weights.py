"""Logistic regressions, one for each question, kept as plain numbers in weights.json."""

import json
import math
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files
from itertools import repeat
from typing import Literal, TypeAlias

Question: TypeAlias = Literal["text", "role", "link", "mode", "action"]

FILE = files(__package__) / "weights.json"
SCALE = 100
"""The weights are whole hundredths, so that their sum is the same in any order and on any machine."""
BIAS = ""
T = dict(soft=0.3, dispute=0.03, timely=0.8, complete=0.1, framing=0.5, confirm=0.8, unsure=0.4, loose=0.6, business=0.1, none=0.5, frole=0.95, fveto=0.9, flink=0.9, faction=2, fmode=2, unclear=0.03, taken=0.1, out=0.01, smode=0.97, unsure2=0.7, unk=3, lb=0.5)


def chances(question: Question, features: Collection[str]) -> dict[str, float]:
    """The probability of each answer."""
    scores = {
        answer: sum(map(weights.get, features, repeat(0)), weights.get(BIAS, 0))
        for answer, weights in _weights()[question].items()
    }
    best = max(scores.values())
    odds = {answer: math.exp((score - best) / SCALE) for answer, score in scores.items()}
    total = sum(odds.values())
    return {answer: value / total for answer, value in odds.items()}


@cache
def _weights() -> Mapping[Question, Mapping[str, Mapping[str, int]]]:
    loaded: Mapping[Question, Mapping[str, Mapping[str, int]]] = json.loads(FILE.read_text("utf-8"))
    return loaded
