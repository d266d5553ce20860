import pytest

from sopguard import check_config
from sopguard_validators.text.alignment import align
from sopguard_validators.text.cutting import cut
from sopguard_validators.text.passages import Span
from tests.support.loans import BUSINESS, RULE, SOP, codes, enhanced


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
        ("A.\n\n", "A.\n\n"),
    ],
)
def test_cutting_closes_the_gap(marked, left):
    spans = [Span(marked.index("<"), marked.index(">") - 1)] if "<" in marked else []
    assert cut(marked.replace("<", "").replace(">", ""), spans) == left
