"""What an entailment model is asked, and what it answers."""

from typing import NamedTuple


class Pair(NamedTuple):
    premise: str
    hypothesis: str


class Score(NamedTuple):
    """Two probabilities. What is left of 1 says that the premise does not settle the hypothesis."""

    entailment: float
    contradiction: float
