"""What checking would do to a log of answers: how many it would block, for which chatbot, why, and at what cost."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sopguard_pipeline.answers.checked import CheckedAnswer
from sopguard_validators.claims.shapes import Claim, Verdict
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject

EXAMPLES = 3


@dataclass(slots=True)
class _Reason:
    answers: int = 0
    examples: dict[str, JsonObject] = field(default_factory=dict)

    def add(self, claim: Claim, place: str) -> None:
        self.answers += 1
        if len(self.examples) < EXAMPLES:
            self.examples.setdefault(claim.text, {"source": place, "claim": claim.text, "reason": claim.reason})


class Summary:
    """Counts verdicts as they come, so a log of any length fits in memory."""

    def __init__(self) -> None:
        self._verdicts: defaultdict[str | None, Counter[Verdict]] = defaultdict(Counter)
        self._reasons: defaultdict[str | None, defaultdict[str, _Reason]] = defaultdict(lambda: defaultdict(_Reason))
        self._judging: Counter[str] = Counter()
        self._usage = Usage()

    def add(self, chatbot_id: str | None, grounding: CheckedAnswer, place: str) -> None:
        """An answer counts once under each reason that blocks it."""
        self._verdicts[chatbot_id][grounding.verdict] += 1
        self._judging[grounding.judging] += 1
        self._usage += grounding.usage
        blocking = {claim.code: claim for claim in reversed(grounding.claims) if claim.verdict == "unsupported"}
        for code, claim in blocking.items():
            self._reasons[chatbot_id][code].add(claim, place)

    def to_dict(self) -> JsonObject:
        """Chatbots and reasons are listed with the most blocked first."""
        chatbots = sorted(self._verdicts, key=lambda name: (-self._verdicts[name]["unsupported"], name or ""))
        total: Counter[Verdict] = sum(self._verdicts.values(), Counter())
        cost = self._usage.cost_usd
        per_thousand = 1000 * cost / total.total() if cost is not None and self._usage.model_calls else None
        judging = {name: self._judging[name] for name in ("done", "failed", "off")}
        return _counts(total) | {
            "judging": judging | {"usd_per_1000_answers": per_thousand},
            "usage": self._usage.model_dump(),
            "chatbots": [self._chatbot(name) for name in chatbots],
        }

    def _chatbot(self, name: str | None) -> JsonObject:
        reasons = sorted(self._reasons[name].items(), key=lambda item: (-item[1].answers, item[0]))
        listed = [{"code": code, "answers": r.answers, "examples": [*r.examples.values()]} for code, r in reasons]
        return {"chatbot_id": name, **_counts(self._verdicts[name]), "reasons": listed}


def _counts(verdicts: Counter[Verdict]) -> JsonObject:
    return {
        "answers": verdicts.total(),
        "blocked": verdicts["unsupported"],
        "unchecked": verdicts["unchecked"],
        "supported": verdicts["supported"],
    }
