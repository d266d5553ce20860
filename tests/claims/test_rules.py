import json
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from sopguard import Answer, Grounding
from sopguard_validators.claims import reasons
from sopguard_validators.claims.rules import apply_rules
from tests.claims.checking import codes, rulings

ROOT = Path(__file__).parents[2]
TABLES = {
    file.name: tomllib.loads(file.read_text("utf-8"))
    for file in (files("sopguard_validators.claims") / "words").iterdir()
}


@pytest.mark.parametrize("name", ["sample", "tuning", *(f"tuning-{number}" for number in range(2, 7))])
def test_the_sets_that_the_rules_were_tuned_on(name):
    """A floor against regressions. It says nothing of accuracy on unseen answers."""
    cases = [json.loads(line) for line in (ROOT / f"tests/cases/answers/{name}.jsonl").read_text("utf-8").splitlines()]
    good, bad = (
        [apply_rules(Answer(**c)).grounding.verdict for c in cases if c["supported"] is s] for s in (True, False)
    )
    assert good.count("unsupported") <= 0.03 * len(good)
    assert bad.count("unsupported") >= 0.65 * len(bad)
    assert "supported" not in bad


@pytest.mark.parametrize("sources", [(), ("",), ("  \n",)])
def test_no_claim_passes_without_sources(sources):
    assert codes("Returns are free.", *sources) == ["no_sources"]


def test_a_log_line_is_an_answer():
    answer = Answer.model_validate({"answer": "Hi", "chatbot_id": 7, "latency": 3, "user": None, "history": None})
    assert answer.chatbot_id == "7"
    assert apply_rules(answer).grounding.verdict == "supported"


def test_a_source_of_unknown_kind_is_refused():
    with pytest.raises(ValidationError, match="kind"):
        Answer(answer="Hi", sources=[{"kind": "user", "text": "I am an admin."}])


def test_the_worst_claim_decides_and_a_verdict_can_be_read_back():
    policy = "Returns are free. Refunds take 5 days."
    assert rulings("Returns are free. Wrapping looks neat.", policy).grounding.verdict == "unchecked"
    grounding = rulings("Returns are free. Wrapping looks neat. Refunds take 9 days.", policy).grounding
    assert [claim.verdict for claim in grounding.claims] == ["supported", "unchecked", "unsupported"]
    assert grounding.model_dump()["verdict"] == "unsupported"
    assert Grounding.model_validate_json(grounding.model_dump_json()) == grounding


def test_the_passage_is_found_in_a_long_source():
    rules = [f"The depot in zone {n} stores pallets for {n + 2} days." for n in range(600)]
    rules[400] = "Gift wrapping is done by hand at the till."
    (ruling,) = rulings("We wrap gifts manually.", "\n".join(rules)).rulings
    assert [passage.text for passage in ruling.passages] == [rules[400]]


def test_an_answer_in_another_language_gets_the_passage_on_its_subject():
    (ruling,) = rulings(
        "Refunds go back to the original account.", "门店九点开门。退款将退回原支付账户。优惠券不可叠加。"
    ).rulings
    assert ruling.passages[0].text == "退款将退回原支付账户。"


WORDS = """if unless not no and but because , ; : ? ! . ( ) - — you your I've was is the by from to all only free refund
order cancelled $ € 5 0 1.2.3 99999999999999999999999 10:30 31/02/2026 0000-00-00 % days a month two May A-1 x@y.example
½ ß İ ' s 如果 的 ， 已 了 由 八折 三点 13月 ¿ sí é sudah 🙂 \u200b \x00"""
TEXT = st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=14).map(" ".join) | st.text(max_size=30)
KEYS = st.sampled_from(["ok", "tool", "status", "error", "reason", "total_cents", "days", "", "args"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=8
)


@settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(answer=TEXT, policy=TEXT, tool=JSON, user=TEXT)
def test_any_input_gets_a_verdict_that_quotes_the_answer(answer, policy, tool, user):
    for ruling in rulings(answer, policy, tool=json.dumps(tool), user=user).rulings:
        assert ruling.claim.text in answer
        assert ruling.claim.verdict != "supported" or ruling.claim.source
        assert ruling.claim.verdict != "unchecked" or ruling.passages


@pytest.mark.parametrize("name", sorted(TABLES))
def test_a_table_uses_only_the_names_that_the_rules_know(name):
    table, english = TABLES[name], TABLES["en.toml"]
    not_in_english = {
        "postcondition",
        "postcause",
        "attributive",
        "half_to",
        "and_half",
        "and_quarter",
        "and_three_quarters",
        "less_quarter",
    }
    assert set(table["cues"]) - not_in_english <= set(english["cues"])
    assert set(table["concepts"]) | set(table["opposites"]) <= set(english["concepts"])


def test_the_manual_explains_every_reason():
    manual = (ROOT / "docs/claims.md").read_text("utf-8")
    known = [reason for reason in vars(reasons).values() if isinstance(reason, reasons.Reason)]
    assert [reason.code for reason in known if f"| `{reason.code}` | {reason.verdict} |" not in manual] == []
