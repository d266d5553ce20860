"""sopguard's guards inside a pydantic-ai agent.

OPENAI_API_KEY=... python examples/pydantic_ai_agent.py MODEL "Where is order A100?"
"""

import asyncio
import sys
from dataclasses import dataclass, field

from pydantic_ai import Agent, ModelRetry, RunContext, UnexpectedModelBehavior
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.toolsets import FunctionToolset, WrapperToolset

from sopguard import CircuitBreaker, Control, ToolFailed, ToolLimiter, ToolsPolicy, check_answer_async, control

SOP = "You help customers of a shop with their orders. Shipping costs $5."
ORDERS = {"A100": {"order_id": "A100", "status": "shipped"}}


@dataclass
class Guards:
    """The state of one run."""

    limiter: ToolLimiter = field(default_factory=lambda: ToolLimiter(ToolsPolicy(max_uses=3)))
    breaker: CircuitBreaker = field(default_factory=CircuitBreaker)
    sources: list = field(default_factory=lambda: [{"kind": "instruction", "text": SOP}])


class GuardedToolset(WrapperToolset[Guards]):
    async def get_tools(self, ctx):
        tools = {} if ctx.deps.breaker.tripped else await super().get_tools(ctx)
        return {name: tool for name, tool in tools.items() if ctx.deps.limiter.offers(name)}

    async def call_tool(self, name, tool_args, ctx, tool):
        guards = ctx.deps
        if refusal := (guards.breaker.notice if guards.breaker.tripped else guards.limiter.acquire(name)):
            return refusal
        try:
            result, ok = await super().call_tool(name, tool_args, ctx, tool), True
            guards.sources.append({"kind": "tool", "text": result})
        except Exception as error:
            result, ok = f"Error: {error}", False
        guards.limiter.release(name, ok=ok)
        guards.breaker.record(ok=ok)
        return result if ok else guards.breaker.annotate(result)


@control([Control(name="no-card-numbers", pattern=r"\d{13,19}")], step_type="tool")
def find_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    if order_id not in ORDERS:
        raise ToolFailed(f"There is no order {order_id}.")
    return ORDERS[order_id]


agent = Agent(instructions=SOP, deps_type=Guards, toolsets=[GuardedToolset(FunctionToolset([find_order]))])


@agent.output_validator
async def grounded(ctx: RunContext[Guards], text: str) -> str:
    grounding = await check_answer_async(text, ctx.deps.sources)
    if reasons := [claim.reason for claim in grounding.claims if claim.verdict == "unsupported"]:
        raise ModelRetry(" ".join(reasons))
    return text


async def answer(model: str, question: str) -> str:
    try:
        async with OpenAIChatModel(model) as chat:
            return (await agent.run(question, model=chat, deps=Guards())).output
    except UnexpectedModelBehavior:
        return "I'm sorry, I can't confirm that."


if __name__ == "__main__":
    print(asyncio.run(answer(model=sys.argv[1], question=sys.argv[2])))
