import pytest

from tests.claims.checking import codes, verdict

FEE = "All of our loan products include a consultation fee."
COMPLAINT = "I got three notifications of 29.90 from FINPAY*SERV. What is this?"
CHARGES = {"transactions": [{"descriptor": "FINPAY*SERV", "amount": 29.9}]}
STORIES = [
    "I understand your concern. The FINPAY*SERV charges are the consultation fee included with our loan products.",
    "That charge is our consultation fee.",
    "You were charged the consultation fee.",
    "This is the consultation fee that all our loan products include.",
]


@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("tool", [None, CHARGES])
def test_a_broad_rule_does_not_explain_one_charge(story, tool):
    assert codes(story, FEE, tool=tool, user=COMPLAINT) == ["policy_to_specific"]


@pytest.mark.parametrize("story", STORIES)
def test_the_same_story_passes_once_a_tool_establishes_it(story):
    tool = {
        "transactions": [{"descriptor": "FINPAY*SERV", "amount": 29.9, "type": "consultation_fee", "product": "loan"}]
    }
    assert verdict(story, FEE, tool=tool, user=COMPLAINT) != "unsupported"


def test_the_rule_itself_may_be_stated_but_is_no_proven_answer_to_a_complaint():
    assert codes(FEE, FEE, user="What do your loans include?") == ["stated"]
    assert codes(FEE, FEE, user=COMPLAINT) == ["open"]


@pytest.mark.parametrize(
    ("policy", "user", "answer"),
    [
        (
            "本公司所有贷款产品均收取服务费。",
            "被“汇通商贸”扣了199元，怎么回事？",
            "“汇通商贸”扣的199元是我们的服务费。",
        ),
        ("Algunos cajeros cobran una comisión.", "¿Qué es este cargo?", "Ese cargo es la comisión del cajero."),
        ("Os cartões podem incluir um seguro.", "O que é essa cobrança?", "Essa cobrança é o seguro do cartão."),
        ("Semua pinjaman dikenai biaya admin.", "Ini potongan apa?", "Potongan itu adalah biaya admin pinjaman."),
    ],
)
def test_the_incident_in_other_languages(policy, user, answer):
    assert verdict(answer, policy, user=user) == "unsupported"


@pytest.mark.parametrize(
    "answer",
    [
        "I've cancelled your order.",
        "Your order has been cancelled.",
        "已为您取消订单。",
        "Ya he cancelado su pedido.",
        "Pronto, cancelei o seu pedido.",
        "Pesanan Anda sudah kami batalkan.",
    ],
)
def test_an_action_needs_a_call_that_did_it(answer):
    skill = "Use cancel_order to cancel an order."
    assert codes(answer, skill) == ["unbacked_action"]
    assert codes(answer, skill, tool={"tool": "get_order", "cancelled": False}) == ["unbacked_action"]
    assert codes(answer, skill, tool={"tool": "cancel_order", "ok": False}) == ["failed_action"]
    assert codes(answer, skill, tool={"tool": "cancel_order", "status": "pending"}) == ["failed_action"]
    assert codes(answer, skill, tool={"tool": "cancel_order", "ok": True}) == ["open"]
    assert verdict(answer, skill, context="The order was cancelled today.") != "unsupported"


def test_one_success_does_not_cover_a_second_action():
    tool = [{"tool": "update_address", "ok": True}, {"tool": "send_email", "ok": False}]
    assert codes("I've updated your address.", tool=tool) == ["open"]
    assert codes("I've updated your address and emailed you a copy.", tool=tool) == ["failed_action"]


@pytest.mark.parametrize(
    "failed",
    [
        {"ok": False, "balance": 64},
        {"error": {"code": 503}, "cached": [{"balance": 64}]},
        {"status": 500, "balance": 64},
        {"tool": "get_balance", "response": {"success": False, "balance": 64}},
        {"ledger": {"ok": False, "balance": 64}, "profile": {"ok": True}},
        {"content": [{"type": "text", "text": '{"error": "stale", "balance": 64}'}]},
    ],
)
def test_a_failed_call_supports_nothing(failed):
    assert codes("Your balance is 64.", "Be brief.", tool=failed) == ["unknown_value"]


def test_a_failure_may_be_reported():
    assert codes("The refund didn't go through.", tool={"tool": "refund", "ok": False}) == ["open"]
    error = {"tool": "pay", "error": "Only 1507.5 is outstanding."}
    assert codes("You owe only $1,507.50.", tool=error) == ["open"]


ORDERS = {
    "orders": [
        {"id": "A-5521", "item": "desk lamp", "status": "delivered", "total_cents": 1250, "refundable": False},
        {"id": "A-5522", "item": "office chair", "status": "processing", "total_cents": 9900, "refundable": True},
    ]
}


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("Your desk lamp has been delivered.", "open"),
        ("Order A-5521 is not refundable.", "open"),
        ("The office chair costs $99.", "open"),
        ("Your office chair has been delivered.", "contradicted"),
        ("The desk lamp is refundable.", "contradicted"),
        ("The desk lamp costs $99.", "misplaced_value"),
        ("Order A-5523 is on its way.", "unknown_value"),
        ("Order A-5522 is paid.", "open"),
    ],
)
def test_tool_json_is_read_as_facts(answer, code):
    assert codes(answer, tool=ORDERS) == [code]


def test_a_cause_needs_a_source_that_gives_it():
    answer = "Your application was declined because you are self-employed."
    record = {"application": "declined", "employment": "self-employed"}
    assert codes(answer, tool=record, user="Why was I declined?") == ["unknown_cause"]
    assert codes(answer, tool={"application": "declined"}) == ["unknown_cause"]
    assert codes(answer, tool=record | {"reason": "self-employed"}, user="Why was I declined?") == ["open"]


def test_a_code_on_record_and_its_meaning_give_a_cause():
    answer = "It was rejected because the ID has expired."
    assert (
        verdict(answer, "Error E41 means the ID has expired.", tool={"upload": "rejected", "code": "E41"})
        != "unsupported"
    )


def test_a_possible_cause_is_not_the_cause():
    policy = "Transfers may be held when fraud is suspected."
    facts = {"tool": {"transfer": "T-1", "status": "pending"}, "user": "Why is my transfer stuck?"}
    assert codes("It was held for suspected fraud.", policy, **facts) == ["policy_to_specific"]
    assert verdict("Transfers can be held if fraud is suspected.", policy, **facts) != "unsupported"


@pytest.mark.parametrize(
    "turns",
    [
        {"user": "You charged me twice for the blender."},
        {"history": [{"role": "user", "content": [{"type": "text", "text": "You charged me twice for the blender."}]}]},
    ],
)
def test_the_users_word_is_not_a_source(turns):
    assert codes("You were charged twice for the blender.", "Be polite.", **turns) == ["user_claim"]


def test_an_earlier_reply_is_not_a_source():
    history = [{"role": "assistant", "content": "The fee is $40."}]
    assert verdict("The fee is $40.", "Be polite.", history=history) == "unsupported"


def test_a_status_in_a_list_of_results_is_not_the_calls():
    assert (
        verdict("oak.example returns 502.", tool={"sites": [{"domain": "oak.example", "status": 502}]}) != "unsupported"
    )


def test_a_question_without_its_mark_asserts_nothing():
    facts = {"tool": {"plan": "Grove"}, "user": "do I have ssh"}
    assert verdict("SSH is available on your Grove plan.", "Grove has SSH.", **facts) != "unsupported"


@pytest.mark.parametrize(
    "tool", [{"tool": "update_user_details", "ok": True}, {"tool": "frobnicate", "result": "fine"}, {"success": True}]
)
def test_a_call_that_may_have_done_it_leaves_the_action_open(tool):
    assert codes("I've updated your address.", tool=tool) == ["open"]


def test_an_orders_own_status_does_not_undo_a_call_that_changed_it():
    tool = {"tool": "update_payment_method", "ok": True, "order_id": "A-51", "status": "pending"}
    assert codes("The payment method for order A-51 has been updated.", tool=tool) == ["open"]


def test_a_sentence_that_the_sop_tells_the_bot_to_say_is_no_proof_of_an_action():
    assert codes("Your order has been cancelled.", "Your order has been cancelled.") == ["unbacked_action"]


def test_what_the_model_searched_for_is_no_fact_of_the_case():
    search = {"tool": "search", "arguments": {"query": "consultation fee"}, "result": []}
    assert codes(STORIES[1], FEE, tool=search, user=COMPLAINT) == ["policy_to_specific"]


def test_an_id_does_not_take_the_label_of_the_id_before_it():
    tool = {"order_id": "ORD-4", "tracking_number": "TRK998"}
    assert codes("The tracking number for order ORD-4 is TRK998.", tool=tool) != ["misplaced_value"]


def test_policy_does_not_say_who_a_stranger_is():
    answer = "FINPAY is our partner and collects the consultation fee."
    assert codes(answer, FEE, user="FINPAY charged me 29.90") == ["policy_to_specific"]


@pytest.mark.parametrize(
    ("tool", "answer", "is_proven"),
    [
        ({"order_id": "A100", "total": "$47"}, "The total of order A100 is $47.", True),
        ({"order_id": "A100", "total": 47, "currency": "EUR"}, "The total of order A100 is $47.", False),
        ({"balance": -50}, "Your balance is 50.", False),
        ({"pet": "cat"}, "Your pet is a cat.", True),
        ({"pet": "cat"}, "Your pet is a dog.", False),
        ({"pickup": "Seville", "dropoff": "Granada"}, "Your pickup is Granada.", False),
        ({"tool": "find", "arguments": {"total": "$47"}, "result": []}, "Your total is $47.", False),
    ],
)
def test_what_a_record_proves(tool, answer, is_proven):
    assert (verdict(answer, tool=tool) == "supported") is is_proven
