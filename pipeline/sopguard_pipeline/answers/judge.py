"""The judge tier: a chat model rules on claims, and code checks the support that it quotes."""

import json
import re
from collections.abc import Sequence

from sopguard_pipeline.answers.prompts import JUDGE_PROMPT
from sopguard_pipeline.models.client import ModelClient
from sopguard_pipeline.models.meter import Meter
from sopguard_validators.claims.rules import Ruling
from sopguard_validators.claims.shapes import Answer, Claim, Source, Verdict
from sopguard_validators.contract.findings import quote
from sopguard_validators.contract.shape import Shape
from sopguard_validators.text.fold import Folded, fold

MAX_SOURCE_CHARS = 12_000
"""Above this, the judge reads only the passages that were chosen for the claims."""

MIN_QUOTE_BYTES = 8
"""About two words, or three Chinese characters. Less is found in any source."""

_WORD_EDGE = r"(?!(?<=[a-z0-9])[a-z0-9]|(?<=\d)[.,]\d|(?<=\d[.,])\d)"


class Opinion(Shape):
    claim: int
    reason: str
    quotes: tuple[str, ...]
    supported: bool


class Opinions(Shape):
    rulings: tuple[Opinion, ...]


async def judge(client: ModelClient, answer: Answer, rulings: Sequence[Ruling], meter: Meter | None) -> list[Claim]:
    """The claims as the judge leaves them, from one call. Raises ProviderError if that gives nothing usable."""
    evidence = _evidence(answer, rulings)
    case = {
        "sources": [source.model_dump() for source in evidence],
        "answer": answer.answer,
        "claims": [{"claim": number, "text": ruling.claim.text} for number, ruling in enumerate(rulings, 1)],
    }
    messages = [
        {"role": "system", "content": JUDGE_PROMPT},
        {"role": "user", "content": json.dumps(case, ensure_ascii=False)},
    ]
    opinions = (await client.structured(messages, Opinions, meter=meter)).value.rulings
    return [
        _decide(ruling.claim, [opinion for opinion in opinions if opinion.claim == number], evidence)
        for number, ruling in enumerate(rulings, 1)
    ]


def _evidence(answer: Answer, rulings: Sequence[Ruling]) -> list[Source]:
    """Tool results come only as passages, from which the rules have left out the calls that failed."""
    passages = list(dict.fromkeys(passage for ruling in rulings for passage in ruling.passages))
    prose = [source for source in answer.sources if source.kind != "tool"]
    if sum(len(source.text) for source in prose) > MAX_SOURCE_CHARS:
        return passages
    return prose + [passage for passage in passages if not any(passage.text in source.text for source in prose)]


def _decide(claim: Claim, opinions: Sequence[Opinion], evidence: Sequence[Source]) -> Claim:
    if len(opinions) != 1:
        return _doubt(claim, "judge.no_ruling", "The judge did not give exactly one ruling on it.")
    (opinion,) = opinions
    if not opinion.supported:
        return _ruled(claim, "unsupported", "judge.unsupported", opinion.reason, None)
    found = [_locate(quoted, evidence) for quoted in opinion.quotes]
    if not found:
        return _doubt(claim, "judge.unverified_quote", "The judge called it supported, but quoted nothing.")
    if None in found:
        missing = quote(opinion.quotes[found.index(None)])
        return _doubt(claim, "judge.unverified_quote", f"The judge quoted {missing}, which is no passage of a source.")
    return _ruled(claim, "supported", "judge.supported", opinion.reason, found[0])


def _locate(quoted: str, evidence: Sequence[Source]) -> Source | None:
    """The quote in a source's own characters. Case, accents and blank space may differ; no word may be cut."""
    words = fold(quoted).split()
    if len(" ".join(words).encode(errors="replace")) < MIN_QUOTE_BYTES:
        return None
    body = r"\s+".join(map(re.escape, words))
    pattern = re.compile(rf"{_WORD_EDGE}{body}{_WORD_EDGE}")
    for source in evidence:
        folded = Folded(source.text)
        if found := pattern.search(folded.text):
            return Source(kind=source.kind, text=source.text[folded.origin(found.start()) : folded.origin(found.end())])
    return None


def _doubt(claim: Claim, code: str, reason: str) -> Claim:
    """A ruling that cannot be trusted overturns nothing."""
    return _ruled(claim, "unchecked", code, reason, None) if claim.verdict == "unchecked" else claim


def _ruled(claim: Claim, verdict: Verdict, code: str, reason: str, source: Source | None) -> Claim:
    return Claim(text=claim.text, verdict=verdict, code=code, reason=reason, source=source, tier="judge")
