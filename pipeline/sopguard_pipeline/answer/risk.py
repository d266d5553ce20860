"""How likely a claim is to be unsupported, given the model's scores and what the rules read in it.

"Not entailed" alone is weak evidence. The model says it of small talk, of tool results read aloud, and of loose
paraphrase. So its scores go into a logistic regression with a few signs of what kind of claim it missed.
`scripts/fit_entailment_risk.py` prints the weights.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sopguard_pipeline.answer.scoring import Score
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.mood import is_about_case

_CAUSAL = frozenset({"because", "therefore", "postcause"})


class Signs(NamedTuple):
    bias: float
    entailment: float
    """The log-odds of entailment under the best premise."""
    contradiction: float
    """The log-odds of contradiction under the worst."""
    substance: float
    """How much the claim says, in content words, up to 4."""
    business: float
    """It uses a word of business, such as fee or refund."""
    about_case: float
    causal: float
    universal: float
    on_record: float
    """The share of its words that the facts of the case hold. The model reads records badly."""
    shared: float
    """How many content words it shares with one passage, up to 3."""
    on_topic: float
    """Nearly all its words are in one passage, so the model had the right one and still found no support."""


WEIGHTS = Signs(-4.9, -0.33, 0.2, 1.1, 1.27, 1.7, 1.44, 1.1, -1.24, -0.72, 1.76)


def signs_of(inquiry: Inquiry, scores: Sequence[Score]) -> Signs:
    claim, evidence = inquiry.claim, inquiry.evidence
    said = evidence.mass(claim.terms)
    shared = max((evidence.mass(claim.terms & passage.terms) for passage in inquiry.nearest), default=0.0)
    return Signs(
        bias=1,
        entailment=_log_odds(max(score.entailment for score in scores)),
        contradiction=_log_odds(max(score.contradiction for score in scores)),
        substance=min(said, 4),
        business="concept" in claim.cues,
        about_case=any(is_about_case(inquiry, clause) for clause in claim.clauses),
        causal=not claim.cues.isdisjoint(_CAUSAL),
        universal="universal" in claim.cues,
        on_record=evidence.share(claim.terms, inquiry.case_terms),
        shared=min(shared, 3),
        on_topic=max(2 * shared / said - 1, 0) if said else 0,
    )


def risk_of(signs: Signs) -> float:
    return 1 / (1 + math.exp(-math.fsum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True))))


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))
