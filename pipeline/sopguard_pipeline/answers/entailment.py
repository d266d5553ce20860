"""The entailment tier: does the best passage, alone or with the others, entail the claim?"""

import asyncio
from collections.abc import Sequence

from sopguard_pipeline.answers.premises import premises_for
from sopguard_pipeline.answers.risk import risk_of, signs_of
from sopguard_pipeline.answers.scoring import Pair, Score, scorer_for
from sopguard_pipeline.answers.settings import GroundingSettings
from sopguard_validators.claims.rules import Ruling
from sopguard_validators.claims.shapes import Claim, Source, Verdict
from sopguard_validators.claims.suspicions import suspicions_of

NOT_ENTAILED = "entailment.not_entailed"

LIKELY = 0.5
SURE = 0.9


class Entailment:
    def __init__(self, settings: GroundingSettings) -> None:
        self._scorer = scorer_for(settings.entailment_model)
        self._max_risk = settings.entailment_max_risk

    async def prepare(self) -> None:
        await self._scorer.score([])

    async def decide(self, rulings: Sequence[Ruling]) -> list[Claim]:
        return await asyncio.gather(*map(self._decide, rulings))

    async def read(self, claim: str, passages: Sequence[Source]) -> list[tuple[Score, Source]]:
        """The score under each premise, up to the first that entails the claim. Empty if the claim is too long."""
        readings = []
        for premise in await asyncio.to_thread(premises_for, claim, passages):
            (score,) = await self._scorer.score([Pair(premise.text, claim)])
            if score is None:
                break
            readings.append((score, premise.source))
            if score.entailment >= LIKELY:
                break
        return readings

    async def _decide(self, ruling: Ruling) -> Claim:
        def ruled(verdict: Verdict, code: str, reason: str, source: Source | None = None) -> Claim:
            text = ruling.claim.text
            return Claim(text=text, verdict=verdict, code=code, reason=reason, source=source, tier="entailment")

        readings = await self.read(ruling.hypothesis, ruling.passages)
        is_blocked = ruling.claim.verdict == "unsupported"
        if not readings:
            too_long = ruled("unchecked", "entailment.too_long", "It is too long for the model to read.")
            return ruling.claim if is_blocked else too_long
        scores = [score for score, _ in readings]
        entailment, source = scores[-1].entailment, readings[-1][1]
        risk, suspected = 1 - entailment, ""
        if ruling.inquiry:
            suspicions = suspicions_of(ruling.inquiry)
            risk, suspected = risk_of(signs_of(ruling.inquiry, scores), suspicions), suspicions.in_words
        if is_blocked:
            if suspected or entailment < SURE or risk > self._max_risk:
                return ruling.claim
            reason = f"The passage entails it, but the rules object. {ruling.claim.reason}"
            return ruled("unchecked", "entailment.unsure", reason, source)
        if not suspected and (entailment >= SURE or (entailment >= LIKELY and risk <= self._max_risk)):
            return ruled("supported", "entailment.entailed", "The passage entails it.", source)
        if risk <= self._max_risk:
            reason = suspected or "The model found no support, but often misses it here."
            return ruled("unchecked", "entailment.unsure", reason)
        if all(score.contradiction >= SURE for score in scores):
            return ruled("unsupported", "entailment.contradicted", "The passage says otherwise.", readings[0][1])
        return ruled("unsupported", NOT_ENTAILED, f"No passage entails all of it. {suspected}".rstrip())
