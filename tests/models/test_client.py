import asyncio
import gc
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel, ValidationError

import sopguard
from sopguard_pipeline.models.errors import PromptTooLongError
from sopguard_pipeline.models.http import HttpTransport
from tests.support.provider import Provider, Response, completion, failure, tool_call

ASK = [{"role": "user", "content": "Hello"}]


class Note(BaseModel):
    text: str


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked = []

    async def record(_, seconds):
        asked.append(seconds)

    monkeypatch.setattr(HttpTransport, "pause", record)
    return asked


def models(provider):
    return [request["model"] for request in provider.requests]


async def test_a_chat_with_tools(client_of):
    calls = [tool_call("find", {"id": 7}, id="a"), tool_call("find", "{broken", id="a"), tool_call("now", "", id="")]
    tool = sopguard.ToolSpec("find", "Find an order.", {"type": "object"})
    with Provider(completion(None, tool_calls=calls)) as provider:
        reply = await client_of(provider, max_output_tokens=50, temperature=0).chat(ASK, tools=[tool])
    sent = provider.requests[0]
    assert (sent["tools"][0]["function"]["name"], sent["max_tokens"], sent["temperature"]) == ("find", 50, 0)
    assert [call.arguments for call in reply.tool_calls] == ['{"id": 7}', "{broken", "{}"]
    ids = [call["id"] for call in reply.message()["tool_calls"]]
    assert ids[0] == "a" and len(set(ids)) == 3 and all(ids)


async def test_only_the_visible_text_of_a_reply_is_given(client_of):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hi "}, {"type": "text", "text": "there"}]
    with Provider(completion(parts), completion("<think>hm</think>\nHi th", finish="length")) as provider:
        client = client_of(provider)
        whole, cut = await client.chat(ASK), await client.chat(ASK)
    assert [(whole.text, whole.truncated), (cut.text, cut.truncated)] == [("Hi there", False), ("Hi th", True)]


async def test_retries_do_not_multiply(client_of, waits):
    meter = sopguard.Meter()
    with Provider(respond=lambda _: failure(500)) as provider, pytest.raises(sopguard.OutageError, match="HTTP 500"):
        await client_of(provider, fallbacks=["b", "c"]).structured(ASK, Note, meter=meter)
    assert models(provider) == ["main", "main", "main", "b", "c"]
    assert meter.usage.model_calls == 5
    assert 0 < waits[0] <= waits[1]


@pytest.mark.parametrize(("headers", "wait"), [({"Retry-After": "7"}, 7), ({"retry-after-ms": "1500"}, 1.5)])
async def test_retry_after_is_obeyed(client_of, waits, headers, wait):
    with Provider(Response({}, 429, headers), "ok") as provider:
        reply = await client_of(provider).chat(ASK)
    assert (reply.text, reply.usage.model_calls, waits) == ("ok", 2, [wait])


RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}


async def test_a_wait_in_the_body_is_obeyed(client_of, waits):
    error = {"code": 429, "message": "You exceeded your current quota", "details": [{"@type": "Help"}, RETRY_INFO]}
    with Provider(Response([{"error": error}], 429), "ok") as provider:
        assert ((await client_of(provider).chat(ASK)).text, waits) == ("ok", [34])


@pytest.mark.parametrize(
    "words", ["Allocated quota exceeded, please increase your quota limit.", "Quota exceeded: see #token-limit"]
)
async def test_a_quota_for_one_minute_is_waited_out(client_of, words):
    with Provider(failure(429, words, code="insufficient_quota"), "ok") as provider:
        assert (await client_of(provider).chat(ASK)).text == "ok"


@pytest.mark.parametrize(
    ("finish", "error"),
    [
        ("content_filter: PROHIBITED_CONTENT", sopguard.RefusalError),
        ("RECITATION", sopguard.RefusalError),
        ("insufficient_system_resource", sopguard.OutageError),
        ("abort", sopguard.OutageError),
        ("stopped_by_operator", sopguard.OutageError),
    ],
)
async def test_a_reply_that_did_not_finish_is_paid_for_and_not_used(client_of, finish, error):
    meter = sopguard.Meter()
    with Provider(completion("Refunds are always", finish=finish)) as provider, pytest.raises(error):
        await client_of(provider, retries=0).chat(ASK, meter=meter)
    assert meter.usage.output_tokens == 5


@pytest.mark.parametrize(
    "response",
    [
        failure(400, "Input tokens exceed the configured limit.", code="context_length_exceeded"),
        failure(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        failure(400, "Range of input length should be [1, 30720]"),
        Response([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens (8)."}}], 400),
        Response(b"Request Entity Too Large", 413),
    ],
)
async def test_a_prompt_that_is_too_long_is_known_in_any_wording(client_of, response):
    with Provider(response) as provider, pytest.raises(PromptTooLongError):
        await client_of(provider).structured(ASK, Note)


async def test_a_prompt_that_happens_to_count_like_a_window_is_answered(client_of):
    with Provider(completion("first", usage=(2048, 5)), completion("second", usage=(2081, 5))) as provider:
        assert (await client_of(provider).chat([{"role": "user", "content": "Hello there. " * 680}])).text == "first"


async def test_extras_go_only_to_their_own_server(client_of, monkeypatch):
    monkeypatch.setenv("GATE", "gate-secret")
    extras = {"extra_body": {"seed": 1}, "extra_headers": {"X-Gate": "${GATE}"}, "extra_query": {"v": 2}}
    with Provider(failure(404), failure(404), failure(404)) as first, Provider(failure(401, "gate-secret")) as second:
        fallbacks = ["sibling", {"name": "own", "extra_body": {"seed": 3}}, {"name": "far", "base_url": second.url}]
        with pytest.raises(sopguard.RejectedError):
            await client_of(first, fallbacks=fallbacks, **extras).chat(ASK)
    assert [request.get("seed") for request in first.requests + second.requests] == [1, 1, 3, None]
    assert [headers.get("x-gate") for headers in first.headers + second.headers] == [*["gate-secret"] * 3, None]
    assert first.paths + second.paths == [*["/v1/chat/completions?v=2"] * 3, "/v1/chat/completions"]


async def test_a_pasted_endpoint_keeps_its_query_and_an_echoed_header_is_hidden(monkeypatch):
    monkeypatch.setenv("GATE", "gate-secret")
    with Provider(failure(401, "Wrong gate-secret")) as provider:
        url = f"{provider.url}/chat/completions?api-version=1"
        settings = sopguard.ModelSettings(name="m", base_url=url, extra_headers={"Authorization": "Token ${GATE}"})
        with pytest.raises(sopguard.RejectedError, match=r"Wrong \[key\]"):
            await sopguard.ModelClient(settings).chat(ASK)
    assert provider.paths == ["/v1/chat/completions?api-version=1"]
    assert provider.headers[0]["authorization"] == "Token gate-secret"


async def test_each_request_is_a_span_without_text(client_of, monkeypatch):
    exporter, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", tracing.get_tracer)
    with Provider(failure(503, "Hello"), "Hello") as provider:
        await client_of(provider).chat(ASK)
    failed, answered = exporter.get_finished_spans()
    assert (failed.name, failed.attributes["error.type"]) == ("chat main", "OutageError")
    wanted = {"request.model": "main", "usage.input_tokens": 10, "response.finish_reasons": ("stop",)}
    assert {name: answered.attributes[f"gen_ai.{name}"] for name in wanted} == wanted
    assert "Hello" not in failed.to_json() + answered.to_json()


async def test_a_wait_past_the_deadline_is_left_to_the_caller(client_of, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=2), usegmt=True)
    with Provider(failure(429, retry_after=date)) as provider, pytest.raises(sopguard.OutageError) as raised:
        await client_of(provider).chat(ASK)
    assert raised.value.retry_after == pytest.approx(7200, abs=300)
    assert waits == []


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (failure(429, "You exceeded your quota", code="insufficient_quota"), "exceeded your quota"),
        (Response({"choices": None, "error": {"message": "quota"}}), "quota"),
        (failure(401, "Bad key"), "check OPENAI_API_KEY"),
        (failure(404, "No such model"), "No such model"),
        (Response(b"", 307, {"Location": "/elsewhere"}), "HTTP 307"),
    ],
)
async def test_a_rejection_gives_its_reason_and_is_not_repeated(client_of, response, reason):
    with Provider(response) as provider, pytest.raises(sopguard.RejectedError, match=reason):
        await client_of(provider).structured(ASK, Note)
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    "nonsense",
    [
        Response(b"<html>Welcome</html>"),
        Response(b"\xff\xfe{"),
        Response([1, 2]),
        Response({"id": "no choices"}),
        Response({"choices": [{"message": {"content": 5}}]}),
        Response({"error": {"message": "upstream is down", "code": 502}}),
        Response(b"not gzip", headers={"Content-Encoding": "gzip"}),
        completion("Half a", finish="error"),
    ],
)
async def test_nonsense_is_an_outage(client_of, nonsense):
    with Provider(nonsense) as provider, pytest.raises(sopguard.OutageError):
        await client_of(provider, retries=0).chat(ASK)


async def test_a_port_that_does_not_listen_is_an_outage():
    with socket.socket() as deaf, pytest.raises(sopguard.OutageError, match="cannot be reached"):
        deaf.bind(("127.0.0.1", 0))
        settings = sopguard.ModelSettings(name="m", base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        await sopguard.ModelClient(settings).chat(ASK)


async def test_a_reply_that_drips_meets_the_deadline(client_of):
    with Provider(Response(drip=True)) as provider, pytest.raises(sopguard.OutageError, match="deadline"):
        await client_of(provider, deadline_seconds=0.3).chat(ASK)


async def test_a_model_that_hangs_leaves_time_for_its_fallback():
    async def answer(request):
        return await asyncio.Event().wait() if request.model == "a" else "ok"

    settings = sopguard.ModelSettings(name="a", fallbacks=list("bcdefghijk"), deadline_seconds=5)
    reply = await sopguard.ModelClient(settings, transport=sopguard.ScriptedModel.always(answer)).chat(ASK)
    assert (reply.model, reply.usage.model_calls) == ("b", 2)


async def test_an_outage_anywhere_in_the_chain_is_what_the_caller_hears_of(client_of):
    with Provider(failure(503), failure(404)) as provider, pytest.raises(sopguard.OutageError):
        await client_of(provider, retries=0, fallbacks=["spare"]).chat(ASK)


async def test_a_key_goes_only_to_its_own_server(client_of, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "first-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: first-token")
    monkeypatch.setenv("THIRD_KEY", "third-key")
    with Provider(failure(404), failure(404)) as first, Provider(failure(404)) as second, Provider("ok") as third:
        fallbacks = [
            "sibling",
            {"name": "open", "base_url": second.url},
            {"name": "keyed", "base_url": third.url, "api_key_env": "THIRD_KEY"},
        ]
        assert (await client_of(first, fallbacks=fallbacks).chat(ASK)).model == "keyed"
    keys = [headers.get("authorization") for headers in first.headers + second.headers + third.headers]
    assert keys == ["Bearer first-key", "Bearer first-key", None, "Bearer third-key"]
    assert "first" not in str(second.headers + third.headers)


async def test_a_key_that_the_provider_echoes_is_hidden(client_of, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-12345")
    with Provider(failure(401, "Wrong key sk-12345")) as provider, pytest.raises(sopguard.RejectedError) as raised:
        await client_of(provider).chat(ASK)
    assert "Wrong key [key]" in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no model is named"),
        ({"name": "gpt-4o"}, "set OPENAI_API_KEY"),
        ({"name": "m", "base_url": "http://127.0.0.1/v1", "api_key_env": "UNSET_KEY"}, "set UNSET_KEY"),
    ],
)
def test_what_is_missing_is_named_before_any_request(settings, message):
    with pytest.raises(sopguard.InputError, match=message):
        sopguard.ModelClient(sopguard.ModelSettings(**settings))


def test_a_key_meant_for_another_address_does_not_go_to_the_default_one(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1/v1")
    with pytest.raises(sopguard.InputError, match="pass --base-url"):
        sopguard.ModelClient(sopguard.ModelSettings(name="m"))


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://localhost", "http://a:b@localhost", "http://localhost:x/v1"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(ValidationError, match="base_url"):
        sopguard.ModelSettings(name="m", base_url=url)


@pytest.mark.parametrize(
    ("settings", "usage", "cost"),
    [
        ({"name": "gpt-4o"}, (1000, 100), pytest.approx(0.0035)),
        ({"name": "gpt-4o", "subscription": True}, (1000, 100), 0),
        ({"name": "gpt-4o"}, None, None),
        ({"name": "gpt-4o"}, {"prompt_tokens": "many"}, None),
        ({"name": "home-made"}, (1000, 100), None),
    ],
)
async def test_cost(client_of, settings, usage, cost):
    with Provider(completion("ok", usage=usage)) as provider:
        assert (await client_of(provider, **settings).chat(ASK)).usage.cost_usd == cost


def test_an_estimate_makes_no_request(client_of):
    with Provider() as provider:
        assert client_of(provider, "gpt-4o").estimate(1000, 100).cost_usd == pytest.approx(0.0035)
    assert provider.requests == []


def test_one_client_serves_successive_loops_and_leaks_no_socket(client_of):
    async def close_between(client):
        await client.chat(ASK)
        await client.aclose()
        return await client.chat(ASK)

    with Provider(respond=lambda _: "ok") as provider:
        client = client_of(provider, retries=0)
        for call in (client.chat(ASK), close_between(client), client.chat(ASK)):
            with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                assert runner.run(call).text == "ok"
    del client
    gc.collect()  # an open socket would warn here, and a warning fails the test


def test_building_a_client_imports_no_slow_library():
    program = (
        "import sopguard, sys;"
        "sopguard.ModelClient(sopguard.ModelSettings(name='m', base_url='http://127.0.0.1/v1'));"
        "print(sorted({'openai', 'instructor', 'genai_prices'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
