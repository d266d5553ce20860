"""Running a timer that is due: whether it fires, what is said, and what is left for the host to do."""

from sopguard_pipeline.agent import loop
from sopguard_pipeline.agent.bot import Bot
from sopguard_pipeline.agent.briefing import HostFacts
from sopguard_pipeline.agent.conditions import Allows, Skip, ask_host, ask_model
from sopguard_pipeline.agent.conversation import Conversation
from sopguard_pipeline.agent.turn import Turn
from sopguard_pipeline.models.meter import Meter
from sopguard_validators.contract.config import Action, Task, Timer
from sopguard_validators.timers.schedule import outlasts


class TimerTurn(Turn):
    """What came of a timer that was due."""

    fired: bool = False
    action: Action | None = None
    """What the host does, after sending any `text`. None if the timer did not fire."""
    tasks: tuple[Task, ...] = ()
    """For the host to do, with their `{{variables}}` filled in."""
    why: str | None = None
    """Why the timer did not fire. It is not for the customer."""


async def fire(
    bot: Bot, conversation: Conversation, facts: HostFacts, timer: Timer, now: float, allows: Allows
) -> TimerTurn:
    """`now` is a Unix time. The model decides the conditions that `allows` does not."""
    meter, messages = Meter(), conversation.messages
    try:
        if timer.clock == "business" and not (bot.hours and bot.hours.open):
            raise Skip("undecided", "it counts working time, and no opening hours are given")
        if rest := await ask_host(allows, timer, bot.settings.max_seconds):
            await ask_model(bot, conversation, facts, timer.model_copy(update={"when": rest}), now, meter)
    except Skip as skip:
        return TimerTurn(
            text="", outcome="skipped", reason=skip.reason, why=str(skip), usage=meter.usage, messages=messages
        )
    is_handed_off = any(outlasts(timer, each) for each in bot.timers if not each.when)
    if timer.message or not (timer.action == "task" or is_handed_off):
        turn = await loop.timer_message(bot, conversation, facts, timer)
    else:
        turn = Turn(text="", outcome="answered", messages=messages)
    tasks = tuple(Task(kind=task.kind, value=facts.fill(task.value)) for task in timer.tasks)
    return TimerTurn(**dict(turn) | {"usage": turn.usage + meter.usage}, fired=True, action=timer.action, tasks=tasks)
