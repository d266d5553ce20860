"""A conversation in the terminal: the user's lines and the config's timers, whichever comes first."""

import asyncio
import sys
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from io import FileIO
from threading import Thread
from typing import TypeVar

from sopguard.agents.roster import Roster, checker_of
from sopguard.cli.chat_view import ChatView
from sopguard.cli.terminal import BAD_INPUT, FINE, FLAGGED
from sopguard.configs.service import ConfigService
from sopguard.inputs.configs import SourcedConfig
from sopguard.settings import Settings
from sopguard_pipeline.agent import loop
from sopguard_pipeline.agent.bot import Bot
from sopguard_pipeline.agent.briefing import HostFacts
from sopguard_pipeline.agent.conversation import Conversation
from sopguard_pipeline.agent.firing import fire
from sopguard_pipeline.agent.turn import Turn
from sopguard_pipeline.models.client import connect
from sopguard_validators.contract.errors import SopguardError
from sopguard_validators.timers.schedule import Firing, Schedule

T = TypeVar("T", bound=Turn)

_QUIT = ("/quit", "/exit")


async def talk(
    item: SourcedConfig, settings: Settings, facts: HostFacts, *, started_at: int, speed: float | None, as_json: bool
) -> int:
    """Returns the exit code."""
    lines = _lines_of_input()
    async with AsyncExitStack() as stack:
        if client := connect(None, settings.model, settings.agent.empty_response_guard):
            stack.push_async_callback(client.aclose)
        checker = await stack.enter_async_context(checker_of(settings))
        await checker.prepare()
        roster = await stack.enter_async_context(Roster(settings.agent, client, checker).connected())
        async with ConfigService.open(settings, model=client) as service:
            bot = roster.bot(await service.enhance(item.raw))
        view = ChatView(as_json=as_json, interactive=sys.stdin.isatty())
        view.opening(bot, item, unnamed_tools=[name for name in roster.tools if name not in bot.tools])
        plays_out = speed is not None and not sys.stdin.isatty()
        return await _Session(bot, facts, view, speed or 1, started_at).run(lines, plays_out=plays_out)


class _Session:
    """The conversation's clock runs only while it waits for the user, or --speed would multiply the model's delay."""

    def __init__(self, bot: Bot, facts: HostFacts, view: ChatView, speed: float, started_at: int) -> None:
        self._bot = bot
        self._facts = facts
        self._view = view
        self._speed = speed
        self._conversation = Conversation(())
        self._started_at = started_at
        self._now = float(started_at)
        self._activity: list[float] = []
        self._handled: dict[str, bool] = {}
        self._is_handed_off = False
        self._exit_code = FLAGGED if bot.result.status == "held" else FINE

    async def run(self, lines: asyncio.Queue[str | None], *, plays_out: bool) -> int:
        for note in self._schedule().notes:
            self._view.note(f"{note}; see agent.hours in the settings")
        input_ended = False
        while (firing := self._next_firing()) or not input_ended:
            try:
                line = await self._wait(lines, firing)
            except TimeoutError:
                if firing and await self._fire(firing):
                    break
                continue
            if line is None and plays_out:
                input_ended = True
            elif line is None or line in _QUIT or (line and await self._answer(line)):
                break
        return self._exit_code

    def _schedule(self) -> Schedule:
        bot, start = self._bot, self._started_at
        return Schedule(bot.timers, started_at=start, activity=self._activity, hours=bot.hours, handled=self._handled)

    def _next_firing(self) -> Firing | None:
        return next((each for each in self._schedule().firings if each.id not in self._handled), None)

    async def _wait(self, lines: asyncio.Queue[str | None], firing: Firing | None) -> str | None:
        self._view.prompt()
        clock = asyncio.get_running_loop().time
        start, until = clock(), firing.at if firing else float("inf")
        async with asyncio.timeout((until - self._now) / self._speed if firing else None):
            line = await lines.get()
        self._view.entered(line)
        self._now = min(self._now + (clock() - start) * self._speed, until)
        return line

    async def _answer(self, line: str) -> bool:
        """Returns whether the conversation is over."""
        self._activity.append(self._now)
        if self._is_handed_off:
            self._view.note("a person has the conversation, so the bot does not answer")
            return False
        asked = Conversation.read([*self._conversation.messages, {"role": "user", "content": line}])
        turn = await self._take(loop.reply(self._bot, asked, self._facts))
        if turn is not None:
            self._view.turn(turn, line)
        return turn is not None and turn.outcome == "handoff"

    async def _fire(self, firing: Firing) -> bool:
        """Returns whether the conversation is over."""
        self._now = firing.at
        turn = await self._take(fire(self._bot, self._conversation, self._facts, firing.timer, firing.at, {}))
        self._handled[firing.id] = fired = turn is not None and turn.fired
        self._is_handed_off |= fired and firing.timer.action == "handoff"
        if turn is not None:
            self._view.timer(firing.timer, firing.at - self._started_at, turn)
        return self._schedule().ended(self._now) and not self._next_firing()

    async def _take(self, running: Awaitable[T]) -> T | None:
        """A turn that fails is reported, and the conversation goes on without it."""
        was_in_text = self._bot.model.in_text
        try:
            turn = await running
        except SopguardError as error:
            self._view.failure(error)
            self._exit_code = BAD_INPUT
            return None
        if self._bot.model.in_text and not was_in_text:
            self._view.note("this model does not take tools, so skills and tools are described in its prompt")
        self._conversation = Conversation(turn.messages)
        if "unsupported" in (turn.reason, turn.verdict):
            self._exit_code = max(self._exit_code, FLAGGED)
        return turn


def _lines_of_input() -> asyncio.Queue[str | None]:
    """Each line, then None."""
    lines: asyncio.Queue[str | None] = asyncio.Queue()
    event_loop = asyncio.get_running_loop()

    def read() -> None:
        # Unbuffered: a thread that holds the lock of sys.stdin's buffer makes the interpreter abort when it exits.
        with suppress(RuntimeError), FileIO(sys.stdin.fileno(), closefd=False) as stream:  # the loop may have closed
            with suppress(OSError):
                for line in stream:
                    text = line.decode(sys.stdin.encoding, errors="replace")
                    event_loop.call_soon_threadsafe(lines.put_nowait, text.removeprefix("\ufeff").strip())
            event_loop.call_soon_threadsafe(lines.put_nowait, None)

    Thread(target=read, daemon=True).start()
    return lines
