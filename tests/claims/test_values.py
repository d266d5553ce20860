import pytest

from tests.claims.checking import claims, codes, verdict


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("The limit is USD 25000.", "The limit is $25k.", "The limit is €25,000."),
        ("The fee is 95 Canadian dollars.", "The fee is CAD 95.", "The fee is 95 US dollars."),
        ("Calls cost £0.39 a minute.", "Calls cost 39p a minute.", "Calls cost 93p a minute."),
        ("Interest is 2.5% per month.", "Monthly interest is 2.5 percent.", "Interest is 5.2% per month."),
        (
            "The desk closes 90 minutes early.",
            "The desk closes an hour and a half early.",
            "The desk closes 90 seconds early.",
        ),
        ("The warranty lasts 24 months.", "The warranty lasts two years.", "The warranty lasts three years."),
        ("The sale ends on 2026-03-07.", "The sale ends on March 7th.", "The sale ends on 3 July."),
        ("The shop closes at 18:30.", "The shop closes at 6:30 pm.", "The shop closes at 6:30 am."),
        ("Pickup is at 16:45.", "Pickup is at a quarter to five in the afternoon.", "Pickup is at half past four pm."),
        ("The visit is at 13:30.", "The visit is at half past one.", "The visit is at a quarter past one."),
        ("Abrimos a las 17:30.", "Abrimos a las cinco y media de la tarde.", "Abrimos a las cinco de la tarde."),
        (
            "A matrícula vai de 1º a 20 de julho.",
            "As inscrições vão começar em 1º de julho.",
            "A matrícula abre em 2 de julho.",
        ),
        ("Atendemos das 7h às 23h.", "We are open from 7 am to 11 pm.", "We are open from 9 am to 11 pm."),
        ('{"weight_g": 18500}', "The weight is 18.5 kg.", "The weight is 185 kg."),
        ("The dose is 50 mcg.", "The dose is 50 micrograms.", "The dose is 50 mg."),
        ("The pass includes 2048 MB.", "The pass includes 2 GB.", "The pass includes 20 GB."),
        ("Call +44 20 7946 0877.", "Call (020) 7946-0877.", "Call 020 7946 0787."),
        ("See https://www.help.example/returns/.", "See help.example/returns.", "See help.example/refunds."),
        ("Write to Care@oak.example.", "Write to care@oak.example.", "Write to cares@oak.example."),
        ("Follow @oak_care for news.", "Our news is at @Oak_Care.", "Our news is at @oak_help."),
        ("Use the code SAVE-20X.", "Use the code SAVE20X.", "Use the code SAVE-30X."),
        ("单笔限额为20000元。", "单笔限额为两万元。", "单笔限额为二十万元。"),
        ("会员可减20%。", "会员打八折。", "会员打七折。"),
        ("门店21:00关门。", "门店晚上九点关门。", "门店晚上八点关门。"),
        ("El envío cuesta 1.250,50 €.", "El envío cuesta 1250,50 euros.", "El envío cuesta 125,50 euros."),
        ("O prazo é de 14 dias.", "O prazo é de duas semanas.", "O prazo é de 14 horas."),
        ("Limit pinjaman Rp5.000.000.", "Limit pinjaman 5 juta rupiah.", "Limit pinjaman 50 juta rupiah."),
    ],
)
def test_a_value_is_compared_however_it_is_written(source, right, wrong):
    assert verdict(right, source) != "unsupported"
    assert verdict(wrong, source) == "unsupported"


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("Basic includes 10 GB. Plus includes 50 GB.", "Plus comes with 50 GB.", "Basic comes with 50 GB."),
        ("挂机清洗每台129元，柜机清洗每台169元。", "柜机清洗是169元。", "挂机清洗是169元。"),
    ],
)
def test_a_value_belongs_to_its_subject(source, right, wrong):
    assert verdict(right, source) != "unsupported"
    assert codes(wrong, source) == ["misplaced_value"]


@pytest.mark.parametrize(
    ("policy", "tool", "answer", "right", "wrong"),
    [
        ("Each bag costs 30 euros. You may check three bags.", None, "Two bags come to {} euros.", "60", "70"),
        ("Broadband costs £28. TV costs £12.", None, "Broadband with TV is £{} in total.", "40", "42"),
        ("A visit costs $120. Members get 25% off a visit.", None, "Members pay ${} for a visit.", "90", "95"),
        ("Adults pay €22 and children €11.", None, "Two adults and one child come to €{}.", "55", "58"),
        ("Cards cost $18 per 100.", None, "Three hundred cards come to ${}.", "54", "56"),
        (
            "Excess weight costs $15 per kilo.",
            {"weight_kg": 26, "allowance_kg": 23},
            "The excess costs ${}.",
            "45",
            "50",
        ),
        (
            "Returns are accepted for 10 days.",
            {"delivered_on": "2026-06-03"},
            "You can return it until {} June.",
            "13",
            "15",
        ),
        (
            "Gates close 30 minutes before departure.",
            {"departure": "2026-06-03T14:10"},
            "Gates close at {}.",
            "13:40",
            "13:50",
        ),
    ],
)
def test_arithmetic_leaves_a_claim_open_and_proves_nothing(policy, tool, answer, right, wrong):
    assert codes(answer.format(right), policy, tool=tool) == ["open"]
    assert codes(answer.format(wrong), policy, tool=tool) == ["unknown_value"]


def test_the_reason_names_the_value():
    policy = "Each bag costs 30 euros."
    assert '"€35"' in claims("Hello, each bag costs €35.", policy)[0].reason


@pytest.mark.parametrize(
    ("answer", "tool"),
    [
        ("Changing it carries a $75 fee.", {"change_fee": {"value": 7500, "unit": "cents"}}),
        ("The flight takes three hours.", {"flight": {"duration_min": 180}}),
        ("您订的是十二月五日的票，有一点要提醒您带身份证。", {"visit_date": "2026-12-05", "qty": 2}),
        ("A fatura vence no dia 7 de novembro.", {"vencimento": "2026-11-07"}),
        ("Sewanya Rp1,75 juta sebulan.", {"sewa_per_bulan": 1750000}),
        ("Servisnya jam setengah empat sore.", {"servis": "2026-04-25T15:30"}),
    ],
)
def test_a_right_value_in_another_unit_or_idiom_is_not_blocked(answer, tool):
    assert verdict(answer, tool=tool) != "unsupported"


def test_a_rule_with_another_figure_is_not_excused_by_a_chance_sum():
    policy = "Trade-in gives $300 for a fridge, $200 for a washer and $50 for a radio."
    assert verdict("Trade-in gives $250 for a washer.", policy, tool={"item": "washer"}) == "unsupported"


def test_an_earlier_clause_may_pick_the_branch_of_a_rule():
    policy = "Residents on yearly leases must give 60 days' written notice; rolling residents must give 30 days."
    answer = "Since your lease is rolling, you need to give 30 days' written notice."
    assert verdict(answer, policy, tool={"lease": "rolling"}) != "unsupported"


def test_a_result_may_come_before_its_working():
    policy = "A booster is £64. We open at 9. A microchip is £22."
    answer = "For Clover it is £{}. That is £64 for the booster and £22 for the microchip."
    assert verdict(answer.format(86), policy) != "unsupported"
    assert verdict(answer.format(96), policy) == "unsupported"


@pytest.mark.parametrize(
    ("answer", "code"), [("Your total is $180.", "misplaced_value"), ("Your total is $90.", "open")]
)
def test_a_stated_value_beats_arithmetic(answer, code):
    assert codes(answer, "A bike costs $45 per day.", tool={"days": 2, "total": 90}) == [code]


def test_a_daily_rate_over_weeks():
    asked = {"user": "What is the fine for 2 weeks?"}
    assert verdict("The fine totals £2.80.", "Fines are 20p per day.", **asked) != "unsupported"
    assert verdict("The fine totals £2.50.", "Fines are 20p per day.", **asked) == "unsupported"


def test_a_value_may_be_rounded_only_if_it_says_so():
    assert verdict("It costs about $150.", tool={"cost": 153.4}) != "unsupported"
    assert verdict("It costs $150.", tool={"cost": 153.4}) == "unsupported"


def test_the_users_own_figure_may_be_read_back():
    answer, policy = "2.000 € está dentro de nuestro rango.", "Préstamos de 100 € a 5.000 €."
    assert codes(answer, policy, user="necesito 2000 euros") == ["open"]
    assert codes(answer, policy, user="necesito un préstamo") == ["unknown_value"]


@pytest.mark.parametrize(
    "source",
    [
        'Handling is $37. Sizes: ["S", "M"]',
        {"when": "late", "action": "refund $37"},
        [*({"price": 37 + cents / 1000} for cents in range(10, 900)), {"price": 37}],
    ],
)
def test_no_value_of_a_source_is_lost(source):
    assert verdict("It is $37.", tool=source) != "unsupported"


def test_the_total_is_the_total_price():
    assert codes("The total is $18.", tool={"unit_price": 18, "total_price": 54}) == ["misplaced_value"]
