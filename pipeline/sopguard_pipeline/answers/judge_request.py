"""The whole case as the judge reads it. What changes least comes first, where providers can cache it."""

import json
import re
from collections.abc import Sequence

from sopguard_pipeline.answers.prompts import JUDGE_PROMPT
from sopguard_validators.claims.calls import outcome_of
from sopguard_validators.claims.shapes import Answer, Source
from sopguard_validators.contract.shape import JsonObject

_OWN_TAG = re.compile(r"<(?=\s*/?\s*(?:source|constraints|skills_in_use|conversation|reply)\b)", re.IGNORECASE)
_ESCAPED_LETTERS = re.compile(r"(?<!\\)(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_OUTCOMES = {"ok": "", "failed": ' call="failed"', "empty": ' call="empty"'}


def judge_messages(answer: Answer, sentences: Sequence[str]) -> list[JsonObject]:
    def sources(*kinds: str) -> list[str]:
        return [_source(source) for source in answer.trusted if source.kind in kinds]

    turns = (f"{role}: {json.dumps(text, ensure_ascii=False)}" for role, text in answer.turns)
    parts = (
        *sources("instruction"),
        _tagged("constraints", _numbered(answer.constraints)),
        _tagged("skills_in_use", "\n".join(answer.skills)),
        *sources("skill"),
        *sources("knowledge"),
        *sources("context", "tool"),
        _tagged("conversation", "\n".join(turns), ' evidence="no"'),
        _tagged("reply", _numbered(sentences)),
    )
    case = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": JUDGE_PROMPT}, {"role": "user", "content": case}]


def as_shown(source: Source) -> str:
    """With JSON's escapes of letters undone, since a model would quote the letters."""
    return _ESCAPED_LETTERS.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), source.text)


def _source(source: Source) -> str:
    outcome = _OUTCOMES[outcome_of(source.text)] if source.kind == "tool" else ""
    return _tagged("source", as_shown(source), f' kind="{source.kind}"{outcome}')


def _tagged(tag: str, text: str, attributes: str = "") -> str:
    """No text can close its part, or open a source of its own."""
    return text and f"<{tag}{attributes}>\n{_OWN_TAG.sub('‹', text)}\n</{tag}>"


def _numbered(items: Sequence[str]) -> str:
    return "\n".join(f"[{number}] {' '.join(item.split())}" for number, item in enumerate(items, 1))
