"""One small config, and the right enhancement of it."""

import copy

BUSINESS = """\
# Role
You are the assistant of a loan company. Greet {{customer_name}}. {# VIP only #}
Quote order {order_id} in every reply.
# Rules
Never promise that an application will be approved.
Waive the fee if the customer is a student."""
TIMEOUT = """
# Timeout
If the user has not replied for 20 minutes, send a follow-up. After another 10 minutes, close the conversation."""
SOP = BUSINESS + TIMEOUT
RULE = "Never promise that an application will be approved."
SKILLS = [
    {"name": "apply", "instruction": "Send the website. Show a button only if the channel supports cards.", "uses": 1},
    {"$id": "u", "$ref": "#/x", "ratio": 1.0, "__typename": "Skill"},
]


def timer(seconds, action="close", mode="idle", **more):
    return {"mode": mode, "delay_seconds": seconds, "action": action, **more}


def raw(instruction=SOP, **more):
    fields = {
        "tenant_id": "acme",
        "chatbot_id": "loans",
        "basic_settings": {"instruction": instruction, "tone": "warm"},
    }
    return {**fields, "skills": copy.deepcopy(SKILLS), **more}


def reply(**changes):
    right = {"timers": [timer(1200, "message"), timer(1800)], "constraints": [RULE], "instructions": BUSINESS}
    return right | changes


def enhanced(**changes):
    return raw() | reply(**changes)


def codes(result):
    return [finding.code for finding in result.findings]


def schedule(result):
    return [(timer.mode, timer.delay_seconds, timer.action) for timer in result.timers]


SCHEDULE = [("idle", 1200, "message"), ("idle", 1800, "close")]
