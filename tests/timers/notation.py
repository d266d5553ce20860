"""Schedules in short: "idle 20 message, idle 30 close", in minutes."""

from sopguard import check_config
from tests.support.loans import timer

BUSINESS = "You help the customers of a bicycle shop."


def timers(notation):
    steps = (step.split() for step in notation.split(",") if step)
    return [timer(round(60 * float(minutes)), action, mode) for mode, minutes, action in steps]


def written(result):
    return ", ".join(f"{each.mode} {each.delay_seconds / 60:g} {each.action}" for each in result.timers)


def checked(rule, notation, *, removed=True, business=BUSINESS, **changes):
    """The verdict on a draft with these timers, which took the rule out of the SOP or left it in."""
    sop = f"{business}\n{rule}"
    draft = {"instructions": business if removed else sop, "timers": timers(notation), "constraints": []}
    return check_config({"basic_settings": {"instruction": sop}, **draft, **changes})
