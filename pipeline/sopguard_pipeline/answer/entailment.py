"""The entailment tier: does any of the chosen passages, alone or with the others, entail the claim?"""

import asyncio
from collections.abc import Sequence

from sopguard_pipeline.answer.scoring import Pair, scorer_for
from sopguard_pipeline.answer.settings import GroundingSettings
from sopguard_validators.grounding.rules import Ruling
from sopguard_validators.grounding.shapes import Claim, Source, Verdict

NOT_ENTAILED = "entailment.not_entailed"


class Entailment:
    def __init__(self, settings: GroundingSettings) -> None:
        self._scorer = scorer_for(settings.entailment_model)
        self._threshold = settings.entailment_threshold

    async def prepare(self) -> None:
        await self._scorer.score([])

    async def decide(self, rulings: Sequence[Ruling]) -> list[Claim]:
        return await asyncio.gather(*map(self._decide, rulings))

    async def _decide(self, ruling: Ruling) -> Claim:
        claim = ruling.claim
        for premise in _premises(ruling.passages):
            (score,) = await self._scorer.score([Pair(premise.text, ruling.hypothesis)])
            if score is None:
                return _ruled(claim, "unchecked", "entailment.too_long", "It is too long for the model to read.", None)
            if score.entailment >= self._threshold:
                return _ruled(claim, "supported", "entailment.entailed", "The passage entails it.", premise)
        return _ruled(claim, "unsupported", NOT_ENTAILED, "No passage entails it.", None)


def _premises(passages: Sequence[Source]) -> list[Source]:
    joined = [Source(kind=passages[0].kind, text=" ".join(p.text for p in passages))] if len(passages) > 1 else []
    return [*passages[:1], *joined]


def _ruled(claim: Claim, verdict: Verdict, code: str, reason: str, source: Source | None) -> Claim:
    return Claim(text=claim.text, verdict=verdict, code=code, reason=reason, source=source, tier="entailment")
