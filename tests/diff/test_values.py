import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sopguard import diff_enhanced, diff_result, diff_versions, enhance

KEPT = "Be kind.\nNever promise approval.\n"
SOP = KEPT + "If the user is silent for 20 minutes, send a reminder.\nAfter another 10 minutes, close the chat."
APPLY = {"name": "apply", "instruction": "Show a button only if the channel supports cards.", "max": 1}
BILLING = {"name": "billing", "__typename": "Skill"}
RAW = {"basic_settings": {"instruction": SOP, "tone": "warm"}, "skills": [APPLY, BILLING]}


def marked(segments):
    marks = {"same": "{}", "removed": "[-{}-]", "added": "[+{}+]"}
    return "".join(marks[segment.kind].format(segment.text) for segment in segments)


def lines(before, after):
    enhanced = {"basic_settings": {"instruction": before}, "instructions": after, "constraints": [], "timers": []}
    return diff_enhanced(enhanced).text


def altered(**changes):
    return diff_enhanced(enhance(RAW).config | changes, RAW)


def test_a_result_shows_what_was_cut_and_what_it_became():
    result = enhance(RAW)
    diff = diff_result(result)
    assert [line.number for line in diff.text if line.changed] == [3, 4]
    assert [(step.step, step.total, step.action, step.line) for step in diff.timers] == [
        ("+20 min", "20 min", "message", 3),
        ("+10 min", "30 min", "close", 4),
    ]
    assert [(copy.text, copy.is_copy, copy.line) for copy in diff.constraints] == [("Never promise approval.", True, 2)]
    assert [(skill.name, skill.kind) for skill in diff.skills] == [("apply", "identical"), ("billing", "identical")]
    assert (diff.skills_identical, diff.fields) == (True, ())
    assert (diff.size_before.instruction_chars, diff.size_after.instruction_chars) == (
        len(SOP),
        len(result.instructions),
    )
    assert diff.size_before.config_bytes == len(result.raw.json_text)


def test_each_mode_has_a_timeline_of_its_own():
    timers = [("fixed", 3600), ("idle", 1800), ("idle", 1200)]
    diff = altered(timers=[{"mode": mode, "delay_seconds": delay, "action": "message"} for mode, delay in timers])
    assert [(step.mode, step.step_seconds) for step in diff.timers] == [("idle", 1200), ("idle", 600), ("fixed", 3600)]


def test_a_held_config_from_elsewhere_is_shown_as_it_is_with_findings_at_their_lines():
    diff = altered(instructions="Be kind.\nPromise approval.", constraints=["Refund all."])
    assert (diff.status, diff.as_given, len(diff.timers)) == ("held", True, 2)
    assert "[-Never" in marked(diff.text[1].segments)
    assert [finding.code.partition(".")[0] for finding in diff.text[1].findings] == ["retention"]
    assert [(copy.is_copy, copy.line) for copy in diff.constraints] == [(False, None)]


def test_the_text_is_shown_even_if_the_timers_cannot_be_read():
    diff = altered(timers="soon", instructions=SOP + " Extra.")
    assert marked(diff.text[-1].segments).endswith("[+ Extra.+]")


def test_without_the_raw_config_skills_are_not_called_identical():
    assert diff_enhanced(enhance(RAW).config).skills_identical is None


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("Refund within 30 days.", "Refund within 60 days.", [(1, "Refund within [-30-][+60+] days.")]),
        (
            "Apologise, escalate.",
            "Investigate, compensate.",
            [(1, "[-Apologise, escalate-][+Investigate, compensate+].")],
        ),
        ("Do refund it.", "Do not refund it.", [(1, "Do [+not +]refund it.")]),
        ("退款不得超过三十天。", "退款不得超过六十天。", [(1, "退款不得超过[-三-][+六+]十天。")]),
        ("One.\r\nThree.", "One.\nTwo.\nThree.", [(1, "One."), (None, "[+Two.+]"), (2, "Three.")]),
        ("One.", "One.\nTwo.", [(1, "One."), (None, "[+Two.+]")]),
        ("One.\n\nTwo.", "Two.", [(1, "[-One.-]"), (2, ""), (3, "Two.")]),
    ],
)
def test_the_text_is_compared_word_by_word(before, after, shown):
    assert [(line.number, marked(line.segments)) for line in lines(before, after)] == shown


def test_a_leak_is_not_shredded_by_the_words_it_shares_with_the_rule_it_replaced():
    leak = json.dumps({"timers": [{"action": "message", "message": "Still there?"}, {"action": "close"}]})
    text = lines('Be kind.\nIf idle, send "Still there?"\nThen, close it', f"Be kind.\n{leak}")
    assert [segment.text for line in text for segment in line.segments if segment.kind == "added"] == [leak]


def test_one_character_is_found_in_a_long_unpunctuated_chinese_text():
    before = "".join(chr(0x4E00 + number * 7 % 3001) for number in range(30_000))
    after = f"甲{before[:15_000]}{before[15_001:]}乙"
    (line,) = lines(before, after)
    assert [segment.text for segment in line.segments if segment.kind != "same"] == ["甲", before[15_000], "乙"]


TEXTS = st.lists(st.sampled_from(["one", "two", "。", "退", "款", ". ", " ", "\n", "\r\n", "\n\n"]), max_size=25).map(
    "".join
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(before=TEXTS.filter(str.strip), after=TEXTS)
def test_both_texts_can_be_read_back_from_a_diff(before, after):
    text = lines(before, after)
    numbered = {}
    for line in text:
        numbered[line.number] = numbered.get(line.number, "") + "".join(
            s.text for s in line.segments if s.kind != "added"
        )
    assert [numbered.get(number, "") for number, _ in enumerate(before.splitlines(), 1)] == before.splitlines()
    later = "".join(segment.text for line in text for segment in line.segments if segment.kind != "removed")
    assert "".join(later.split()) == "".join(after.split())


@pytest.mark.parametrize(
    ("skill", "change"),
    [
        (APPLY | {"max": 1.0}, ("max", "changed", "1", "1.0")),
        (APPLY | {"max": True}, ("max", "changed", "1", "true")),
        (APPLY | {"__typename": "Skill"}, ("__typename", "added", None, '"Skill"')),
        (APPLY | {"a.b": ["\ud800"]}, ('["a.b"]', "added", None, '["\\ud800"]')),
        (APPLY | {"name": "sign up"}, ("name", "changed", '"apply"', '"sign up"')),
        (dict(reversed(APPLY.items())), ("", "reordered", json.dumps([*APPLY]), json.dumps([*APPLY][::-1]))),
    ],
)
def test_a_skill_differs_in_any_value_type_or_order(skill, change):
    diff = altered(skills=[skill, BILLING])
    assert (diff.skills_identical, [skill.kind for skill in diff.skills]) == (False, ["changed", "identical"])
    assert [(found.path, found.kind, found.before, found.after) for found in diff.skills[0].changes] == [change]
    assert json.loads(json.dumps(diff.to_dict()))["skills"][0]["changes"][0]["path"] == change[0]


def test_a_rewritten_skill_shows_the_words_it_lost():
    (change,) = altered(skills=[APPLY | {"instruction": "Show a button."}, BILLING]).skills[0].changes
    assert marked(change.segments) == "Show a button [-only if the channel supports cards-]."


def test_skills_are_matched_by_name():
    assert [skill.kind for skill in altered(skills=[BILLING]).skills] == ["removed", "identical"]
    assert [skill.kind for skill in altered(skills=["new", APPLY, BILLING]).skills] == [
        "identical",
        "identical",
        "added",
    ]
    swapped = altered(skills=[BILLING, APPLY])
    assert (swapped.skills_identical, [(c.path, c.kind) for c in swapped.fields]) == (False, [("skills", "reordered")])


def test_two_versions():
    edited = RAW | {"basic_settings": {"instruction": SOP.replace("20", "5"), "tone": "dry"}}
    diff = diff_versions(enhance(RAW), enhance(edited))
    assert [line.number for line in diff.text if line.changed] == [3]
    assert [step.total for step in diff.previous_timers + diff.timers] == ["20 min", "30 min", "5 min", "15 min"]
    assert [(change.path, change.after) for change in diff.fields] == [("basic_settings.tone", '"dry"')]


def test_an_edit_of_blank_space_alone_is_still_shown():
    diff = diff_versions(enhance("Be kind."), enhance("Be  kind."))
    assert [(change.before, change.after) for change in diff.fields] == [('"Be kind."', '"Be  kind."')]
