from contextlib import suppress

import pytest
from pydantic import BaseModel

import sopguard
from sopguard import ScriptedModel, ToolCall

ASK = [{"role": "user", "content": "Hello"}]


class Note(BaseModel):
    text: str


def over(model):
    return sopguard.ModelClient(sopguard.ModelSettings(name=model.name), transport=model)


async def test_every_kind_of_step_in_order():
    async def echo(request):
        return request.messages[-1]["content"]

    with ScriptedModel("one", {"text": "two"}, ToolCall("f", {"x": 1}), [ToolCall("f"), ToolCall("g")], echo) as model:
        client = over(model)
        assert (await client.chat(ASK)).text == "one"
        assert (await client.structured(ASK, Note)).value == Note(text="two")
        assert (await client.chat(ASK)).tool_calls[0].arguments == '{"x": 1}'
        assert [call.name for call in (await client.chat(ASK)).tool_calls] == ["f", "g"]
        assert (await client.chat(ASK)).text == "Hello"
    assert model.requests[1].response_format["type"] == "json_schema"


async def test_the_real_retries_run_on_top_of_it():
    with ScriptedModel(sopguard.OutageError("busy", retry_after=200), ScriptedModel.empty(), "ok") as model:
        assert (await over(model).chat(ASK)).usage.model_calls == 3


@pytest.mark.parametrize(
    ("step", "error"),
    [
        (ScriptedModel.cut({"text": "whole"}), sopguard.TruncatedError),
        (ScriptedModel.refusal(), sopguard.RefusalError),
        (ScriptedModel.empty(input_tokens=9), sopguard.EmptyReplyError),
        (sopguard.OutageError("down"), sopguard.OutageError),
        (42, TypeError),
    ],
)
async def test_failures(step, error):
    with pytest.raises(error):
        await over(ScriptedModel.always(step)).structured(ASK, Note)


def test_an_unused_step_fails():
    with pytest.raises(AssertionError, match="1 unused step"), ScriptedModel("never asked for"):
        pass


async def test_an_unexpected_request_fails_even_if_the_error_is_swallowed():
    with pytest.raises(AssertionError, match="after its last step"), ScriptedModel() as model, suppress(Exception):
        await over(model).chat(ASK)


async def test_a_recorded_request_does_not_change_with_the_conversation():
    model, messages = ScriptedModel("ok"), [{"role": "user", "content": "first"}]
    await over(model).chat(messages)
    messages[0]["content"] = "changed"
    messages.append({"role": "user", "content": "second"})
    assert model.requests[0].messages == ({"role": "user", "content": "first"},)


async def test_a_name_for_settings_or_a_text_for_messages_is_named():
    with pytest.raises(sopguard.InputError, match="takes ModelSettings"):
        sopguard.ModelClient("gpt-4o")
    client = sopguard.ModelClient(sopguard.ModelSettings(name="any"), transport=ScriptedModel())
    with pytest.raises(sopguard.InputError, match="messages must be a list of objects"):
        await client.chat("Hello")


async def test_a_byte_order_mark_does_not_hide_a_think_block():
    model = ScriptedModel("\ufeff<think>A draft.</think>Hello!")
    client = sopguard.ModelClient(sopguard.ModelSettings(name="any"), transport=model)
    assert (await client.chat(ASK)).text == "Hello!"
