"""Whatever the model returns, only the customer's text is served."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from sopguard import ScriptedModel, enhance
from tests.support.loans import SKILLS, raw

SAMPLE = Path(__file__).parents[1] / "cases/timers/sample.jsonl"
CASES = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=250)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=10),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


@st.composite
def mangled(draw, text):
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        end = draw(st.integers(start, min(len(text), start + 60)))
        inserts = st.sampled_from(["", text[start:end].upper(), text[:20], json.dumps({"skills": SKILLS})])
        text = text[:start] + draw(inserts | st.text(max_size=8)) + text[end:]
    return text


@st.composite
def replies(draw, case):
    business = case["instruction"]
    for passage in case["timeout_text"]:
        business = business.replace(passage, "")
    any_timer = st.fixed_dictionaries(
        {
            "mode": st.sampled_from(["idle", "fixed"]),
            "delay_seconds": st.sampled_from([0, 60, 300, 600, 1800, 10**30]),
            "action": st.sampled_from(["message", "close", "handoff"]),
            "message": st.none() | st.text(max_size=10),
            "rule": st.none() | st.text(max_size=10),
        }
    )
    reply = {
        "timers": draw(st.just(case["timers"] or []) | st.lists(any_timer, max_size=3)),
        "constraints": [draw(mangled(rule)) for rule in case["constraints"]],
        "instructions": draw(mangled(draw(st.sampled_from([business, business, case["instruction"], ""])))),
    }
    if draw(st.integers(0, 4)) == 4:
        reply[draw(st.sampled_from(["skills", "basic_settings", "timers", "instructions", "x"]))] = draw(json_values)
    return draw(mangled(json.dumps(reply))) if draw(st.integers(0, 9)) == 9 else json.dumps(reply)


@SEEDED
@given(st.data())
def test_only_source_text_is_served_and_skills_are_identical(data):
    case = data.draw(st.sampled_from(CASES))
    sop, skills = case["instruction"], [*SKILLS, data.draw(json_values)]
    result = enhance(raw(sop, skills=skills), model=ScriptedModel.always(data.draw(replies(case))))

    remaining = iter(sop)
    assert all(character in remaining for character in result.instructions)
    assert all(rule in result.instructions for rule in (*case["must_keep"], *result.constraints))
    assert all(timer.message in sop for timer in result.timers if timer.message)
    assert json.dumps(result.config["skills"]) == json.dumps(skills)
    assert result.config["basic_settings"] == raw(sop)["basic_settings"]
    if result.status != "ok":
        assert result.instructions == sop
