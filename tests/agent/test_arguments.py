"""A caller's slip is named where it is made."""

import pytest

from sopguard import Agent, Control, Controls, InputError, McpServer, ScriptedModel, Tool, ToolRunner
from tests.agent.shop import FIND, config, find_order

CONTROL = Control(name="cards", pattern="[0-9]{16}")


def agent(**arguments):
    return Agent(config(), model=ScriptedModel(), **arguments)


SLIPS = {
    "tools must be a list, not function": lambda: agent(tools=find_order),
    "controls must be a list, not Control": lambda: agent(controls=CONTROL),
    "controls must be a list, not dict": lambda: Controls({"name": "cards", "pattern": "1"}),
    "invalid control: the control 'cards' needs": lambda: Controls([{"name": "cards"}]),
    "settings must be of the type Settings, not str": lambda: agent(settings="sopguard.yaml"),
    "variables must be of the type Mapping": lambda: agent().run_sync("Hi", variables=["Ana"]),
    "metadata must be of the type Mapping": lambda: agent().run_sync("Hi", metadata="acme"),
    "the last turn's `messages`, must be a list": lambda: agent().run_sync("Hi", history="Hello"),
    "timer must be of the type Timer, not NoneType": lambda: agent().run_timer_sync(None),
    "calls must be a list, not ToolCall": lambda: ToolRunner([find_order]).run_sync(FIND),
    "timeout_seconds must be above 0": lambda: Tool(find_order, timeout_seconds=0),
    "args must be a list, not str": lambda: McpServer("python", "server.py"),
}


@pytest.mark.parametrize("message", SLIPS)
def test_a_slip_is_named(message):
    with pytest.raises(InputError, match=message):
        SLIPS[message]()
