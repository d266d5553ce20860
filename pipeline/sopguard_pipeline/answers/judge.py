"""The judge tier: a chat model rules on the whole case in one call, and code checks the support that it quotes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import ConfigDict

from sopguard_pipeline.answers.judge_request import judge_messages
from sopguard_pipeline.answers.quotes import Quotable
from sopguard_pipeline.models.client import ModelClient
from sopguard_pipeline.models.meter import Meter
from sopguard_pipeline.offload import offload
from sopguard_validators.claims.rules import Ruling
from sopguard_validators.claims.shapes import Answer, Claim, Source, Verdict
from sopguard_validators.contract.findings import quote
from sopguard_validators.contract.shape import Shape


class _Reply(Shape):
    model_config = ConfigDict(extra="ignore")


class Opinion(_Reply):
    sentences: tuple[int, ...]
    reason: str = ""
    quotes: tuple[str, ...] = ()
    verdict: Literal["none", "supported", "unsupported"]


class Breach(_Reply):
    constraint: int
    sentences: tuple[int, ...] = ()
    reason: str


class Judgement(_Reply):
    rulings: tuple[Opinion, ...]
    broken_constraints: tuple[Breach, ...] = ()
    wrong_skill: str | None = None


def needs_judge(answer: Answer, rulings: Sequence[Ruling]) -> bool:
    """Not if the rules have settled every sentence, no constraint applies and nothing rests on the choice of skill."""

    def is_settled(ruling: Ruling) -> bool:
        if (claim := ruling.claim) and claim.verdict == "supported":
            return not (claim.source and claim.source.kind == "skill" and answer.user) and claim.tier == "rules"
        return ruling.is_final or ruling.is_small_talk

    return bool(rulings) and (bool(answer.constraints) or not all(map(is_settled, rulings)))


async def judge(client: ModelClient, answer: Answer, rulings: list[Ruling], meter: Meter) -> list[Ruling]:
    """The rulings as the judge leaves them. Raises ProviderError if its call gives nothing usable."""
    messages = await offload(judge_messages, answer, [ruling.text for ruling in rulings])
    judgement = (await client.structured(messages, Judgement, meter=meter)).value
    return await offload(_apply, judgement, answer, rulings)


def _apply(judgement: Judgement, answer: Answer, rulings: list[Ruling]) -> list[Ruling]:
    quotable = Quotable(answer)
    opinions = defaultdict(list)
    for opinion in judgement.rulings:
        support = quotable.support(opinion.quotes) if opinion.verdict == "supported" else None
        for number in opinion.sentences:
            opinions[number].append((opinion, support))
    judged = [
        ruling if ruling.is_final else replace(ruling, claim=_decide(ruling, opinions[number]))
        for number, ruling in enumerate(rulings, 1)
    ]
    return judged + [Ruling(claim.text, claim) for claim in _objections(judgement, answer, rulings)]


def _decide(ruling: Ruling, opinions: Sequence[tuple[Opinion, Source | None]]) -> Claim | None:
    """Of several opinions on one sentence, the worst counts. One that cannot be trusted overturns nothing."""
    claim, text = ruling.claim, ruling.text
    is_settled = claim is not None and claim.verdict != "unchecked"
    if against := next((opinion for opinion, _ in opinions if opinion.verdict == "unsupported"), None):
        return _ruled(text, "unsupported", "judge.unsupported", against.reason)
    if not opinions:
        no_ruling = _ruled(text, "unchecked", "judge.no_ruling", "The judge gave no ruling on it.")
        return claim if is_settled or claim is None else no_ruling
    backed = [(opinion, support) for opinion, support in opinions if opinion.verdict == "supported"]
    if not backed:
        return claim if claim and claim.verdict == "supported" else None
    if all(support for _, support in backed):
        return _ruled(text, "supported", "judge.supported", backed[0][0].reason, backed[0][1])
    reason = "The judge called it supported, but did not quote a source truly."
    return claim if is_settled else _ruled(text, "unchecked", "judge.unverified_quote", reason)


def _objections(judgement: Judgement, answer: Answer, rulings: Sequence[Ruling]) -> Iterator[Claim]:
    """A broken constraint blocks the sentences that break it. An omission, or the wrong skill, blocks the whole."""
    for breach in judgement.broken_constraints:
        if 1 <= breach.constraint <= len(answer.constraints):
            rule = Source(kind="instruction", text=answer.constraints[breach.constraint - 1])
            reason = f"It breaks the rule {quote(rule.text)}. {breach.reason}"
            texts = [rulings[number - 1].text for number in set(breach.sentences) if 1 <= number <= len(rulings)]
            for text in texts or [answer.answer]:
                yield _ruled(text, "unsupported", "judge.broken_constraint", reason, rule)
    if judgement.wrong_skill and (answer.skills or any(source.kind == "skill" for source in answer.sources)):
        reason = f"It follows a skill that does not fit the user's message. {judgement.wrong_skill}"
        yield _ruled(answer.answer, "unsupported", "judge.wrong_skill", reason)


def _ruled(text: str, verdict: Verdict, code: str, reason: str, source: Source | None = None) -> Claim:
    return Claim(text=text, verdict=verdict, code=code, reason=reason, source=source, tier="judge")
