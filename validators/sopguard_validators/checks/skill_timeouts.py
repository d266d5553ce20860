"""No skill holds a timeout rule. Skills pass through untouched, so nothing would fire it."""

from collections.abc import Iterator, Mapping
from typing import Any

from sopguard_validators.contract.config import MAX_SOP_LENGTH
from sopguard_validators.contract.findings import Finding, quote
from sopguard_validators.text.layout import live_text
from sopguard_validators.text.passages import Span, merge
from sopguard_validators.timers.codes import IN_SKILL
from sopguard_validators.timers.find import SURE
from sopguard_validators.timers.read import read_timeouts
from sopguard_validators.timers.waits import durations_in

_CONTEXT = 200


def check_skill_timeouts(raw: Mapping[str, Any]) -> Iterator[Finding]:
    """Skills are read up to the length that an SOP may have, all together."""
    skills = raw.get("skills")
    room = MAX_SOP_LENGTH
    for index, skill in enumerate(skills if isinstance(skills, list) else ()):
        text = skill.get("instruction") if isinstance(skill, dict) else None
        if (
            not isinstance(text, str)
            or (room := room - len(text)) < 0
            or not (text := _around_durations(live_text(text)))
        ):
            continue
        reading = read_timeouts(text)
        waits = [step.wait.span for step in reading.network.steps]
        for rule in [each for each in reading.rules if each.chance >= SURE and any(map(each.span.holds, waits))][:1]:
            name, words = quote(str(skill.get("name", index))), quote(rule.span.of(text))
            yield IN_SKILL.found(f"the skill {name} says {words}, which no timer carries out: move it into the SOP")


def _around_durations(text: str) -> str:
    waits = durations_in(text, Span(0, len(text)))
    near = merge(Span(max(0, wait.span.start - _CONTEXT), wait.span.end + _CONTEXT) for wait in waits)
    return "\n\n".join(span.of(text) for span in near).encode(errors="replace").decode()
