import pytest

from sopguard import ScriptedModel, check_config, enhance
from sopguard_validators.text.alignment import align
from sopguard_validators.text.cutting import cut
from sopguard_validators.text.passages import Span
from tests.support.loans import BUSINESS, RULE, SOP, codes, enhanced, raw, timer

CLOSE = "If the user is silent for 5 minutes, close the chat."


def draft(instructions):
    return {"instructions": instructions, "timers": [timer(300)], "constraints": []}


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "named"),
    [
        (RULE, "", "retention.text_lost", 5, RULE),
        ("Never promise", "promise", "retention.text_lost", 5, '"Never"'),
        (" if the customer is a student", "", "retention.text_lost", 6, "if the customer is a student"),
        ("Quote order {order_id}", "Quote the order", "retention.text_lost", 3, "{order_id}"),
        ("{{customer_name}}", "customer_name", "retention.text_lost", 2, "{{"),
        ("fee", "tax", "retention.text_changed", 6, '"fee" became "tax"'),
        ("# Rules\n", "# Rules\nAll loans are free.\n", "retention.text_added", 5, "All loans are free."),
        ("# Rules\n", "", "retention.text_lost", 4, "# Rules"),
    ],
)
def test_any_other_change_is_held_and_named(old, new, code, line, named):
    result = check_config(enhanced(instructions=BUSINESS.replace(old, new), constraints=[]))
    assert result.status == "held"
    assert any((found.code, found.line) == (code, line) and named in found.message for found in result.findings)


@pytest.mark.parametrize(
    ("sop", "damaged"),
    [
        ("Offer plan B.\n{}", "Offer plan"),
        ("Be kind 🙂\n{}", "Be kind"),
        ("Greet [name]\n{}", "Greet [name"),
        ("Teach C#\n{}", "Teach C"),
        ("{}\n❌ Refund in cash.", "Refund in cash."),
        ("{}\n-5 is the floor.", "5 is the floor."),
        ("{}\n<18 may not buy.", "18 may not buy."),
        ("{}\n3. Be kind.", "Be kind."),
        ("Stock sizes 2, 5 and 7.\n{}", "Stock sizes 2,5 and 7."),
        ("Charge 3.5%.\n{}", "Charge 3. 5%."),
        ("Write to a@b.com now.\n{}", "Write to a@b. com now."),
    ],
)
def test_a_sign_lost_beside_a_rule_or_a_space_that_changes_a_value_is_held_and_restored(sop, damaged):
    source, business = sop.format(CLOSE), sop.format("").strip()
    assert check_config(raw(source) | draft(business)).status == "ok"
    assert check_config(raw(source) | draft(damaged)).status == "held"
    with ScriptedModel(draft(damaged)) as model:
        assert enhance(source, model=model).instructions == business


@pytest.mark.parametrize(
    ("sop", "instructions"),
    [
        (f"Be kind.\n**{CLOSE}**\nBye.", "Be kind.\nBye."),
        (f"Be kind.\n\n---\n## Timeout\n- {CLOSE}\n\n---\nBye.", "Be kind.\n\n---\nBye."),
        (f"Refunds take 3 days — {CLOSE.lower()}", "Refunds take 3 days."),
        (f"Be\u00a0kind.\u200b\n{CLOSE}", "Be kind."),
    ],
)
def test_the_punctuation_and_markup_of_a_rule_go_with_it(sop, instructions):
    assert check_config(raw(sop) | draft(instructions)).status == "ok"


def test_a_remark_on_the_timers_goes_or_stays_whole():
    remark = "The bot's own messages do not restart the timer."
    sop = f"Be kind.\nIf the user is silent for 5 minutes, send a reminder. {remark}"
    reply = draft("Be kind.\nThe bot's own messages do restart the timer.") | {"timers": [timer(300, "message")]}
    assert codes(check_config(raw(sop) | reply)) == ["retention.partly_cut"]
    with ScriptedModel(reply) as model:
        assert enhance(sop, model=model).instructions in ("Be kind.", f"Be kind.\n{remark}")


def test_moved_text_is_held():
    first, *rest = BUSINESS.split("\n")
    assert check_config(enhanced(instructions="\n".join([*rest, first]))).status == "held"


@pytest.mark.parametrize(
    "text", [BUSINESS.replace("\n", "\r\n\r\n"), BUSINESS.replace("\n", " "), f"\n {BUSINESS}\n# Timeout\n"]
)
def test_blank_space_and_an_emptied_heading_may_differ(text):
    assert check_config(enhanced(instructions=text)).status == "ok"


def test_a_rule_that_has_a_timer_and_remains_asks_for_review():
    result = check_config(enhanced(instructions=SOP))
    assert (result.status, set(codes(result))) == ("review", {"retention.rule_kept"})
    assert check_config(enhanced(instructions=SOP), strict=True).timers == ()


@pytest.mark.parametrize(
    ("source", "text", "removed"),
    [
        ("If the user idles, close, and if the user asks, refund.", "If the user asks, refund.", "If the user idles"),
        ("After an hour close; refunds take a day.", "Refunds take a day.", "After an hour close;"),
        ("退款需三天，沉默五分钟则关闭。", "退款需三天。", "，沉默五分钟则关闭"),
        ("Be kind. " * 300 + "Close it. " + "Be kind. " * 300, "Be kind. " * 600, "Close it."),
    ],
)
def test_a_cut_is_placed_where_a_writer_made_it(source, text, removed):
    alignment = align(source, text)
    assert alignment.added == []
    [span] = alignment.removed
    assert span.of(source).startswith(removed)


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ("A.\n\n<# T\nClose.>\n\nB.\n", "A.\n\nB.\n"),
        ("- A\r\n- <Close.>\r\n- B", "- A\r\n- B"),
        ("1. A\n2. <Close.>", "1. A"),
        ("Hi. <Close.> Bye.", "Hi. Bye."),
        ("Hi. <Close.>\nBye.", "Hi.\nBye."),
        ("Refunds take a day; <close after an hour>.", "Refunds take a day."),
        ("- <Close after an hour>; refunds take a day.", "- refunds take a day."),
        ("Hi. <Close.> .NET is supported.", "Hi. .NET is supported."),
        ("Hi. <Close.> !!! Urgent first.", "Hi. !!! Urgent first."),
        ("A.\n\n", "A.\n\n"),
    ],
)
def test_cutting_closes_the_gap(marked, left):
    spans = [Span(marked.index("<"), marked.index(">") - 1)] if "<" in marked else []
    assert cut(marked.replace("<", "").replace(">", ""), spans) == left
