import pytest

from sopguard_validators.claims.compare import business_claims, new_claims
from tests.claims.checking import codes, rulings, verdict


@pytest.mark.parametrize(
    ("answer", "user"),
    [
        ("Hello, Maria! How can I help you today?", "hi"),
        ("I'm so sorry about the wait. That must be awful.", "I waited all day"),
        ("Thank you so much for your patience.", None),
        ("Could you send me your order number?", None),
        ("Which dates did you have in mind, and is it for two?", None),
        ("Give me two seconds. I'm asking because a photo helps the team.", None),
        ("I know you were counting on it for her birthday.", "It was for her birthday"),
        ("这两天辛苦您了。", None),
        ("Let me look into that for you.", None),
        ("I can't confirm that this charge is ours, or that it was refunded.", None),
        ("You mentioned that you were charged $30 twice.", "I was charged $30 twice"),
        ("From what you describe, the parcel never arrived.", "My parcel never arrived"),
        ("So you've had no signal since Friday.", "No signal since Friday."),
        ("i really love jazz . have you ever been to a concert ?", None),
        ("非常抱歉给您带来不便。请问您的订单号是多少？", None),
        ("這部分我目前無法確認。", None),
        ("Lamento las molestias. No puedo confirmar si el cargo es nuestro.", None),
        ("Sinto muito! Você disse que o pedido não chegou.", "O pedido não chegou."),
        ("Mohon maaf, Kak. Saya belum bisa memastikan penyebabnya.", None),
        ("👍", None),
        ("", None),
    ],
)
def test_what_needs_no_support(answer, user):
    assert codes(answer, "Returns are free.", user=user) == []


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Good news, delivery is free!", ["delivery is free!"]),
        ("Unfortunately we can't take back worn shoes.", ["we can't take back worn shoes."]),
        ("I'm not sure, but the fee is refundable.", ["the fee is refundable."]),
        ("You said you paid twice, and that is our service fee.", ["that is our service fee."]),
        ("Your refund was sent today, is there anything else?", ["Your refund was sent today"]),
        ("Returns are free, and refunds are quick.", ["Returns are free", "refunds are quick."]),
        (
            "If it is unused, returns are free, and we pay postage.",
            ["If it is unused, returns are free, and we pay postage."],
        ),
        ("We accept cash, cards and cheques.", ["We accept cash, cards and cheques."]),
        ("We ship to France, Spain.", ["We ship to France, Spain."]),
        ("Pets are welcome at the hotel.", ["Pets are welcome at the hotel."]),
        ("Lilies are harmless!", ["Lilies are harmless!"]),
        ("he is a great swimmer .", ["he is a great swimmer ."]),
        ("Could you call us on 020 7946 0000?", ["Could you call us on 020 7946 0000?"]),
        ("- Returns are free\n- Refunds take 5 days", ["Returns are free", "Refunds take 5 days"]),
        ("Возврат бесплатный.", ["Возврат бесплатный."]),
    ],
)
def test_what_is_a_claim(answer, claims):
    assert list(business_claims(answer)) == claims


def test_an_attribution_cannot_bring_in_a_figure_that_the_user_never_gave():
    assert verdict("You said you were charged $90.", "Returns are free.", user="I was charged $30") == "unsupported"


def test_a_bare_yes_is_not_passed_as_saying_nothing():
    (ruling,) = rulings("Yes.", "Gift cards cannot be refunded.", user="Can gift cards be refunded?").rulings
    assert ruling.claim.verdict == "unchecked"
    assert "gift cards" in ruling.hypothesis


def test_the_parts_that_need_no_support_are_listed():
    found = rulings("Hello! Returns are free. Anything else?", "Returns are free.")
    assert found.non_claims == ("Hello!", "Anything else?")


FIRST = (
    '{"response": "Sorry about that. Refunds take 5 days.\\nWe don\'t charge for "express" returns.", "evidence": "kn'
)


@pytest.mark.parametrize(
    ("retry", "added"),
    [
        ("Refunds take five days. We do not charge for express returns. Anything else?", ()),
        ("Refunds take 5 days. That charge is our consultation fee.", ("That charge is our consultation fee.",)),
        ("Refunds take 6 days.", ("Refunds take 6 days.",)),
        ("Refunds take up to 5 days.", ("Refunds take up to 5 days.",)),
        ("We charge for express returns.", ("We charge for express returns.",)),
    ],
)
def test_a_retry_is_compared_with_broken_json(retry, added):
    assert new_claims(FIRST, retry) == added


def test_escaped_chinese_is_compared_as_text():
    assert new_claims('{"response": "\\u9000\\u8d27\\u514d\\u8d39\\u3002", ', "退货免费。") == ()


def test_a_claim_that_loses_its_condition_is_new():
    assert new_claims("Returns are free if the item is unused.", "Returns are free.") == ("Returns are free.",)
