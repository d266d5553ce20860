"""What the rules know about the concepts of the word tables, in any language."""

from collections.abc import Mapping
from types import MappingProxyType


def _named(names: str) -> frozenset[str]:
    return frozenset(names.split())


ACTIONS = _named(
    "activate add apply approve block book cancel change create credit email escalate exchange increase issue lower "
    "message open order refund remove renew reset send skip transfer"
)
"""What a bot can only have done through a tool."""

VAGUE_ACTIONS = _named("apply create issue open send")
"""Verbs that take their meaning from their object: to issue a refund is to refund."""

STATES = _named(
    "activate approve block cancel damage delay deliver fail lose member pending qualify reject ship transit"
)
"""What a customer or their order can be in or out of, which policy cannot tell."""

ENDINGS = _named("block cancel end fail lose reject remove")
"""What can stand for a negation: access that is suspended is access that one does not have."""

PERMITTING = _named("apply approve available include qualify valid")
"""Verbs that others freely replace: what is not accepted is not welcome either."""

THINGS = _named("account card item number order parcel status")
"""What a record is about, which it seldom says."""

DEALINGS = _named("account appointment bill card charge order parcel pay refund")
"""What marks a claim as business between the company and a customer."""

PAYMENTS = _named("amount bill charge money pay transaction")
"""What a user may call a sum that left their account."""

GROUPS = _named("member passenger")
"""What, with a name, makes a class of customers that a rule may be limited to: "Gold members"."""

LIGHT = THINGS | _named(
    "amount arrive available balance book charge complete confirm date depart due end eta issue pay remain time"
)
"""What reading a record aloud brings in: `"eta": ...` becomes "your parcel is due on ..."."""

RULED_OUT_BY: Mapping[str, frozenset[str]] = MappingProxyType(
    {
        "activate": _named("block cancel pending end"),
        "approve": _named("pending reject cancel"),
        "block": _named("activate"),
        "cancel": _named("activate confirm ship deliver delay transit"),
        "complete": _named("pending fail reject cancel"),
        "confirm": _named("pending reject cancel fail"),
        "deliver": _named("pending transit ship cancel delay lose"),
        "pay": _named("pending fail reject delay"),
        "pending": _named("deliver ship cancel reject approve complete"),
        "ready": _named("pending cancel"),
        "reject": _named("pending approve"),
        "ship": _named("pending cancel"),
        "transit": _named("pending cancel deliver"),
    }
)
"""For a state that a claim may give, the states on record that it cannot go with."""
