"""How likely a claim is to be unsupported, given the model's scores and what the rules read in it.

"Not entailed" alone is weak evidence. The model says it of small talk, of tool results read aloud, and of loose
paraphrase. And it says "entailed" of a rule without its condition. So its scores go into a logistic regression with
signs of what kind of claim it read, and with the rules' suspicions.
`scripts/fit_entailment_risk.py` prints the weights.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sopguard_pipeline.answers.scoring import Score
from sopguard_validators.claims.checks.case import unproven_terms
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import is_about_case
from sopguard_validators.claims.rules import MOST_PASSAGES
from sopguard_validators.claims.statements import CAUSAL
from sopguard_validators.claims.suspicions import Suspicions


class Signs(NamedTuple):
    bias: float
    entailment: float
    """The log-odds of entailment under the best premise."""
    contradiction: float
    """The log-odds of contradiction under the worst."""
    substance: float
    """How much the claim says, in content words, up to 4."""
    clauses: float
    """Its clauses after the first, up to 3. The model loses the thread of a long sentence."""
    exclaimed: float
    business: float
    """It uses a word of business, such as fee or refund."""
    about_case: float
    causal: float
    familiar: float
    """The share of its words that some source uses. The rest may be small talk."""
    on_record: float
    """The share of its words that the facts of the case hold. The model reads records badly."""
    shared: float
    """How many content words it shares with one passage, up to 3."""
    on_topic: float
    """Nearly all its words are in one passage, so the model had the right one."""
    translated: float
    """The nearest passage is in another language, where the search often picks the wrong one."""
    borrowed: float
    """How many words one clause takes from what the user stated and no fact bears out, up to 2."""
    keeps_limit: float
    """It says "only" or "except", as its rule does."""
    missed_in_all: float
    """How far it is from entailed, if the sources are so short that the search cannot have left out its support."""


WEIGHTS = Signs(
    bias=-5.22,
    entailment=-0.28,
    contradiction=0.17,
    substance=0.83,
    clauses=-0.46,
    exclaimed=-0.57,
    business=0.43,
    about_case=0.76,
    causal=1.05,
    familiar=1.91,
    on_record=-0.84,
    shared=-0.57,
    on_topic=1.18,
    translated=-0.98,
    borrowed=0.99,
    keeps_limit=-2.14,
    missed_in_all=2.97,
)
SUSPICION_WEIGHTS = Suspicions(
    dropped_condition=2.96,
    dropped_limit=1.01,
    always_free=1.82,
    widened=1.65,
    unexplained=3.13,
    echoed=1.06,
    undone=1.76,
)


def signs_of(inquiry: Inquiry, scores: Sequence[Score]) -> Signs:
    claim, evidence = inquiry.claim, inquiry.evidence
    said = evidence.mass(claim.terms)
    shared = max((evidence.mass(claim.terms & passage.terms) for passage in inquiry.nearest), default=0.0)
    entailment = max(score.entailment for score in scores)
    return Signs(
        bias=1,
        entailment=_log_odds(entailment),
        contradiction=_log_odds(max(score.contradiction for score in scores)),
        substance=min(said, 4),
        clauses=min(len(claim.clauses) - 1, 3),
        exclaimed=inquiry.sentence.text.endswith(("!", "！")),
        business="concept" in claim.cues,
        about_case=any(is_about_case(inquiry, clause) for clause in claim.clauses),
        causal=not claim.cues.isdisjoint(CAUSAL),
        familiar=evidence.share(claim.terms, evidence.known(claim.terms)),
        on_record=evidence.share(claim.terms, inquiry.case_terms),
        shared=min(shared, 3),
        on_topic=max(2 * shared / said - 1, 0) if said else 0,
        translated=any(not inquiry.speaks_as(passage) for passage in inquiry.nearest[:1]),
        borrowed=min(_borrowed(inquiry), 2),
        keeps_limit=any(claim.cues & rule.statement.cues & {"only", "exception"} for rule in inquiry.policies[:2]),
        missed_in_all=(1 - entailment) * (len(evidence.passages) <= MOST_PASSAGES),
    )


def risk_of(signs: Signs, suspicions: Suspicions) -> float:
    weighed = zip((*WEIGHTS, *SUSPICION_WEIGHTS), (*signs, *suspicions), strict=True)
    return 1 / (1 + math.exp(-math.fsum(weight * sign for weight, sign in weighed)))


def _borrowed(inquiry: Inquiry) -> float:
    if inquiry.reply.cues & {"doubt", "attribution"}:
        return 0
    unproven = (unproven_terms(inquiry, clause) for clause in inquiry.claim.clauses if not clause.negations)
    return max((inquiry.evidence.mass(terms & inquiry.said.asserted) for terms in unproven), default=0)


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))
