"""Tools from an MCP server, through the official SDK."""

import asyncio
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from sopguard_pipeline.agent.arguments import listed
from sopguard_pipeline.agent.calling import describe
from sopguard_pipeline.agent.tools.tool import Tool, ToolFailed, tenant_set, tool_name
from sopguard_pipeline.agent.values import as_text
from sopguard_pipeline.models.routes import with_variables
from sopguard_validators.contract.errors import InputError, RunError

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, ContentBlock

logger = logging.getLogger("sopguard.agent")


class McpServer:
    """An MCP server: a command to run on stdio, or a URL. `async with` connects, and `tools` then lists its tools.

    With a `prefix`, a tool is `prefix_name` everywhere: to the model, in limits, in controls and in configs.
    `tenants` is passed on to each `Tool`. A connection that is lost is made again on the next call.
    """

    def __init__(
        self,
        command: str | None = None,
        args: Sequence[str] = (),
        *,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        prefix: str | None = None,
        tenants: Iterable[str] | None = None,
        connect_timeout_seconds: float = 30,
    ) -> None:
        if (command is None) == (url is None):
            raise InputError("an MCP server needs either a command or a url")
        if find_spec("mcp") is None:
            raise InputError("MCP servers need an extra: pip install 'sopguard[mcp]'")
        self._command, self._args = command, listed("args", args)
        self._env = with_variables(env or {}, os.environ, "an MCP server")
        self._url, self._headers = url, with_variables(headers or {}, os.environ, "an MCP server")
        self._prefix = f"{prefix}_" if prefix else ""
        self._tenants = tenant_set(tenants)
        self._label = f"the MCP server {prefix or command or 'at the given url'}"
        self._connect_timeout = connect_timeout_seconds
        self._tools: tuple[Tool, ...] | None = None
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._hang_up = asyncio.Event()
        self._connecting = asyncio.Lock()

    @property
    def tools(self) -> tuple[Tool, ...]:
        if self._tools is None:
            raise InputError(f"{self._label} is not connected: use it inside `async with`")
        return self._tools

    async def __aenter__(self) -> Self:
        await self._connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        async with self._connecting:
            await self._disconnect()
            self._tools = None

    async def _connect(self) -> "Client":
        async with self._connecting:
            if self._client is not None:
                return self._client
            await self._disconnect()
            self._hang_up = asyncio.Event()
            ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(ready))
            try:
                return await asyncio.wait_for(ready, self._connect_timeout)
            except Exception as error:
                await self._disconnect()
                raise RunError(f"cannot connect to {self._label}: {describe(error)}") from error

    async def _disconnect(self) -> None:
        if self._holder is None:
            return
        if self._client is None and not self._hang_up.is_set():
            self._holder.cancel()  # still in the handshake
        self._hang_up.set()
        await asyncio.wait([self._holder])
        self._holder = None

    async def _hold(self, ready: "asyncio.Future[Client]") -> None:
        """The SDK must be left in the task that entered it, and cancels that task when the transport breaks."""
        try:
            async with AsyncExitStack() as stack:
                client = await self._open(stack)
                self._tools = await self._list(client)
                self._client = client
                ready.set_result(client)
                await self._hang_up.wait()
        except Exception as error:
            if ready.done():
                logger.warning("lost %s: %s", self._label, describe(error))
            else:
                ready.set_exception(error)
        finally:
            self._client = None

    async def _open(self, stack: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        if self._command is not None:
            process = StdioServerParameters(command=self._command, args=self._args, env=self._env)
            return await stack.enter_async_context(Client(process))
        # Each call has its own deadline, and a stream may rightly stay silent for long.
        http = await stack.enter_async_context(httpx2.AsyncClient(headers=self._headers, timeout=None))
        transport = streamable_http_client(str(self._url), http_client=http, keep_open_on_network_error=True)
        return await stack.enter_async_context(Client(transport))

    async def _list(self, client: "Client") -> tuple[Tool, ...]:
        page = await client.list_tools()
        listed = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            listed += page.tools
        return tuple(
            Tool(
                partial(self._call, each.name),
                name=tool_name(self._prefix + each.name),
                description=each.description or "",
                parameters=each.input_schema,
                tenants=self._tenants,
            )
            for each in listed
        )

    async def _call(self, name: str, /, **arguments: Any) -> str:
        from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

        if self._tools is None:
            raise ToolFailed(f"The connection to {self._label} is closed.", disable=True)
        if self._holder is not None and self._holder.get_loop() is not asyncio.get_running_loop():
            # The reply would wait for that loop, which a sync caller is blocking.
            raise InputError(f"{self._label} was connected in another event loop: use `await run()`, not `run_sync()`")
        client = await self._connect()
        try:
            result = await client.call_tool(name, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            # The call is not sent again, since it may have taken effect.
            if self._client is client:
                self._client = None
                self._hang_up.set()
            raise ToolFailed(f"The connection to {self._label} was lost; the outcome is unknown.") from None
        if result.is_error:
            raise ToolFailed(_text(result) or "The tool failed.")
        return _text(result)


def _text(result: "CallToolResult") -> str:
    """The text blocks and the structured content. Often the one only sums up the other, and often it repeats it."""
    text = "\n".join(map(_block_text, result.content))
    record = result.structured_content
    # The official SDK wraps a value that is no object as {"result": value}, and gives a list as one block an entry.
    inner = record["result"] if isinstance(record, dict) and record.keys() == {"result"} else record
    blocks = [_as_value(_block_text(block)) for block in result.content]
    if record is None or inner in (text, blocks) or blocks in ([record], [inner]):
        return text
    if not text:
        return as_text(record)
    # One JSON object, so that the answer check still reads the record's fields as fields.
    return as_text({"text": text, **record} if isinstance(record, dict) and "text" not in record else [text, record])


def _as_value(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _block_text(block: "ContentBlock") -> str:
    from mcp.types import TextResourceContents

    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return str(block.uri)
    if block.type == "resource" and isinstance(block.resource, TextResourceContents):
        return block.resource.text
    return f"[{block.type} content, not shown]"
