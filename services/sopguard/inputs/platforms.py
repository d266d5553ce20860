"""Other platforms' exports as raw configs. They are told by their content, and their tools are copied untouched."""

from difflib import get_close_matches
from typing import Any, NamedTuple

from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject


class Bot(NamedTuple):
    """The fields of one raw config."""

    fields: JsonObject
    node_id: str | None = None
    """Set where one export holds several."""
    own_id: str | None = None
    """The id that the platform gave it."""


def bots_in(export: JsonObject) -> list[Bot]:
    """What is not recognised comes back as it is, for the config's own parser to say what it lacks."""
    if "basic_settings" in export:
        return [Bot(export)]
    if isinstance(_at(export, "workflow", "graph", "nodes"), list):
        return _dify_workflow(export)
    if isinstance(export.get("model_config"), dict):
        return [_dify_app(export)]
    if isinstance(export.get("model"), dict) and {"messages", "systemPrompt"} & export["model"].keys():
        return [_vapi_assistant(export)]
    if "instructions" in export:
        rest = {key: value for key, value in export.items() if key != "instructions"}
        return [_bot(rest, export["instructions"], _list(export.get("tools")), "instructions")]
    for key in export:
        if key in ("prompt", "system_prompt") or get_close_matches(key.lower(), ["instructions"], cutoff=0.8):
            raise InputError(f"basic_settings.instruction is missing; move {key!r} there, or name it 'instructions'")
    return [Bot(export)]


def _dify_app(export: JsonObject) -> Bot:
    settings = export["model_config"]
    prompt = settings.get("pre_prompt")
    if settings.get("prompt_type") == "advanced":  # the editor leaves a stale pre_prompt behind
        prompt = _dify_prompt(_at(settings, "chat_prompt_config", "prompt"))
        prompt = prompt or _dify_prompt(_at(settings, "completion_prompt_config", "prompt"))
    return _bot(export, prompt, _list(_at(settings, "agent_mode", "tools")), "the Dify app's model_config.pre_prompt")


def _dify_workflow(export: JsonObject) -> list[Bot]:
    nodes = export["workflow"]["graph"]["nodes"]
    tools = [node["data"] for node in nodes if _at(node, "data", "type") == "tool"]
    # The graph is left out: it would be copied once for each node, and dragging a box would change every hash.
    shared = {key: value for key, value in export.items() if key != "workflow"}
    bots = []
    for number, node in enumerate(nodes, 1):
        kind = _at(node, "data", "type")
        if kind == "llm":
            prompt, skills = _dify_prompt(node["data"].get("prompt_template")), tools
        elif kind == "agent":
            prompt = _at(node, "data", "agent_parameters", "instruction", "value")
            skills = _list(_at(node, "data", "agent_parameters", "tools", "value"))
        else:
            continue
        if isinstance(prompt, str) and prompt.strip():
            bots.append(Bot(_bot(shared, prompt, skills, "a node's prompt").fields, str(node.get("id", number))))
    if not bots:
        raise InputError("this Dify workflow has no LLM node with a system prompt")
    return bots if len(bots) > 1 else [Bot(bots[0].fields)]


def _dify_prompt(template: object) -> str:
    """A chat model's template is a list of messages, and a completion model's is one text."""
    messages = [template] if isinstance(template, dict) else _system_messages(template)
    return _joined(
        [message.get("jinja2_text" if message.get("edition_type") == "jinja2" else "text") for message in messages]
    )


def _vapi_assistant(export: JsonObject) -> Bot:
    model = export["model"]
    prompt = _joined([message.get("content") for message in _system_messages(model.get("messages"))])
    tools = _list(model.get("tools")) + _list(model.get("toolIds"))
    bot = _bot(export, prompt or model.get("systemPrompt"), tools, "the system message in model.messages")
    return bot._replace(own_id=export["id"]) if isinstance(export.get("id"), str) else bot


def _bot(export: JsonObject, prompt: object, tools: list[Any], place: str) -> Bot:
    if prompt is None or (isinstance(prompt, str) and not prompt.strip()):
        raise InputError(f"{place} is missing or empty")
    if not isinstance(prompt, str):
        raise InputError(f"{place} must be text")
    return Bot(export | {"basic_settings": {"instruction": prompt}, "skills": export.get("skills", tools)})


def _system_messages(messages: object) -> list[JsonObject]:
    return [message for message in _list(messages) if _at(message, "role") in ("system", "developer")]


def _joined(texts: list[object]) -> str:
    if not all(isinstance(text, str | None) for text in texts):
        raise InputError("a system message's content must be text")
    return "\n\n".join(str(text) for text in texts if text)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
