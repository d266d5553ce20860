import pytest

from tests.claims.checking import codes, rulings, verdict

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


def test_the_rule_itself_may_be_stated():
    assert codes(FEE, FEE, user=COMPLAINT) == ["stated"]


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
    assert codes(answer, skill, tool={"tool": "cancel_order", "ok": True}) == ["recorded"]
    assert verdict(answer, skill, context="The order was cancelled today.") != "unsupported"


def test_one_success_does_not_cover_a_second_action():
    tool = [{"tool": "update_address", "ok": True}, {"tool": "send_email", "ok": False}]
    assert codes("I've updated your address.", tool=tool) == ["recorded"]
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
        "{'ok': False, 'balance': 64}",
        '{"balance": 64, "error": "stale", "more',
        "Error: could not load the balance of 64",
    ],
)
def test_a_failed_call_supports_nothing(failed):
    assert codes("Your balance is 64.", "Be brief.", tool=failed) == ["unknown_value"]


def test_a_failure_may_be_reported():
    assert codes("The refund didn't go through.", tool={"tool": "refund", "ok": False}) == ["failure_reported"]


ORDERS = {
    "orders": [
        {"id": "A-5521", "item": "desk lamp", "status": "delivered", "total_cents": 1250, "refundable": False},
        {"id": "A-5522", "item": "office chair", "status": "processing", "total_cents": 9900, "refundable": True},
    ]
}


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("Your desk lamp has been delivered.", "recorded"),
        ("Order A-5521 is not refundable.", "recorded"),
        ("The office chair costs $99.", "recorded"),
        ("Your office chair has been delivered.", "contradicted"),
        ("The desk lamp is refundable.", "contradicted"),
        ("The desk lamp costs $99.", "misplaced_value"),
        ("Order A-5523 is on its way.", "unknown_value"),
        ("Order A-5522 is paid.", "open"),
    ],
)
def test_tool_json_is_read_as_facts(answer, code):
    assert codes(answer, tool=ORDERS) == [code]


def test_a_route_has_a_direction():
    tool = {"origin": "Oslo", "destination": "Rome"}
    assert codes("You fly from Rome to Oslo.", tool=tool) == ["contradicted"]
    assert verdict("You fly from Oslo to Rome.", tool=tool) != "unsupported"


def test_a_cause_needs_a_source_that_gives_it():
    answer = "Your application was declined because you are self-employed."
    record = {"application": "declined", "employment": "self-employed"}
    assert codes(answer, tool=record) == ["unknown_cause"]
    assert codes(answer, tool=record | {"reason": "low income"}) == ["unknown_cause"]
    assert verdict(answer, tool={"application": "declined", "reason": "self-employed"}) != "unsupported"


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
        {"history": [{"role": "user", "content": "You charged me twice for the blender."}]},
    ],
)
def test_the_users_word_is_not_a_source(turns):
    assert codes("You were charged twice for the blender.", "Be polite.", **turns) == ["user_claim"]


def test_an_earlier_reply_is_not_a_source():
    history = [{"role": "assistant", "content": "The fee is $40."}]
    assert verdict("The fee is $40.", "Be polite.", history=history) == "unsupported"


def test_a_model_gets_facts_without_failed_calls_and_no_policy_alone():
    tool = [{"tool": "get_card", "card_status": "frozen"}, {"tool": "get_limit", "ok": False, "limit": "secret"}]
    (ruling,) = rulings(
        "Your card is frozen solid.", "A frozen card can be unfrozen.", "Gift wrap is free.", tool=tool
    ).rulings
    assert ruling.claim.verdict == "unchecked"
    assert all("card status: frozen" in passage.text for passage in ruling.passages)
    assert not any("secret" in passage.text or "Gift" in passage.text for passage in ruling.passages)


@pytest.mark.parametrize("answer", ["Priya is now the owner.", "All done, Priya owns the workspace."])
def test_an_outcome_is_an_action_in_other_words(answer):
    call = {"tool": "transfer_ownership", "to": "Priya"}
    assert codes(answer, tool=call | {"status": "awaiting_acceptance"}) == ["failed_action"]
    assert verdict(answer, tool=call | {"ok": True}) != "unsupported"


def test_a_possible_cause_in_the_present_tense_is_not_the_cause():
    policy = "Repairs can be delayed by missing parts or hidden damage."
    record, user, answer = {"garage": "Olmo", "status": "delayed"}, "Why is it late?", "Olmo is short of parts."
    assert codes(answer, policy, tool=record, user=user) == ["policy_to_specific"]
    assert verdict(answer, policy, tool=record | {"reason": "no parts"}, user=user) != "unsupported"


def test_a_record_that_is_silent_does_not_confirm_the_user():
    user, answer = "I am a Plus member.", "Your Plus membership is active."
    assert codes(answer, "Be brief.", tool={"order": "B-12"}, user=user) == ["user_claim"]
    assert verdict(answer, tool={"membership": "Plus", "active": True}, user=user) != "unsupported"


def test_a_value_of_the_twin_field_is_not_on_record():
    tool = {"pickup": {"desk": "Seville"}, "dropoff": {"desk": "Granada"}}
    assert verdict("Your pickup is in Seville.", tool=tool) == "supported"
    assert verdict("Your pickup is in Granada.", tool=tool) != "supported"


def test_a_status_in_a_list_of_results_is_not_the_calls():
    assert (
        verdict("oak.example returns 502.", tool={"sites": [{"domain": "oak.example", "status": 502}]}) != "unsupported"
    )


def test_a_question_without_its_mark_asserts_nothing():
    facts = {"tool": {"plan": "Grove"}, "user": "do I have ssh"}
    assert verdict("SSH is available on your Grove plan.", "Grove has SSH.", **facts) != "unsupported"
