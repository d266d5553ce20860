"""How likely an open claim is to be unsupported, from the model's scores and from what kind of claim it read.

"Not entailed" alone is weak evidence: the model says it of small talk, of a request read back, and of most tool results
read aloud. So its scores go into a logistic regression. `scripts/training/fit_entailment_risk.py` prints the weights.
"""

import math
from typing import NamedTuple

from sopguard_pipeline.answers.pairs import Score
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.sentences import CAUSAL, DENIAL, union

_QUALIFIERS = frozenset({"condition", "only", "partial"})


class Signs(NamedTuple):
    bias: float = 1
    entailment: float = 0
    """In log-odds, as is `contradiction`."""
    contradiction: float = 0
    new_business: float = 0
    """How many words of business, such as fee or voucher, are in no source and not the user's. Up to 2."""
    new_words: float = 0
    """How many other words are. Up to 3."""
    off_record: float = 0
    """How many words it takes from policy that the facts of the case lack. Up to 3."""
    on_record: float = 0
    """How many words the facts of the case hold. The model reads records badly. Up to 3."""
    conversational: float = 0
    """It speaks of what the bot can do or needs, or of what the user wants."""
    causal: float = 0
    unexplained: float = 0
    """It gives a cause, and the facts of the case give none."""
    familiar: float = 0
    """The share of its words that its nearest passage has. If high, it is a paraphrase or a near miss."""
    translated: float = 0
    """Its nearest passage is in another language, so its words seem new."""
    denied: float = 0
    listed: float = 0
    """It is an item of a list or a label with a value, which the model reads badly."""
    promises: float = 0
    """It says what will happen."""
    conditional: float = 0
    unqualified: float = 0
    """Its nearest rule has a condition or a limit, and it has none."""


WEIGHTS = Signs(
    bias=-2.67,
    entailment=-0.28,
    contradiction=0.05,
    new_business=1.14,
    new_words=-0.41,
    off_record=0.16,
    on_record=-0.29,
    conversational=-2.53,
    causal=0.9,
    unexplained=0.1,
    familiar=0.28,
    translated=0.57,
    denied=-0.47,
    listed=-2.87,
    promises=0.84,
    conditional=-1.78,
    unqualified=0.24,
)


def signs_of(inquiry: Inquiry) -> Signs:
    """All but the model's own."""
    sentence, case, evidence = inquiry.sentence, inquiry.case, inquiry.evidence
    tokens = [token for clause in sentence.asserted for token in clause.tokens]
    cues = union(clause.cues for clause in sentence.asserted)
    terms = union(clause.terms for clause in sentence.asserted) - case.said_terms - LIGHT
    new = terms - evidence.all_terms
    business = new & {token.term for token in tokens if "concept" in token.cues}
    is_of_the_bot = "we" in cues and bool(cues & {"can", "negation", "perfect", "is"} or terms <= evidence.all_terms)
    return Signs(
        new_business=min(len(business), 2),
        new_words=min(len(new - business), 3),
        off_record=min(len(terms - new - evidence.case_terms), 3),
        on_record=min(len(union(clause.terms for clause in sentence.asserted) & evidence.case_terms), 3),
        conversational=is_of_the_bot or any(clause.mood not in ("asserts", "chats") for clause in sentence.clauses),
        causal=not cues.isdisjoint(CAUSAL),
        unexplained=not cues.isdisjoint(CAUSAL) and not evidence.gives_reason,
        familiar=max((len(sentence.terms & rule.terms) for rule in inquiry.nearest), default=0)
        / (len(sentence.terms) or 1),
        translated=any(rule.language.code != case.language.code for rule in inquiry.nearest[:1]),
        denied=not cues.isdisjoint(DENIAL),
        listed=bool(inquiry.line.lead_ins) or "colon" in cues,
        promises="modal" in cues and "can" not in cues,
        conditional="condition" in sentence.cues,
        unqualified=any(rule.sentence.cues & _QUALIFIERS for rule in inquiry.nearest[:1])
        > bool(inquiry.cues & _QUALIFIERS),
    )


def with_score(signs: Signs, score: Score) -> Signs:
    return signs._replace(entailment=_log_odds(score.entailment), contradiction=_log_odds(score.contradiction))


def risk_of(signs: Signs) -> float:
    return 1 / (1 + math.exp(-math.fsum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True))))


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))
