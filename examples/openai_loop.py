"""sopguard's guards inside a plain openai loop.

OPENAI_API_KEY=... python examples/openai_loop.py MODEL "Where is order A100?"
"""

import sys

from openai import OpenAI, omit

from sopguard import Control, Controls, Scope, Tool, ToolFailed, ToolPolicy, ToolRunner, check_answer

SOP = "You help customers of a shop with their orders. Shipping costs $5."
ORDERS = {"A100": {"order_id": "A100", "status": "shipped"}}
CONTROLS = Controls([Control(name="no-card-numbers", pattern=r"\d{13,19}", scope=Scope(step_types=["tool"]))])


def find_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    if order_id not in ORDERS:
        raise ToolFailed(f"There is no order {order_id}.")
    return ORDERS[order_id]


def answer(client: OpenAI, model: str, question: str) -> str:
    # One runner for each run: it holds the counts and the circuit breaker.
    tools = ToolRunner([Tool(find_order, policy=ToolPolicy(max_uses=3))], controls=CONTROLS)
    messages = [{"role": "system", "content": SOP}, {"role": "user", "content": question}]
    sources = [{"kind": "instruction", "text": SOP}]
    for _ in range(10):
        completion = client.chat.completions.create(model=model, messages=messages, tools=tools.definitions or omit)
        message = completion.choices[0].message
        if not message.tool_calls:
            if message.content and check_answer(message.content, sources, user=question).verdict != "unsupported":
                return message.content
            break
        results = tools.run_sync(message.tool_calls)
        messages += [message, *(result.message for result in results)]
        sources += [result.source for result in results if result.source]
    return "I'm sorry, I can't confirm that."


if __name__ == "__main__":
    with OpenAI() as client:
        print(answer(client, model=sys.argv[1], question=sys.argv[2]))
