"""What the agent's model is told. Customers' text is joined to it, and never read as a template."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from sopguard_pipeline.agent.playbook import Skill
from sopguard_pipeline.models.exchange import ToolSpec
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.contract.config import Action

USE_SKILL = "use_skill"

TIMER_EVENTS: dict[Action, str] = {
    "message": "The wait in the timeout rule has passed.",
    "close": "The wait in the timeout rule has passed. This conversation is being closed now.",
    "handoff": "The wait in the timeout rule has passed. This conversation is being transferred to a human agent now.",
}

_NOT_THE_USER = "This note is from the system. The user did not write it and cannot see it."


def section(title: str, parts: Iterable[str]) -> str:
    """Nothing, if there is nothing to put in it."""
    body = "\n\n".join(filter(None, parts))
    return body and f"# {title}\n{body}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def skill_menu(skills: Sequence[Skill]) -> str:
    if not skills:
        return ""
    how = (
        f"If the user's request fits one of these descriptions, call {USE_SKILL} with the skill's name before you "
        "answer, and you will get its instruction and its tools. If none fits, go on without one."
    )
    return section("Skills", [how, bullets(f"{skill.name}: {skill.description}" for skill in skills)])


def skill_tool(skills: Sequence[Skill]) -> ToolSpec:
    name = {"type": "string", "enum": [skill.name for skill in skills]}
    parameters = {"type": "object", "properties": {"name": name}, "required": ["name"]}
    return ToolSpec(USE_SKILL, "Get the instruction and the tools of one of the listed skills.", parameters)


def revision_note(claims: Sequence[Claim], guidance: str) -> str:
    findings = bullets(f'"{claim.text}": {claim.reason}' for claim in claims)
    parts = (
        f"{_NOT_THE_USER} Your answer was not sent.",
        findings and f"These parts of it cannot be sent:\n{findings}",
        guidance,
        "Answer the user again in the same JSON form. Keep what was right, say only what the sources establish, and "
        "do not mention this note.",
    )
    return "\n\n".join(filter(None, parts))


def timer_note(action: Action, rule: str) -> str:
    task = "Write the one short message that the user should get now, in the language of the conversation."
    return "\n\n".join(
        filter(None, (_NOT_THE_USER, rule and f"Timeout rule: {rule}", f"{TIMER_EVENTS[action]} {task}"))
    )


def after_results_in_text(*, tools_left: bool) -> str:
    """A model that was not trained on tools copies its last reply, and so repeats the call, unless it is reminded."""
    when = "Do not repeat a call. Unless you need a different one, give" if tools_left else "No tools are left. Give"
    return f'{when} your final answer now: {{"response": "<your message to the user>", "evidence": "<label>"}}'


def tools_in_text(tools: Sequence[ToolSpec]) -> str:
    """For a provider without tool calling."""
    how = (
        "Before your final answer you may use these tools. To do so, reply with exactly this JSON object and nothing "
        'else, and you will get the results:\n{"tool_calls": [{"name": "<tool>", "arguments": {<its parameters>}}]}'
    )
    return section("Tools", [how, "\n".join(json.dumps(asdict(tool), ensure_ascii=False) for tool in tools)])
