import pytest

import sopguard
from tests.support.provider import Provider, Response, completion, failure

ASK = [{"role": "user", "content": "Hello"}]
SILENT = completion("", usage=(100, 0))
COSTLY = completion("", usage=(200_000, 1))  # half a dollar at gpt-4o's price
REASONED = {"prompt_tokens": 100, "completion_tokens": 0, "completion_tokens_details": {"reasoning_tokens": 40}}


async def attempts(client_of, empties, name="gpt-4o", **settings):
    """How often the first model is asked before its fallback, when it answers with `empties` over and over."""

    def respond(body):
        return "ok" if body["model"] == "spare" else empties[(len(provider.requests) - 1) % len(empties)]

    with Provider(respond=respond) as provider:
        reply = await client_of(provider, name, fallbacks=["spare"], **settings).chat(ASK)
    assert (reply.model, reply.usage.model_calls) == ("spare", len(provider.requests))
    assert all(request["messages"] == ASK for request in provider.requests)
    return len(provider.requests) - 1


@pytest.mark.parametrize(
    "empties",
    [
        pytest.param([completion("", usage=None)], id="no usage"),
        pytest.param([completion(None, usage=(0, 0))], id="all-zero usage"),
        pytest.param([completion("", usage={"prompt_tokens": 100})], id="no output count"),
        pytest.param([Response({"choices": []})], id="no choices"),
        pytest.param([completion(" \n", usage=(100, 1))], id="blank"),
        pytest.param([completion("<think>hm</think>", usage=(100, 0))], id="generated, then stripped"),
        pytest.param([completion("", usage=REASONED)], id="reasoning tokens"),
        pytest.param([SILENT, completion("", usage=(100, 0), finish="length")], id="finish reasons differ"),
        pytest.param([SILENT, completion("", usage=(100, 0), model="other")], id="models differ"),
        pytest.param([SILENT, completion("", usage=(100, 0), provider="other")], id="providers differ"),
        pytest.param([SILENT, completion("", usage=None)], id="not consecutive"),
    ],
)
async def test_doubt_leaves_three_retries(client_of, empties):
    assert await attempts(client_of, empties) == 4


async def test_two_proven_silences_go_straight_to_the_next_model(client_of):
    assert await attempts(client_of, [SILENT]) == 2
    assert await attempts(client_of, [completion("", usage=None), SILENT, SILENT]) == 3


async def test_an_outage_between_two_silences_breaks_the_pair(client_of):
    assert await attempts(client_of, [SILENT, failure(503, retry_after=0), SILENT, SILENT]) == 4


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 2),
        ({"guard": {"cost_threshold_usd": 1}}, 4),
        ({"subscription": True}, 4),
        ({"name": "home-made"}, 4),
    ],
)
async def test_a_costly_empty_is_retried_once(client_of, settings, expected):
    assert await attempts(client_of, [COSTLY], **settings) == expected


@pytest.mark.parametrize("guard", [{"enabled": False}, {"enabled": "off"}, {"enabled": " False "}, "off", False])
async def test_switched_off_it_takes_no_short_cut(client_of, guard):
    assert await attempts(client_of, [completion("", usage=(200_000, 0))], guard=guard) == 4


async def test_the_cost_of_a_streak_is_reported(client_of, caplog):
    meter = sopguard.Meter()
    with Provider(COSTLY, COSTLY, COSTLY, "ok") as provider:
        client = client_of(provider, "gpt-4o")
        with pytest.raises(sopguard.EmptyReplyError, match=r"2 empty replies in a row, at a cost of \$1\.00") as raised:
            await client.chat(ASK, meter=meter)
        assert (await client.chat(ASK)).text == "ok"
    assert raised.value.cost_usd == meter.usage.cost_usd == pytest.approx(1, abs=0.001)
    assert "$0.5000, then answered" in caplog.text


@pytest.mark.parametrize(
    "section",
    [
        {"enabled": "perhaps"},
        {"enabled": None},
        {"enable": False},
        ["off"],
        *({"cost_threshold_usd": value} for value in ("cheap", -1, 0, True, "nan", [1])),
    ],
)
def test_a_malformed_setting_warns_and_takes_the_default(section, caplog):
    guard = sopguard.Settings.model_validate({"agent": {"empty_response_guard": section}}).agent.empty_response_guard
    assert (guard.enabled, guard.cost_threshold_usd) == (True, 0.25)
    assert "agent.empty_response_guard" in caplog.text


def test_a_malformed_value_does_not_spoil_its_neighbour():
    guard = sopguard.EmptyResponseGuardSettings(enabled="perhaps", cost_threshold_usd="0.50")
    assert guard.cost_threshold_usd == 0.5
