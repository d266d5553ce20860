import re
from pathlib import Path

import pytest

from sopguard import InputError, Settings, load_settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def load(tmp_path):
    def load_text(text):
        (tmp_path / "sopguard.yaml").write_text(text)
        return load_settings(tmp_path / "sopguard.yaml").agent

    return load_text


@pytest.mark.parametrize("page", ["agent.md", "guards.md"])
def test_the_manuals_settings_load(load, page):
    blocks = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    assert Settings().agent not in map(load, blocks)


def test_numbers_may_stand_for_text(load):
    agent = load(
        "agent:\n"
        "  controls: [{name: emergency, words: [911]}]\n"
        "  mcp_servers: [{command: server, args: [--port, 8080]}]\n"
        "  chatbots: {42: {answer_policy: {regenerate: no}}}\n"
    )
    assert (agent.controls[0].words, agent.mcp_servers[0].args) == (("911",), ("--port", "8080"))
    assert not agent.for_chatbot("default", "42").answer_policy.regenerate


def test_a_chatbots_entry_overrides_field_by_field_and_only_for_its_tenant(load):
    agent = load(
        "agent:\n"
        "  answer_policy: {fallback_message: Sorry.}\n"
        "  chatbots: {acme/eu/loans: {answer_policy: {on_unsupported: log}}}\n"
    )
    own = agent.for_chatbot("acme", "eu/loans").answer_policy
    assert (own.on_unsupported, own.fallback_message) == ("log", "Sorry.")
    for other in (("acme/eu", "loans"), ("default", "acme/eu/loans")):
        assert agent.for_chatbot(*other).answer_policy == agent.answer_policy


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("controls: [{name: c, pattern: '('}]", "not an RE2 pattern"),
        ("controls: [{name: c, words: [a], scope: {step_name: [x]}}]", "step_names"),
        ("mcp_servers: [{prefix: crm}]", "either a command or a url"),
        ("circuit_breaker: {stop_at: 0}", "stop_at"),
        ("answer_policy: {fallback_message: ' '}", "fallback_message"),
    ],
)
def test_a_bad_setting_is_named(load, text, told):
    with pytest.raises(InputError, match=told):
        load(f"agent:\n  {text}\n")
