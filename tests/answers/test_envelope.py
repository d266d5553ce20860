import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sopguard
from sopguard import ScriptedModel
from sopguard_pipeline.answers.envelope import Envelope

SOURCES = [
    {"kind": "instruction", "text": "All products include a consultation fee. Refunds take 5 business days."},
]
KEPT = "Refunds take 5 business days."
FIRST = f'{{"response": "I cannot confirm what this charge is. {KEPT} Could you send me the'


def envelope(response):
    return json.dumps({"response": response, "evidence": "instruction"})


@pytest.mark.parametrize(
    ("text", "response", "evidence"),
    [
        ('{"response": "Hi.", "evidence": "tool"}', "Hi.", "tool"),
        ('<think>{"response": "No."}</think>```json\n{"response": "Hi.", "evidence": "tool"}\n```', "Hi.", "tool"),
        ('Here you are:\n{"response": "Hi.", "evidence": "tool"} Hope it helps!', "Hi.", "tool"),
        ('{"response": "Hi.", "evidence": ["tool", "skill"], "mood": 1}', "Hi.", "tool, skill"),
        ('{"response": "Hi."}', "Hi.", "none"),
        ('{"response": "Hi.", "evidence": "tool",}', "Hi.", "tool"),
        ('{"response": "Hi." "evidence": "tool"}', "Hi.", "tool"),
        ('{"response": "Hi.", "evidence": "tool"', "Hi.", "tool"),
        ('{"response": "Hi.", "evidence": "to', "Hi.", "none"),
        ('{"response": "Hi.", "evidence": tool}', "Hi.", "none"),
        ('{"response": "One.\nTwo\\u00e9.", "evidence": "none"}', "One.\nTwoé.", "none"),
        ('{"response": "Tap "Pay" in C:\\Shop.", "evidence": "skill"}', 'Tap "Pay" in C:\\Shop.', "skill"),
        ('{"evidence": "skill", "response": "Tap "Pay"."}', 'Tap "Pay".', "skill"),
        ("{'response': \"It's here.\", 'evidence': 'tool'}", "It's here.", "tool"),
        ("Hello {{name}}, how can I help?", "Hello {{name}}, how can I help?", "none"),
        ("[Note] We await your response: please reply.", "[Note] We await your response: please reply.", "none"),
        (envelope('Send {"response": 1}.'), 'Send {"response": 1}.', "instruction"),
    ],
)
def test_syntax_alone_is_repaired_locally(text, response, evidence):
    assert sopguard.read_envelope(text) == Envelope(response=response, evidence=evidence)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '["Hi."]',
        '{"response": " ", "evidence": "none"}',
        '{"response": {"text": "Hi."}}',
        '{"answer": "Hi."}',
        '{"response": "Returns are free unless',
        '{"response": "Returns are free unless marked "',
        '{"response": "Returns are free unless marked "final"',
        '{"response": "Yes.", "response": "No.", "evidence": "none"}',
        '{"response": "Yes."} {"response": "No."}',
        "{'response': 'Yes.', 'response': 'No.'}",
        '{"response": "Hi.", "notes": "private", "evidence": "none"',
        '<think>{"response": "A draft.", "evidence": "none"}',
        "response: Hi.\nevidence: none",
    ],
)
def test_what_could_change_the_meaning_is_not_repaired(text):
    with pytest.raises(sopguard.EnvelopeError):
        sopguard.read_envelope(text)


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1).filter(str.strip), st.data())
def test_an_envelope_cut_anywhere_gives_the_whole_response_or_nothing(response, data):
    whole = envelope(response)
    assert sopguard.read_envelope(whole).response == response
    try:
        read = sopguard.read_envelope(whole[: data.draw(st.integers(1, len(whole)))])
    except sopguard.EnvelopeError:
        return
    assert read.response == response


async def test_a_local_repair_calls_no_model():
    assert (await sopguard.repair_envelope('{"response": "Hi.",}', SOURCES, ScriptedModel())).response == "Hi."


async def test_the_retry_sees_only_the_broken_text():
    fixed = f"I cannot confirm what this charge is. {KEPT}"
    with ScriptedModel(envelope(fixed)) as model:
        assert (await sopguard.repair_envelope(f"<think>secret</think>{FIRST}", SOURCES, model)).response == fixed
    assert [message["content"] for message in model.requests[0].messages] == [sopguard.ENVELOPE_REPAIR_PROMPT, FIRST]


@pytest.mark.parametrize(
    "addition", ["This charge is the consultation fee.", "All products include a consultation fee."]
)
async def test_a_retry_may_add_no_claim_even_a_true_one(addition):
    with pytest.raises(sopguard.EnvelopeError) as raised:
        await sopguard.repair_envelope(FIRST, SOURCES, ScriptedModel(envelope(f"{KEPT} {addition}")))
    assert [claim.rstrip(".") for claim in raised.value.added] == [addition.rstrip(".")]


@pytest.mark.parametrize(
    "first",
    [
        '<think>All products include a consultation fee.</think>{"response": "Let me see',
        '{"evidence": "All products include a consultation fee.", "response": "Let me see',
    ],
)
def test_what_was_outside_the_response_cannot_move_into_it(first):
    with pytest.raises(sopguard.EnvelopeError, match="added 1"):
        sopguard.verify_envelope_retry(first, envelope("All products include a consultation fee."), SOURCES)


def test_a_retry_must_keep_the_supported_claims():
    with pytest.raises(sopguard.EnvelopeError) as raised:
        sopguard.verify_envelope_retry(FIRST, envelope("I cannot confirm what this charge is."), SOURCES)
    assert [claim.rstrip(".") for claim in raised.value.lost] == [KEPT.rstrip(".")]


def test_a_retry_may_drop_an_unsupported_claim():
    first = f'{{"response": "{KEPT} The consultation fee is $40. Is there anything'
    assert sopguard.verify_envelope_retry(first, envelope(KEPT), SOURCES).response == KEPT


@pytest.mark.parametrize("retry", ['{"response": "Still', ScriptedModel.cut(KEPT)])
async def test_there_is_only_one_retry(retry):
    with ScriptedModel(retry) as model, pytest.raises(sopguard.EnvelopeError):
        await sopguard.repair_envelope(FIRST, SOURCES, model)
