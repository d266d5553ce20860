import pytest

from sopguard_validators.claims.suspicions import suspicions_of
from tests.claims.checking import rulings


@pytest.mark.parametrize(
    ("sign", "policy", "facts", "right", "wrong"),
    [
        (
            "dropped_limit",
            "A referral earns a $25 credit after the second box.",
            {},
            "You get a $25 referral credit after the second box.",
            "You get a $25 referral credit.",
        ),
        (
            "undone",
            "Be brief.",
            {"tool": {"order": "LL-208", "coating": "anti-glare"}, "user": "Add the tint, please."},
            "The tint can go on order LL-208.",
            "The tint is now on order LL-208.",
        ),
        (
            "always_free",
            "The van is free for 3 hours for tenants of 100 square feet.",
            {},
            "The van is free for 3 hours if you rent 100 square feet.",
            "The van is free to you for up to 3 hours.",
        ),
        (
            "unexplained",
            "Be brief.",
            {"tool": {"box": "delayed", "reason": None, "recipe": "swapped"}, "user": "Why is my box late?"},
            "Your box is delayed, but I cannot tell why.",
            "Swapping a recipe slowed your box.",
        ),
    ],
)
def test_a_fault_that_the_rules_cannot_show_is_suspected(sign, policy, facts, right, wrong):
    fine, faulty = (rulings(answer, policy, **facts).rulings[0] for answer in (right, wrong))
    assert getattr(suspicions_of(fine.inquiry), sign) == 0
    assert getattr(suspicions_of(faulty.inquiry), sign) > 0.3
