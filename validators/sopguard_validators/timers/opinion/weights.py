"""Logistic regressions, one for each question, kept as plain numbers in weights.json."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, TypeAlias

Question: TypeAlias = Literal["text", "role", "link", "mode", "action"]

FILE = files(__package__) / "weights.json"
SCALE = 100
"""The weights are whole hundredths, so that their sum is the same in any order and on any machine."""


class Regression(NamedTuple):
    answers: Sequence[str]
    biases: Sequence[int]
    weights: Mapping[str, Sequence[int]]
    """What each feature adds to each answer's score."""

    def chances(self, features: Iterable[str]) -> dict[str, float]:
        scores = list(map(sum, zip(self.biases, *filter(None, map(self.weights.get, features)), strict=True)))
        best = max(scores)
        odds = [math.exp((score - best) / SCALE) for score in scores]
        total = sum(odds)
        return {answer: value / total for answer, value in zip(self.answers, odds, strict=True)}


@cache
def regressions() -> Mapping[Question, Regression]:
    return {question: Regression(**fitted) for question, fitted in json.loads(FILE.read_text("utf-8")).items()}
