"""A small shop's chatbot, for the tests of the loop, the routes and the command."""

from sopguard import AnswerPolicy, ToolCall, ToolContext, ToolFailed, check_config

SOP = "You are the assistant of a shop.\nShipping costs $5.\n"
NUDGE = 'If the user has not replied for 20 minutes, send "Are you still there, {{name}}?"'
CLOSE = "After another 10 minutes, close the conversation."
TIMERS = [
    {"mode": "idle", "delay_seconds": 1200, "action": "message", "message": "Are you still there, {{name}}?"},
    {"mode": "idle", "delay_seconds": 1800, "action": "close", "rule": CLOSE},
]
TRACKING = "Look the order up.  {# VIP #}\nExpress delivery costs $12.\n\tQuote {order_id}."
SKILLS = [
    {"name": "tracking", "description": "Where an order is.", "instruction": TRACKING, "tools": ["find_order"]},
    {"name": "gifts", "description": "Gift wrapping.", "instruction": "Gift wrap costs $3."},
]
RAW = {"chatbot_id": "shop", "basic_settings": {"instruction": f"{SOP}\n{NUDGE} {CLOSE}\n"}, "skills": SKILLS}

FALLBACK = "I'm sorry, I can't confirm that right now."
DENIED = "I'm sorry, I can't help with that."
RIGHT, WRONG, TOTAL = "Shipping costs $5.", "Shipping costs $9.", "The total of order A100 is $47."
UNJUDGED = AnswerPolicy(judge=False, on_unchecked="log")
ONLY_LOG = AnswerPolicy(judge=False, on_unchecked="log", on_unsupported="log")
TRACK, FIND = ToolCall("use_skill", {"name": "tracking"}), ToolCall("find_order", {"order_id": "A100"})


def config(instruction=SOP, **fields):
    constraints = [line for line in instruction.splitlines() if line.startswith("Never")]
    owned = {"instructions": instruction, "constraints": constraints, "timers": []}
    return check_config({"chatbot_id": "shop", "basic_settings": {"instruction": instruction}} | fields | owned)


def says(text):
    return {"response": text, "evidence": "instruction"}


def rules(verdict, *quotes, **more):
    """A judge's reply, with one verdict on every sentence."""
    return {
        "rulings": [{"sentences": list(range(1, 10)), "reason": "So.", "quotes": quotes, "verdict": verdict}],
        **more,
    }


def find_order(order_id: str):
    """Look up an order."""
    if order_id != "A100":
        raise ToolFailed(f"There is no order {order_id}. Its total is $99.")
    return {"order_id": order_id, "total": "$47"}


def whoami(context: ToolContext):
    return dict(context.metadata)


def prompt(request):
    return request.messages[0]["content"]


def offered(request):
    return [tool.name for tool in request.tools]
