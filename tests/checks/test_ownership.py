import json
from datetime import date

import pytest

from sopguard import InputError, check_config
from tests.support.loans import BUSINESS, RULE, SKILLS, SOP, TIMEOUT, codes, enhanced, raw, reply, timer

SIBLINGS = {"timers": reply()["timers"], "constraints": [RULE], "skills": SKILLS}


def test_the_right_config_passes_and_gets_its_rules_filled_in():
    result = check_config(enhanced(), raw())
    assert (result.status, result.findings, result.instructions) == ("ok", (), BUSINESS)
    assert all(timer.rule in SOP for timer in result.timers)


@pytest.mark.parametrize(
    "tail",
    [
        json.dumps(SIBLINGS),
        f"\n```json\n{json.dumps(SIBLINGS, indent=2)}\n```",
        json.dumps(json.dumps(SIBLINGS)),
        repr(SIBLINGS),
        '", "constraints": ["Never prom',
        "\n&quot;timers&quot;: []",
        "\ntimers:\n- mode: idle\n  delay_seconds: 1200",
    ],
    ids=["whole", "fenced", "escaped", "python", "fragment", "html", "yaml"],
)
def test_a_serialized_sibling_is_held(tail):
    result = check_config(enhanced(instructions=BUSINESS + tail))
    assert (result.status, codes(result)) == ("held", ["ownership.sibling_serialized"])
    assert (result.instructions, result.timers, result.constraints) == (SOP, (), (RULE,))
    assert result.draft.instructions == BUSINESS + tail


def test_json_that_the_customer_wrote_stays_and_does_not_excuse_a_leak():
    business = BUSINESS + '\nReply in this format: {"skills": ["a"], "constraints": []}'
    config = raw(business + TIMEOUT)
    assert check_config(config | reply(instructions=business)).status == "ok"
    leaky = check_config(config | reply(instructions=business + '\n{"skills": ["b"]}'))
    assert codes(leaky) == ["ownership.sibling_serialized"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"notes": "x"}, "ownership.unknown_field"),
        ({"timers": [timer(60, every=2)]}, "ownership.unknown_field"),
        ({"timers": [timer("60")]}, "ownership.invalid_field"),
        ({"timers": [timer(True)]}, "ownership.invalid_field"),
        ({"timers": [timer(60, "snooze")]}, "ownership.invalid_field"),
        ({"constraints": RULE}, "ownership.invalid_field"),
        ({"instructions": None}, "ownership.invalid_field"),
    ],
)
def test_a_field_of_the_wrong_name_or_shape_is_held(change, code):
    result = check_config(enhanced(**change), raw())
    assert (result.status, codes(result)) == ("held", [code])


def test_a_raw_config_is_not_mistaken_for_an_enhanced_one():
    with pytest.raises(InputError, match="not an enhanced config"):
        check_config(raw())


@pytest.mark.parametrize(
    ("skills", "message"),
    [
        ([{**SKILLS[0], "instruction": "Send the website."}, SKILLS[1]], 'skills[0].instruction was "Send the'),
        ([{**SKILLS[0], "uses": True}, SKILLS[1]], "skills[0].uses was 1 and is true"),
        ([SKILLS[0], {**SKILLS[1], "ratio": 1}], "skills[1].ratio was 1.0 and is 1"),
        ([SKILLS[0], {**SKILLS[1], "__typename": "X"}], "skills[1].__typename"),
        ([SKILLS[0], dict(reversed(SKILLS[1].items()))], "the keys of skills[1] are in another order"),
        ([{**SKILLS[0], "uses": date(2024, 1, 2)}, SKILLS[1]], "skills[0].uses was 1 and is"),
        (SKILLS[:1], "skills had 2 entries and has 1"),
    ],
)
def test_skills_keep_their_values_types_and_order(skills, message):
    result = check_config(enhanced(skills=skills), raw())
    assert (result.status, codes(result)) == ("held", ["skills.changed"])
    assert message in result.findings[0].message
    assert json.dumps(result.config["skills"]) == json.dumps(SKILLS)


def test_the_sop_of_the_raw_config_is_the_one_that_counts():
    shortened = SOP.replace(RULE, "")
    tampered = raw(shortened) | reply(instructions=BUSINESS.replace(RULE, ""), constraints=[])
    assert check_config(tampered).status == "ok"
    assert codes(check_config(tampered, raw())) == ["skills.raw_field_changed", "retention.text_lost"]


@pytest.mark.parametrize(("delay", "status"), [(1800.0, "ok"), (1800.5, "held"), ("1800", "held"), (True, "held")])
def test_a_delay_is_a_whole_number_however_json_writes_it(delay, status):
    assert check_config(enhanced(timers=[timer(1200, "message"), timer(delay)])).status == status
