import pytest

from tests.claims.checking import codes, verdict


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (
            "Gift cards cannot be exchanged for cash.",
            "You can't exchange gift cards for cash.",
            "Gift cards can be exchanged for cash.",
        ),
        (
            "Power banks are prohibited in checked bags.",
            "Power banks aren't allowed in checked bags.",
            "Power banks are permitted in checked bags.",
        ),
        ("特价机票不得改签。", "特价机票不能改签。", "特价机票可以改签。"),
        (
            "La ropa interior no se puede devolver.",
            "No se admiten devoluciones de ropa interior.",
            "La ropa interior se puede devolver.",
        ),
        (
            "Procedimentos estéticos não têm cobertura.",
            "Não há cobertura para procedimentos estéticos.",
            "Procedimentos estéticos têm cobertura.",
        ),
        ("Tiket promo tidak dapat dibatalkan.", "Tiket promo tidak bisa dibatalkan.", "Tiket promo bisa dibatalkan."),
    ],
)
def test_polarity(source, right, wrong):
    assert verdict(right, source) != "unsupported"
    assert codes(wrong, source) == ["contradicted"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Returns are accepted within 30 days.", "Returns are not accepted after 30 days."),
        ("Gold tickets include the viewing deck.", "Silver tickets do not include the viewing deck."),
        ("Lunches cost £3 and are free for infants.", "Lunches are free for your infant."),
        ("Gradual leaks and wear and tear are excluded.", "Gradual leaks aren't included."),
        ("Gate access is suspended at night.", "Gate access is switched off at night."),
    ],
)
def test_a_negation_is_not_always_a_contradiction(source, answer):
    assert verdict(answer, source) == "unchecked"


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Cats travel free.", "Dogs travel free."),
        ("We pay the postage.", "You pay the postage."),
        ("Guests may wear a badge.", "Guests must wear a badge."),
        ("Pay before the visit.", "Pay after the visit."),
        ("Unlocking takes up to 72 hours.", "Unlocking takes 72 hours."),
        ("Refunds take 5 business days.", "Refunds take 5 days."),
        ("Unworn shoes can be returned.", "Shoes can be returned."),
        ("Premium plan:\n- Shipping is free.", "Shipping is free."),
        ("Never say: refunds are instant.", "Refunds are instant."),
        ("Basic has 10 GB and costs $5; Plus has 50 GB and costs $9.", "Basic has 10 GB and costs $9."),
        ("Возврат не бесплатный.", "Возврат бесплатный."),
    ],
)
def test_a_near_copy_that_means_something_else_is_never_supported(source, answer):
    assert verdict(answer, source) != "supported"


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Some stores accept returns.", "All stores accept returns."),
        ("Selected rooms have a balcony.", "Every room has a balcony."),
    ],
)
def test_some_is_not_all(source, answer):
    assert codes(answer, source) == ["widened_scope"]
    assert codes(source, source) == ["stated"]


def test_a_dropped_condition_is_left_to_a_model():
    assert codes("Delivery is free.", "Delivery is free on orders over £50.") == ["open"]


@pytest.mark.parametrize("answer", ["Refunds take five days.", "Hello, refunds take 5 days!", "- Refunds take 5 days"])
def test_a_copy_may_differ_in_courtesy_layout_and_the_spelling_of_values(answer):
    assert codes(answer, "Refunds take 5 days.") == ["stated"]
