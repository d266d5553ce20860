"""The entailment tier: do the nearest passages entail a claim that the rules left open?"""

import asyncio
from dataclasses import replace

from sopguard_pipeline.answers.pairs import Pair, Score
from sopguard_pipeline.answers.premises import Question, questions_for
from sopguard_pipeline.answers.risk import risk_of, with_score
from sopguard_pipeline.answers.scoring import scorer_for
from sopguard_pipeline.answers.settings import GroundingSettings
from sopguard_pipeline.offload import offload
from sopguard_validators.claims.rules import Ruling
from sopguard_validators.claims.shapes import Answer, Claim, Source, Verdict

SURE = 0.9
_NO_PREMISE = Score(entailment=0, contradiction=0)


class Entailment:
    def __init__(self, settings: GroundingSettings) -> None:
        self._scorer = scorer_for(settings.entailment_model)
        self._max_risk = settings.entailment_max_risk

    async def prepare(self) -> None:
        await self._scorer.score([])

    async def decide(self, answer: Answer, rulings: list[Ruling]) -> list[Ruling]:
        decided = list(rulings)
        for place, question, score in await self.read(answer, rulings):
            decided[place] = replace(rulings[place], claim=self._claim(rulings[place].text, question, score))
        return decided

    async def read(self, answer: Answer, rulings: list[Ruling]) -> list[tuple[int, Question, Score | None]]:
        """Each open claim's place, what the model was asked, and its score. None for a claim that is too long."""
        places = [place for place, ruling in enumerate(rulings) if ruling.is_open]
        questions = await offload(questions_for, answer, places) if places else []
        return list(zip(places, questions, await asyncio.gather(*map(self._score, questions)), strict=True))

    async def _score(self, question: Question) -> Score | None:
        if question.premise is None:
            return _NO_PREMISE
        return (await self._scorer.score([Pair(question.premise.text, question.hypothesis)]))[0]

    def _claim(self, text: str, question: Question, score: Score | None) -> Claim:
        def ruled(verdict: Verdict, code: str, reason: str, source: Source | None = None) -> Claim:
            return Claim(text=text, verdict=verdict, code=code, reason=reason, source=source, tier="entailment")

        if score is None:
            return ruled("unchecked", "entailment.too_long", "It is too long for the model to read.")
        if risk_of(with_score(question.signs, score)) > self._max_risk:
            if score.contradiction >= SURE:
                return ruled("unsupported", "entailment.contradicted", "The passage says otherwise.", question.premise)
            return ruled("unsupported", "entailment.not_entailed", "No passage entails it.")
        # The model calls a rule entailed with its condition left out, and a cause entailed by two facts side by side.
        if score.entailment >= SURE and not (question.signs.unqualified or question.gives_grounds):
            return ruled("supported", "entailment.entailed", "The passage entails it.", question.premise)
        return ruled("unchecked", "entailment.unsure", "The model found no sure support, but often misses it here.")
