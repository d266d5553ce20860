"""Checking an answer: the rules, then the entailment model, then the judge, each on what is still in doubt."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypeAlias

from pydantic import ValidationError

from sopguard_pipeline.answers.entailment import NOT_ENTAILED, Entailment
from sopguard_pipeline.answers.judge import judge as ask_judge
from sopguard_pipeline.answers.settings import GroundingSettings
from sopguard_pipeline.models.blocking import run_sync
from sopguard_pipeline.models.client import Model, connect
from sopguard_pipeline.models.meter import Meter
from sopguard_pipeline.models.settings import EmptyResponseGuardSettings, ModelSettings
from sopguard_validators.claims.reasons import BY_WORDING
from sopguard_validators.claims.rules import Ruling, apply_rules
from sopguard_validators.claims.shapes import Answer, Claim, Grounding, Source, Tier
from sopguard_validators.contract.errors import InputError, SopguardError
from sopguard_validators.contract.result import Usage

logger = logging.getLogger("sopguard.answers")

SourceLike: TypeAlias = Source | Mapping[str, Any]
AnswerLike: TypeAlias = Answer | Mapping[str, Any]


class CheckedAnswer(Grounding):
    """The verdict on an answer, with what the judge spent on it."""

    usage: Usage = Usage()


class AnswerChecker:
    """Checks answers with the tiers that its settings turn on. Build one and share it."""

    def __init__(
        self,
        settings: GroundingSettings | None = None,
        *,
        judge: Model | None = None,
        model_settings: ModelSettings | None = None,
        guard: EmptyResponseGuardSettings | None = None,
    ) -> None:
        """`judge` overrides the one in `settings`. One that is given by name is reached as `model_settings` say."""
        self._settings = settings = settings or GroundingSettings()
        self._entailment = Entailment(settings) if settings.entailment else None
        chosen = settings.judge if judge is None else judge
        self._judge = None if chosen is None else connect(chosen, model_settings or ModelSettings(), guard)
        self._owns_judge = self._judge is not judge

    async def prepare(self) -> None:
        """Load the entailment model now instead of on first use. Raises InputError if it cannot be had."""
        if self._entailment:
            await self._entailment.prepare()

    async def check(self, answer: AnswerLike, *, meter: Meter | None = None) -> CheckedAnswer:
        """The verdict on each claim. A tier that fails or runs out of time supports nothing, and raises nothing."""
        parsed = as_answer(answer)
        try:
            rulings = list((await asyncio.to_thread(apply_rules, parsed)).rulings)
        except Exception:
            logger.exception("the grounding rules failed")
            reason = "The rules failed on this answer."
            return CheckedAnswer(
                claims=(Claim(text=parsed.answer, verdict="unchecked", code="rules.failed", reason=reason),)
            )
        if entailment := self._entailment:
            await self._run("entailment", rulings, _is_open_or_misread, entailment.decide)
        spent = Meter(within=meter)
        if client := self._judge:
            await self._run("judge", rulings, _in_doubt, lambda doubtful: ask_judge(client, parsed, doubtful, spent))
        return CheckedAnswer(claims=tuple(ruling.claim for ruling in rulings), usage=spent.usage)

    async def aclose(self) -> None:
        if self._judge and self._owns_judge:
            await self._judge.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(
        self,
        tier: Tier,
        rulings: list[Ruling],
        takes: Callable[[Claim], bool],
        decide: Callable[[Sequence[Ruling]], Awaitable[list[Claim]]],
    ) -> None:
        """Replace each ruling that one tier takes with what it makes of it."""
        places = [index for index, ruling in enumerate(rulings) if takes(ruling.claim)]
        if not places:
            return
        doubtful = [rulings[index] for index in places]
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                claims = await decide(doubtful)
        except TimeoutError:
            claims = _failed(tier, doubtful, f"it took more than {self._settings.timeout_seconds:g} s")
        except SopguardError as error:
            claims = _failed(tier, doubtful, str(error))
        except AssertionError:
            raise  # a scripted model's, which must reach the test
        except Exception as error:
            logger.exception("the %s tier raised", tier)
            claims = _failed(tier, doubtful, type(error).__name__)
        for index, claim in zip(places, claims, strict=True):
            rulings[index] = replace(rulings[index], claim=claim)


async def check_answer_async(
    answer: str | AnswerLike,
    sources: Iterable[SourceLike] = (),
    *,
    user: str | None = None,
    history: Iterable[Any] = (),
    entailment: bool | str = False,
    judge: Model | None = None,
    base_url: str | None = None,
) -> CheckedAnswer:
    """Check each claim of an answer against its sources. Give the text and the sources, or a whole Answer.

    `entailment` turns the local model on, or names one. `judge` is a chat model, at `base_url` if that is given.
    """
    parsed = as_answer(answer, sources, user=user, history=history)
    try:
        named = {"entailment_model": entailment} if isinstance(entailment, str) else {}
        settings = GroundingSettings.model_validate({"entailment": entailment is not False, **named})
        model_settings = ModelSettings(base_url=base_url)
    except ValidationError as error:
        raise InputError(_describe(error)) from None
    async with AnswerChecker(settings, judge=judge, model_settings=model_settings) as checker:
        await checker.prepare()
        return await checker.check(parsed)


def check_answer(
    answer: str | AnswerLike,
    sources: Iterable[SourceLike] = (),
    *,
    user: str | None = None,
    history: Iterable[Any] = (),
    entailment: bool | str = False,
    judge: Model | None = None,
    base_url: str | None = None,
) -> CheckedAnswer:
    """`check_answer_async`, for a caller that is not async."""
    return run_sync(
        check_answer_async(
            answer, sources, user=user, history=history, entailment=entailment, judge=judge, base_url=base_url
        )
    )


def as_answer(
    answer: str | AnswerLike,
    sources: Iterable[SourceLike] = (),
    *,
    user: str | None = None,
    history: Iterable[Any] = (),
) -> Answer:
    """An Answer from what a caller gave, or an InputError that names the field."""
    beside = {name: part for name, part in (("sources", sources), ("user", user), ("history", history)) if part}
    if beside and isinstance(answer, Answer | Mapping):
        raise InputError(f"{', '.join(beside)} cannot be given beside a whole answer; put them inside it")
    try:
        return Answer.model_validate({"answer": answer, **beside} if isinstance(answer, str) else answer)
    except ValidationError as error:
        raise InputError(f"not an answer to check: {_describe(error)}") from None


def _is_open_or_misread(claim: Claim) -> bool:
    return claim.verdict == "unchecked" or claim.code in BY_WORDING


def _in_doubt(claim: Claim) -> bool:
    """A small model misses support far more often than it sees a false contradiction, so a miss may be appealed."""
    return claim.verdict == "unchecked" or claim.code == NOT_ENTAILED


def _failed(tier: Tier, rulings: Sequence[Ruling], cause: str) -> list[Claim]:
    logger.warning("the %s tier failed: %s", tier, cause)
    update = {"code": f"{tier}.failed", "reason": f"The {tier} tier failed: {cause}.", "tier": tier}
    return [r.claim.model_copy(update=update) if r.claim.verdict == "unchecked" else r.claim for r in rulings]


def _describe(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {problem['msg']}" if place else problem["msg"]
