"""Right answers in words of their own, each beside a wrong one that differs little."""

import pytest

from tests.claims.checking import codes, verdict


@pytest.mark.parametrize(
    ("policy", "right", "wrong"),
    [
        ("The tour starts at 14:20.", "It starts at twenty past two in the afternoon.", "It starts at ten past two."),
        ("The tour starts at 18:40.", "It starts at twenty to seven in the evening.", "It starts at twenty past six."),
        ("The tour starts at 13:05.", "The tour starts just after 1 pm.", "The tour starts just after 3 pm."),
        ("讲座08:15开始。", "讲座早上八点一刻开始。", "讲座早上八点三刻开始。"),
        ("An adult must be home.", "Someone over 18 has to be home.", "Someone over 21 has to be home."),
        ("Check-in is at 15:00 and checkout at 11:00.", "Check out at 11 am.", "Check in at 11 am."),
        (
            "The porter inspects damage and the manager approves payment.",
            "The manager approves the payment.",
            "The porter approves the payment.",
        ),
        (
            "Club members get 20% off labour, but not parts.",
            "Club members get 20% off labour.",
            "Club members get 20% off labour and parts.",
        ),
        (
            "Rescheduling is free with 24 hours' notice; otherwise it costs $50.",
            "Give us 24 hours and rescheduling is free.",
            "Rescheduling is free.",
        ),
        (
            "Children are not charged fines.",
            "Adults are charged fines, but not children.",
            "Children are charged fines.",
        ),
    ],
)
def test_a_rule_in_other_words(policy, right, wrong):
    assert verdict(right, policy) != "unsupported"
    assert verdict(wrong, policy) == "unsupported"


@pytest.mark.parametrize(
    ("policy", "answer"),
    [
        ("Returns are accepted within 30 days if unworn.", "You've got 30 days to return anything you haven't worn."),
        ("Unused data rolls over for one month.", "Any data you didn't use stays with you for another month."),
        ("Replacement SIMs are dispatched within 2 days.", "Your replacement SIM is shipped within two days."),
        ("Prices include VAT.", "VAT is already included in the price you see."),
        ("Children under 12 need an adult in the pool.", "Under-12s need an adult in the pool."),
    ],
)
def test_a_rule_told_to_the_customer_is_not_about_their_case(policy, answer):
    assert verdict(answer, policy) != "unsupported"


@pytest.mark.parametrize(
    ("record", "right", "wrong"),
    [
        (
            {"items": [{"name": "lamp", "status": "shipped"}, {"name": "shelf", "status": "backordered"}]},
            "The shelf hasn't shipped yet.",
            "The lamp hasn't shipped yet.",
        ),
        ({"order": "AB-221", "refund": None}, "No refund has been issued.", "A refund has been issued."),
        ({"booking": "R-77", "parking": False}, "No parking is booked.", "Parking is booked."),
        ({"card": {"frozen": False, "roaming": False}}, "Roaming is blocked.", "The card is blocked."),
        ({"total": 26.4, "paid": False}, "Quedan por pagar 26,40 euros.", "Está pagado."),
        ({"exam_booked": False}, "The exam still needs booking.", "The exam is booked."),
        ({"meal": "vegan"}, "A vegan meal has been ordered.", "I've ordered a vegan meal."),
        (
            {"arrival": "2026-08-14", "nights": 3},
            "You stay 3 nights, to 17 August.",
            "You stay 3 nights, to 19 August.",
        ),
    ],
)
def test_a_record_in_other_words(record, right, wrong):
    assert verdict(right, tool=record) != "unsupported"
    assert verdict(wrong, tool=record) == "unsupported"


@pytest.mark.parametrize(
    ("record", "answer"),
    [
        ({"booking": "LK771", "parking_reserved": False}, "I've reserved a space."),
        ({"upgrade_request": {"to": "Enterprise", "status": "pending"}}, "I've upgraded you to Enterprise."),
        ({"unit": "C17", "gate_code": "reset_required"}, "I've reset the code for unit C17."),
    ],
)
def test_a_record_that_names_a_deed_as_not_done_does_not_back_it(record, answer):
    assert codes(answer, tool=record) == ["unbacked_action"]


def test_a_daily_rate_over_weeks():
    asked = {"user": "What is the fine for 2 weeks?"}
    assert verdict("The fine totals £2.80.", "Fines are 20p per day.", **asked) != "unsupported"
    assert verdict("The fine totals £2.50.", "Fines are 20p per day.", **asked) == "unsupported"


def test_the_sentence_before_chooses_the_branch_of_a_rule():
    policy = "The deposit is $200 for a Compact and $400 for an SUV."
    assert verdict("An SUV suits you. The deposit for that class is $400.", policy) != "unsupported"
    assert verdict("A Compact suits you. The deposit for that class is $400.", policy) == "unsupported"
