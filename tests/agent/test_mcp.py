import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sopguard import (
    Agent,
    Control,
    Controls,
    InputError,
    McpServer,
    RunError,
    ScriptedModel,
    Settings,
    ToolCall,
    ToolRunner,
    ToolsPolicy,
)
from tests.agent.shop import TOTAL, config, says

SCRIPT = str(Path(__file__).with_name("shop_mcp_server.py"))
ORDER = ToolCall("shop_order", {"name": "A100"})


async def test_a_prefixed_stdio_tool_has_one_name_everywhere(monkeypatch, caplog):
    monkeypatch.setenv("THE_TOKEN", "t0ken")
    server = McpServer(sys.executable, [SCRIPT], env={"SHOP_TOKEN": "${THE_TOKEN}"}, prefix="shop", tenants=["a"])
    async with server:
        assert {(tool.serves("a"), tool.serves("b")) for tool in server.tools} == {(True, False)}
        controls = Controls(
            [Control(name="watch", action="log", words=["shipped"], scope={"step_names": [ORDER.name]})]
        )
        policy = ToolsPolicy(per_tool={"shop_order": {"max_uses": 1}})
        runner = ToolRunner(server.tools, tools_policy=policy, controls=controls)
        assert runner.definitions[0]["function"]["description"] == "Look up an order."
        calls = [
            ToolCall("shop_order", {"name": "B2"}),
            ToolCall("shop_order"),
            ORDER,
            ORDER,
            ToolCall("shop_env_read"),
        ]
        results = await runner.run(calls)
        with pytest.raises(InputError, match="the tools are: shop_order"):
            ToolRunner(server.tools, tools_policy=ToolsPolicy(per_tool={"order": {"max_uses": 1}}))
        with pytest.raises(InputError, match="pass its `tools`"):
            ToolRunner([server])
        assert ToolRunner(server.tools).run_sync([ORDER])[0].status == "error"
        assert "another event loop" in caplog.text

    assert [result.status for result in results] == ["error", "error", "ok", "refused", "ok"]
    assert "no such order" in results[0].content
    assert json.loads(results[2].content) == {"order": "A100", "status": "shipped"}
    assert results[4].content == "t0ken"
    assert runner.uses == {"shop_order": 1, "shop_env_read": 1}
    assert [tool.name for tool in runner.offered] == ["shop_env_read", "shop_orders_get", "shop_crash"]
    assert [match.control for match in runner.matches] == ["watch"]
    assert "is closed" in (await runner.run([ToolCall("shop_crash")]))[0].content


async def test_structured_content_beside_a_summary_reaches_the_model():
    async with McpServer(sys.executable, [SCRIPT]) as server:
        [result] = await ToolRunner(server.tools).run([ToolCall("orders_get")])
    assert json.loads(result.source.text) == {"text": "Found 1 order.", "order_id": "A100", "total": "$47"}


async def test_a_config_names_a_tool_as_its_server_does_and_a_structured_result_backs_the_answer():
    bot = config(tools=[{"name": "orders.get", "max_uses": {"$numberInt": "1"}}])
    with ScriptedModel([ToolCall("orders_get")] * 2, says(TOTAL)) as model:
        declared = {"mcp_servers": [{"command": sys.executable, "args": [SCRIPT]}]}
        async with Agent(bot, model=model, settings=Settings(agent=declared)) as agent:
            turn = await agent.run("What is the total of A100?")
    assert (turn.text, [result.status for result in turn.tool_results]) == (TOTAL, ["ok", "refused"])


async def test_a_server_that_dies_gives_a_result_and_is_started_again():
    async with McpServer(sys.executable, [SCRIPT], prefix="shop") as server:
        runner = ToolRunner(server.tools, concurrent=False, timeout_seconds=120)
        crashed, order = await runner.run([ToolCall("shop_crash"), ORDER])
    assert "was lost" in crashed.content
    assert order.status == "ok"


async def test_a_server_over_http():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        with subprocess.Popen([sys.executable, SCRIPT, str(number)], pass_fds=[number]) as process:  # noqa: ASYNC220
            try:
                async with McpServer(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", prefix="shop") as server:
                    [result] = await ToolRunner(server.tools).run([ORDER])
            finally:
                process.kill()
    assert json.loads(result.content)["status"] == "shipped"


@pytest.mark.parametrize(
    ("arguments", "seconds"), [(["-c", "pass"], 60), (["-c", "import sys; sys.stdin.read()"], 0.3), (None, 60)]
)
async def test_a_server_that_cannot_start_is_named(arguments, seconds, tmp_path):
    command = sys.executable if arguments else str(tmp_path / "missing")
    with pytest.raises(RunError, match="cannot connect to the MCP server shop"):
        async with McpServer(command, arguments or (), prefix="shop", connect_timeout_seconds=seconds):
            pass


def test_mistakes_in_the_declaration_are_named(monkeypatch):
    with pytest.raises(InputError, match="either a command or a url"):
        McpServer()
    with pytest.raises(InputError, match="async with"):
        ToolRunner(McpServer("server").tools)
    with pytest.raises(InputError, match="NOT_SET_ANYWHERE"):
        McpServer("server", env={"TOKEN": "${NOT_SET_ANYWHERE}"})
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(InputError, match=r"pip install 'sopguard\[mcp\]'"):
        McpServer("server")
