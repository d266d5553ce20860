"""What a small real model (SmolLM2-1.7B-Instruct) returned, replayed over HTTP through openai and instructor."""

import json
from pathlib import Path

import pytest

from sopguard import Settings, enhance
from tests.support.loans import schedule
from tests.support.provider import Provider

FOLDER = Path(__file__).parents[1] / "cases"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


CASES = {case["id"]: case for case in rows(FOLDER / "timers/sample.jsonl")}
REPLIES = [row for path in sorted(FOLDER.glob("replies/*.jsonl")) for row in rows(path)]


@pytest.mark.parametrize("row", REPLIES, ids=lambda row: row["id"])
def test_a_real_reply_is_served_right_or_not_at_all(row):
    case = CASES[row["id"]]
    with Provider(respond=lambda body: row["reply"]) as provider:
        result = enhance(case["instruction"], settings=Settings().with_model("smollm2", provider.url))
    assert result.usage.model_calls == len(provider.requests) > 0
    if result.status != "ok" and not result.timers:
        assert result.instructions == case["instruction"]
    else:
        assert case["timers"] is not None
        assert sorted(schedule(result)) == sorted((t["mode"], t["delay_seconds"], t["action"]) for t in case["timers"])
        assert all(rule in result.instructions for rule in case["must_keep"])
