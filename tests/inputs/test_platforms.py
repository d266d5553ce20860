import json

import pytest
import yaml

from sopguard import Agent, InputError, ScriptedModel, enhance, read_configs

TOOL = {"tool_name": "lookup", "enabled": True, "tool_parameters": {"version": "1.10", "limit": None}}
SKILL = "---\r\nname: refunds\r\ndescription: Money back\r\nversion: 1.10\r\n---\r\n# Refunds\r\n---\r\nAsk first.\r\n"


def llm(node_id, *messages):
    return {"id": node_id, "data": {"type": "llm", "prompt_template": list(messages)}}


def system(text):
    return {"role": "system", "text": text}


def workflow(*nodes):
    return yaml.safe_dump({"app": {"mode": "workflow"}, "kind": "app", "workflow": {"graph": {"nodes": list(nodes)}}})


def test_a_dify_chat_app(read):
    export = {"kind": "app", "model_config": {"pre_prompt": "Greet {{name}}.", "agent_mode": {"tools": [TOOL]}}}
    (raw,) = read("shop.yml", yaml.safe_dump(export))
    assert raw.chatbot_id == "shop"
    assert raw.to_dict() == export | {"basic_settings": {"instruction": "Greet {{name}}."}, "skills": [TOOL]}


def test_a_dify_app_in_expert_mode_is_not_read_from_its_stale_prompt(read):
    settings = {"pre_prompt": "Old.", "prompt_type": "advanced", "chat_prompt_config": {"prompt": [system("New.")]}}
    assert read("a.json", json.dumps({"model_config": settings}))[0].instruction == "New."


def test_each_node_of_a_dify_workflow_with_a_system_prompt_is_a_chatbot(read):
    tool = {"type": "tool", **TOOL}
    parameters = {"instruction": {"value": "Act."}, "tools": {"value": [TOOL]}}
    export = workflow(
        llm("11", system("Sort."), {"role": "user", "text": "{{#sys.query#}}"}),
        {"id": "12", "data": tool},
        llm("13", system("")),
        llm("14", system("Stale.") | {"edition_type": "jinja2", "jinja2_text": "{% if a %}Hi{% endif %}"}),
        {"id": "15", "data": {"type": "llm", "prompt_template": {"text": "Complete."}}},
        {"id": "16", "data": {"type": "agent", "agent_parameters": parameters}},
    )
    assert [(raw.chatbot_id, raw.instruction, raw.to_dict()["skills"]) for raw in read("flow.yml", export)] == [
        ("flow-11", "Sort.", [tool]),
        ("flow-14", "{% if a %}Hi{% endif %}", [tool]),
        ("flow-15", "Complete.", [tool]),
        ("flow-16", "Act.", [TOOL]),
    ]


def test_a_workflow_with_one_prompt_is_named_after_its_file_and_ignores_the_canvas(read):
    node = llm("11", system("Sort."))
    (raw,) = read("flow.yml", workflow(node))
    assert raw.chatbot_id == "flow"
    assert read("flow.yml", workflow(node | {"position": {"x": 5}})) == [raw]


def test_a_vapi_assistant(read):
    text = """\
model:
  messages:
    - {role: system, content: Be brief.}
    - {role: assistant, content: Hello}
  tools: [{type: endCall}]
  toolIds: [get-user]
hooks:
  - on: customer.speech.timeout
"""
    (raw,) = read("alex.yml", text)
    assert raw.instruction == "Be brief."
    assert raw.to_dict()["skills"] == [{"type": "endCall"}, "get-user"]
    assert raw.to_dict()["hooks"] == [{"on": "customer.speech.timeout"}]


def test_plain_instructions_become_the_sop_and_leave_the_owned_field_free(read):
    (raw,) = read("a.json", json.dumps({"name": "Pat", "instructions": "Be brief.", "tools": [TOOL]}))
    expected = {"name": "Pat", "tools": [TOOL], "basic_settings": {"instruction": "Be brief."}, "skills": [TOOL]}
    assert raw.to_dict() == expected


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        ({"model_config": {"pre_prompt": ""}}, "the Dify app's model_config.pre_prompt is missing or empty"),
        ({"workflow": {"graph": {"nodes": [7, {}]}}}, "this Dify workflow has no LLM node with a system prompt"),
        ({"model": {"messages": None}}, "the system message in model.messages is missing or empty"),
        ({"model": {"messages": [{"role": "system", "content": [1]}]}}, "a system message's content must be text"),
        ({"instructions": ["a"]}, "instructions must be text"),
    ],
)
def test_an_export_with_no_prompt_says_where_it_was_sought(read, export, cause):
    assert read("a.json", json.dumps(export)) == [f"a.json: {cause}"]


def test_agent_skills_are_added_to_a_configs_own(read, write):
    write("skills/refunds/SKILL.md", SKILL.encode("utf-8-sig"))
    write("skills/refunds/notes.md", "Not a skill.")
    (raw,) = read("a.json", '{"basic_settings": {"instruction": "Hi."}, "skills": ["own"]}', skills="skills")
    content = "# Refunds\r\n---\r\nAsk first.\r\n"
    skill = {"name": "refunds", "description": "Money back", "version": "1.10", "content": content}
    assert raw.to_dict()["skills"] == ["own", skill]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# No front matter", r"SKILL.md: a skill starts with"),
        ("---\nname: a\nb: c: d\n---\n", "SKILL.md:3: invalid YAML"),
    ],
)
def test_a_bad_skill_stops_the_run_rather_than_go_missing(read, write, text, message):
    write("skills/a/SKILL.md", text)
    with pytest.raises(InputError, match=message):
        read("a.md", "Hi.", skills="skills")


def test_a_missing_skills_folder_is_named(read):
    with pytest.raises(InputError, match="skils: no such folder"):
        read("a.md", "Hi.", skills="skils")


def test_an_export_saved_as_text_is_not_served_as_a_prompt(tmp_path):
    path = tmp_path / "app.txt"
    path.write_text('{"model_config": {"pre_prompt": "Be kind."}}')
    [config] = read_configs(path)
    assert config.raw.instruction == "Be kind."


def test_a_misspelt_top_level_instructions_is_named(tmp_path):
    path = tmp_path / "bot.json"
    path.write_text('{"instrucions": "Be kind."}')
    [error] = read_configs(path)
    assert "'instrucions'" in error.cause


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("written", ["Use when: they ask for refund #2", "Use when:\r\n  they ask for refund #2"])
def test_a_colon_in_a_skills_description_is_text(read, write, written, ending):
    text = f"---\r\ndescription: {written}\r\nlicense: MIT\r\n---\r\nAsk first."
    write("skills/a/SKILL.md", text.replace("\r\n", ending))
    [skill] = read("a.md", "Hi.", skills="skills")[0].to_dict()["skills"]
    assert (skill["description"], skill["license"]) == ("Use when: they ask for refund #2", "MIT")


def test_a_vapi_assistant_is_known_by_its_own_id(read):
    assistants = [{"id": name, "model": {"systemPrompt": "Be brief."}} for name in ("b7", "a3")]
    assert [raw.chatbot_id for raw in read("all.json", json.dumps(assistants))] == ["b7", "a3"]


async def test_a_dify_prompts_context_is_the_runs_knowledge(read):
    (raw,) = read("flow.yml", workflow(llm("11", system("Answer from <context>{{#context#}}</context>."))))
    model = ScriptedModel({"response": "Shipping costs $5.", "evidence": "knowledge"})
    await Agent(enhance(raw), model=model).run("How much?", knowledge="Shipping costs $5.")
    assert "<context>Shipping costs $5.</context>" in model.requests[0].messages[0]["content"]


def test_a_binary_uuid_is_an_id(read):
    chatbot_id = {"$binary": {"base64": "AAAAAAAAAAAAAAAAAAAABw==", "subType": "04"}}
    (raw,) = read("a.json", json.dumps({"chatbot_id": chatbot_id, "instructions": "Be kind."}))
    assert raw.chatbot_id == "00000000-0000-0000-0000-000000000007"
