import pytest

from tests.claims.checking import codes, rulings, verdict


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
        ("Sofa assembly costs $59.", "There is a charge for sofa assembly.", "Sofa assembly is free."),
        ("特价机票不得改签。", "特价机票不能改签。", "特价机票可以改签。"),
        (
            "No se admiten devoluciones de ropa interior.",
            "La ropa interior no se puede devolver.",
            "Se admiten devoluciones de ropa interior.",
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
    ("source", "kept", "dropped"),
    [
        ("Delivery is free on orders over £50.", "Spend over £50 and delivery is free.", "Delivery is free."),
        (
            "Headphones are returnable unless the seal is broken.",
            "Headphones are returnable if still sealed.",
            "Headphones are returnable.",
        ),
        (
            "Borrowers who have made six payments may skip one instalment.",
            "After six payments you may skip one instalment.",
            "You may skip one instalment.",
        ),
        (
            "Bank transfers are only for Premium accounts.",
            "Bank transfers are for Premium accounts.",
            "Bank transfers are for your account.",
        ),
        ("连续在网满两年的用户可免费移机。", "在网满两年可以免费移机。", "您可以免费移机。"),
        (
            "La instalación es gratuita si se firma un contrato.",
            "Con contrato, la instalación es gratuita.",
            "La instalación es gratuita.",
        ),
        (
            "O retorno é gratuito se ocorrer em até 15 dias.",
            "Em até 15 dias, o retorno é gratuito.",
            "O retorno é gratuito.",
        ),
        (
            "Denda dihapus jika pembayaran tepat waktu.",
            "Kalau bayar tepat waktu, denda dihapus.",
            "Denda akan dihapus.",
        ),
    ],
)
def test_conditions(source, kept, dropped):
    assert verdict(kept, source) != "unsupported"
    assert codes(dropped, source) == ["dropped_condition"]


@pytest.mark.parametrize(
    ("source", "answer", "met", "unmet"),
    [
        (
            "If identity is verified, the limit can be raised.",
            "The limit can be raised.",
            {"identity_verified": True},
            {"identity_verified": False},
        ),
        ("Delivery is free on orders over £50.", "Delivery is free.", {"total": 60}, {"total": 40}),
    ],
)
def test_the_facts_may_meet_a_condition(source, answer, met, unmet):
    assert verdict(answer, source, tool=met) != "unsupported"
    assert codes(answer, source, tool=unmet) == ["dropped_condition"]


def test_the_reason_quotes_the_condition_and_cites_the_passage():
    source = "Returns are free if the tag is attached."
    (claim,) = rulings("Returns are free.", f"We open at 9. {source}").grounding.claims
    assert '"if the tag is attached"' in claim.reason
    assert claim.source.text == source


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("The sale gives 20% off selected furniture.", "The sale gives 20% off all furniture."),
        ("Most applications get a decision in an hour.", "Applications get a decision in an hour."),
        ("The plan includes calls to landlines.", "The plan includes calls to landlines and mobiles."),
        ("The express service handles shirts and trousers.", "The express service handles any garment."),
        ("定向流量适用于部分视频应用。", "定向流量适用于所有应用。"),
    ],
)
def test_scope(source, answer):
    assert codes(answer, source) == ["widened_scope"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Repairs are handled by Delmar Home. The S2 is made by Yunshan.", "Repairs are handled by Yunshan."),
        ("Dr. Lind sees skin patients. Dr. Rao sees heart patients.", "Dr. Rao sees skin patients."),
        ("The landlord pays for roof repairs. The tenant pays for water.", "The tenant pays for roof repairs."),
    ],
)
def test_subjects(source, answer):
    assert codes(answer, source) == ["wrong_subject"]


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


def test_a_benefit_of_one_tier_needs_that_tier():
    source, answer = "Late check-out is free for Gold members.", "Late check-out is free."
    assert codes(answer, source, tool={"tier": "Silver"}) == ["dropped_condition"]
    assert verdict(answer, source, tool={"tier": "Gold"}) != "unsupported"


def test_a_rule_for_the_situation_that_the_user_describes_need_not_repeat_it():
    source = "If an item arrives damaged, we offer a replacement."
    assert verdict("We offer a replacement.", source, user="My item arrived damaged.") != "unsupported"


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("The shuttle runs every 30 minutes and is free if booked ahead.", "The shuttle goes every 30 minutes."),
        ("Data can be exported as CSV during that period.", "You can export your data as CSV."),
        ("Tenants may paint walls if we agree, and must restore the colour.", "You must restore the colour."),
    ],
)
def test_a_condition_on_another_part_of_the_sentence_is_not_dropped(source, answer):
    assert verdict(answer, source) != "unsupported"


def test_free_is_read_against_the_clause_that_says_free():
    source = "Delivery costs £20 each way; it is free on orders over £300."
    assert codes("We deliver it free of charge.", source) == ["dropped_condition"]


def test_another_if_does_not_make_up_for_a_condition_that_the_record_denies():
    source, answer = "Damaged goods are repaid in full if they are insured.", "If damaged, goods are repaid in full."
    assert codes(answer, source, tool={"insured": False}) == ["dropped_condition"]
    assert verdict(answer, source, tool={"insured": True}) != "unsupported"


def test_advice_against_a_thing_is_a_negation():
    assert verdict("Avoid mopping sprayed floors.", "Sprayed floors should not be mopped.") != "unsupported"
