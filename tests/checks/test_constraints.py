import pytest

from sopguard import check_config, enhance
from tests.support.loans import BUSINESS, RULE, codes, enhanced, raw


def check(sop, constraint):
    return check_config(raw(sop) | {"instructions": sop, "timers": [], "constraints": [constraint]})


@pytest.mark.parametrize(
    ("sop", "constraint"),
    [
        ("Be kind. Never share\n  a PIN. Be brief.", "Never share a PIN."),
        ("- Never share a PIN.", "Never share a PIN"),
        ("Be brief; never share a PIN.", "never share a PIN."),
        ("Never share a PIN and always verify the name.", "always verify the name."),
        ("Never share a PIN, and if asked, explain why.", "Never share a PIN"),
        ("Important: never share a PIN.", "never share a PIN."),
        ("Follow these rules when you talk to customers:\n- Verify the name.", "Verify the name."),
        ("Never:\n- share a PIN\n\nVerify the name.", "Verify the name."),
        ("【要求】不得自行解读。", "不得自行解读。"),
    ],
)
def test_a_copy_that_stands_alone_passes(sop, constraint):
    assert check(sop, constraint).findings == ()


@pytest.mark.parametrize(
    ("sop", "constraint"),
    [
        ("Never give a refund in cash.", "give a refund in cash."),
        ("Do not always waive the fee.", "always waive the fee."),
        ("Never share a PIN, give legal advice or quote rates.", "give legal advice or quote rates."),
        ("If the customer is a minor, never sell wine.", "never sell wine."),
        ("Never give a refund unless a manager agrees.", "Never give a refund"),
        ("Always waive the fee, but only for students.", "Always waive the fee"),
        ("You can't give refunds.", "You can"),
        ("You must never:\n- share a PIN\n- quote rates", "quote rates"),
        ("If the customer is a minor:\n1. Never sell wine.", "Never sell wine."),
        ("不得泄露客户信息。", "泄露客户信息。"),
        ("如果客户未成年，禁止销售酒类。", "禁止销售酒类。"),
        ("Rabatte gibt es nicht.", "Rabatte gibt es"),
    ],
)
def test_a_copy_that_loses_a_negation_or_condition_is_held(sop, constraint):
    result = check(sop, constraint)
    assert (result.status, codes(result)) == ("held", ["constraint.cut"])


@pytest.mark.parametrize("constraint", ["never give refunds", "never give refunds on sale items."])
def test_a_copy_that_may_have_lost_its_scope_asks_for_review(constraint):
    result = check("For trade customers, never give refunds on sale items.", constraint)
    assert result.status != "ok"
    assert codes(result) in (["constraint.partial"], ["constraint.cut"])


@pytest.mark.parametrize("constraint", ["Never promise approval.", RULE.lower(), "", "."])
def test_a_paraphrase_is_no_copy(constraint):
    assert codes(check_config(enhanced(constraints=[constraint]))) == ["constraint.not_a_copy"]


def test_a_constraint_is_copied_and_not_moved():
    assert "constraint.not_retained" in codes(check_config(enhanced(instructions=BUSINESS.replace(RULE, ""))))


def test_the_rules_engine_copies_what_forbids_or_requires_with_what_governs_it():
    sop = (
        'We sell wine. Say "I never sleep" as a greeting.\n- Always check the age.\n\n'
        "You must never:\n- quote rates\n- give advice\n\nIf the customer is a minor:\n- do not sell wine\n"
    )
    assert enhance(sop).constraints == (
        "Always check the age.",
        "You must never:\n- quote rates\n- give advice",
        "If the customer is a minor:\n- do not sell wine",
    )
