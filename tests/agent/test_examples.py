"""The examples, run as a user runs them, through the real openai and pydantic-ai clients."""

import os
import runpy
import sys
from pathlib import Path

import pytest

from tests.support.provider import Provider, completion, tool_call

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(params=["openai_loop.py", "pydantic_ai_agent.py"])
def run(request, monkeypatch, capsys):
    def run_example(provider):
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", "any")
        monkeypatch.setattr(sys, "argv", [request.param, "model", "Where is my order?"])
        runpy.run_path(str(EXAMPLES / request.param), run_name="__main__")
        results = [message["content"] for message in provider.requests[-1]["messages"] if message["role"] == "tool"]
        return capsys.readouterr().out.strip(), results

    return run_example


def finds(*order_ids):
    calls = [tool_call("find_order", {"order_id": each}) | {"id": os.urandom(6).hex()} for each in order_ids]
    return completion(None, tool_calls=calls)


def test_a_control_and_a_limit_refuse_calls_and_the_answer_is_sent(run):
    with Provider(finds("4111111111111111"), finds(*["A100"] * 5), "Order A100 has shipped.") as provider:
        answer, results = run(provider)
    assert answer == "Order A100 has shipped."
    assert "no-card-numbers" in results[0]
    assert (sum("shipped" in each for each in results), sum("limit of 3" in each for each in results)) == (3, 2)
    assert not provider.requests[-1].get("tools")


def test_the_breaker_stops_the_tools_and_an_unsupported_answer_is_not_sent(run):
    with Provider(respond=lambda body: finds("B2") if body.get("tools") else "Shipping costs $9.") as provider:
        answer, results = run(provider)
    assert (answer, len(results)) == ("I'm sorry, I can't confirm that.", 5)
    assert "Tools are stopped" in results[-1]
