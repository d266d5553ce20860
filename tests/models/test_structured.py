import json
import logging
import traceback

import pytest
from pydantic import BaseModel, ConfigDict

import sopguard
from tests.support.provider import Provider, completion, failure, tool_call

ASK = [{"role": "system", "content": "Extract."}, {"role": "user", "content": "Hello"}]
FINAL = '{"text": "final"}'


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: str
    tags: tuple[str, ...] = ()


def formats(provider):
    return [request.get("response_format", {}).get("type") for request in provider.requests]


async def test_asks_with_a_strict_schema_and_returns_a_plain_value(client_of):
    with Provider({"text": "hi", "tags": ["a"]}) as provider:
        parsed = await client_of(provider).structured(ASK, Note)
    assert parsed.value == Note(text="hi", tags=("a",))
    assert (parsed.reply.model, parsed.reply.usage.input_tokens) == ("main", 10)
    asked = provider.requests[0]["response_format"]["json_schema"]
    assert asked["strict"] is True
    assert asked["schema"]["required"] == ["text", "tags"]
    assert asked["schema"]["additionalProperties"] is False


@pytest.mark.parametrize("refusals", [[], [failure(400, "response_format is unavailable")]])
async def test_template_syntax_reaches_the_model_unchanged(client_of, refusals):
    sop = "  Greet {{customer_name}}. {# VIP only #}\r\n    {% if x %} {order_id} 你好 \ud83d\n"
    with Provider(*refusals, FINAL) as provider:
        await client_of(provider).structured([ASK[0], {"role": "user", "content": sop}], Note)
    assert provider.requests[-1]["messages"][-1] == {"role": "user", "content": sop}


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "This response_format type is unavailable now"),
        failure(422, "Unprocessable"),
        failure(500, "Input should be 'text' or 'json_object'"),
    ],
)
async def test_falls_back_to_json_mode_and_remembers(client_of, refusal):
    with Provider(refusal, FINAL, FINAL) as provider:
        client = client_of(provider)
        for _ in range(2):
            assert (await client.structured(ASK, Note)).value.text == "final"
    assert formats(provider) == ["json_schema", "json_object", "json_object"]
    assert '"tags"' in provider.requests[1]["messages"][0]["content"]
    assert ASK[0]["content"] == "Extract."


async def test_a_provider_with_no_response_format_gets_the_schema_in_the_prompt(client_of):
    refusal = failure(400, "response_format is not supported")
    with Provider(refusal, refusal, FINAL, FINAL) as provider:
        client = client_of(provider)
        for _ in range(2):
            assert (await client.structured(ASK, Note)).value.text == "final"
    assert formats(provider) == ["json_schema", "json_object", None, None]
    assert all('"tags"' in request["messages"][0]["content"] for request in provider.requests)


async def test_a_failure_is_not_logged_as_instructors_error(client_of, caplog):
    with Provider(failure(404)) as provider, pytest.raises(sopguard.RejectedError):
        await client_of(provider).structured(ASK, Note)
    assert [record.name for record in caplog.records] == []


async def test_the_mode_is_remembered_for_each_model(client_of):
    with Provider(failure(400, "no json_schema"), FINAL, failure(404), FINAL) as provider:
        client = client_of(provider, fallbacks=["spare"])
        await client.structured(ASK, Note)
        assert (await client.structured(ASK, Note)).reply.model == "spare"
    assert formats(provider) == ["json_schema", "json_object", "json_object", "json_schema"]


async def test_a_rejection_for_another_cause_does_not_change_the_mode(client_of):
    with Provider(failure(400), failure(400), failure(400, "maximum context length exceeded"), FINAL) as provider:
        client = client_of(provider)
        for _ in range(2):
            with pytest.raises(sopguard.RejectedError):
                await client.structured(ASK, Note)
        await client.structured(ASK, Note)
    assert formats(provider) == ["json_schema", "json_object", "json_schema", "json_schema"]


async def test_a_mode_that_has_worked_is_not_given_up_for_one_rejection(client_of):
    with Provider(FINAL, failure(400, "failed to validate JSON"), FINAL, FINAL) as provider:
        client = client_of(provider)
        for _ in range(3):
            await client.structured(ASK, Note)
    assert formats(provider) == ["json_schema", "json_schema", "json_object", "json_schema"]


async def test_thinking_whose_opening_tag_was_in_the_prompt_is_taken_off(client_of):
    with Provider(f'Perhaps {{"text": "draft"}}.\n</think>\n\n{FINAL}', "They greet me.</think>\nHello!") as provider:
        client = client_of(provider)
        assert (await client.structured(ASK, Note)).value.text == "final"
        assert (await client.chat(ASK)).text == "Hello!"


async def test_chat_drops_json_mode_where_it_is_refused(client_of):
    with Provider(failure(400, "response_format"), "one", "two") as provider:
        client = client_of(provider)
        assert [(await client.chat(ASK, json_mode=True)).text for _ in range(2)] == ["one", "two"]
    assert formats(provider) == ["json_object", None, None]


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{FINAL}\n```",
        f"\n```\n{FINAL}\n```\n",
        f'<think>{{"text": "draft"}}</think>{FINAL}',
        f'<think>a</think>\n<think>{{"text": "draft"}}</think>\n```json\n{FINAL}\n```',
    ],
)
async def test_unwraps_a_fence_and_closed_think_blocks(client_of, text):
    with Provider(text) as provider:
        assert (await client_of(provider).structured(ASK, Note)).value.text == "final"


@pytest.mark.parametrize("inner", ["<think>keep</think> this", "an open <think>", "```json\n{}\n```"])
async def test_wrappers_inside_a_string_stay(client_of, inner):
    with Provider(f"<think>x</think>```json\n{json.dumps({'text': inner})}\n```") as provider:
        assert (await client_of(provider).structured(ASK, Note)).value.text == inner


async def test_an_unclosed_think_block_is_never_used(client_of):
    with Provider('<think>{"text": "draft"}', FINAL) as provider:
        assert (await client_of(provider).structured(ASK, Note)).value.text == "final"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"text": "SECRET"', "invalid_json"),
        ('Here it is: {"text": "SECRET"}', "invalid_json"),
        ('{"text": "SECRET \\ud83d"}', "invalid_json"),
        ('{"text": "SECRET \ud83d"}', "invalid_json"),
        ('{"text": "SECRET", "text": "b"}', "duplicate_key"),
        ('{"text": "a"} SECRET', "trailing_text"),
        ('{"text": "SECRET"}{"text": "b"}', "trailing_text"),
        ('```json\n{"text": "SECRET"}\n```\n```json\n{"text": "b"}\n```', "trailing_text"),
        ('{"text": "a", "SECRET": 1}', "unknown_field"),
        ('{"text": ["SECRET"]}', "schema_mismatch"),
        ('["SECRET"]', "schema_mismatch"),
    ],
)
async def test_an_unusable_reply_is_typed_asked_once_and_kept_out_of_logs(client_of, caplog, text, cause):
    meter = sopguard.Meter()
    with (
        Provider(text) as provider,
        caplog.at_level(logging.INFO),
        pytest.raises(sopguard.UnusableReplyError) as raised,
    ):
        await client_of(provider).structured(ASK, Note, meter=meter)
    assert (raised.value.cause, raised.value.text, raised.value.model) == (cause, text, "main")
    assert "SECRET" not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert (meter.usage.model_calls, meter.usage.output_tokens) == (1, 5)


async def test_tool_calls_do_not_stand_in_for_the_object(client_of):
    calls = [tool_call("Note", {"text": "a"}), tool_call("Note", {"text": "b"})]
    with Provider(completion(None, tool_calls=calls)) as provider, pytest.raises(sopguard.UnusableReplyError):
        await client_of(provider).structured(ASK, Note)


@pytest.mark.parametrize("text", [FINAL, '{"text": "fi', "<think>so far"])
async def test_a_cut_reply_is_an_error_even_if_it_parses(client_of, text):
    with Provider(completion(text, finish="length")) as provider, pytest.raises(sopguard.TruncatedError) as raised:
        await client_of(provider).structured(ASK, Note)
    assert raised.value.text == text


@pytest.mark.parametrize(
    "refusal",
    [
        completion(FINAL, finish="content_filter"),
        completion(None, refusal="I cannot help with that."),
        failure(400, "The prompt was filtered", code="content_filter"),
    ],
)
async def test_a_refusal_is_final(client_of, refusal):
    with Provider(refusal) as provider, pytest.raises(sopguard.RefusalError):
        await client_of(provider, fallbacks=["spare"]).structured(ASK, Note)
    assert len(provider.requests) == 1
