"""A real MCP server for the tests: on stdio, or over HTTP on the listening socket that the argument names."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
def order(name: str) -> dict:
    """Look up an order."""
    if name != "A100":
        raise ToolError("no such order")
    return {"order": name, "status": "shipped"}


@server.tool(name="env.read")
def read_token() -> str:
    return os.environ.get("SHOP_TOKEN", "unset")


@server.tool(name="orders.get")
def get_order() -> CallToolResult:
    summary = TextContent(type="text", text="Found 1 order.")
    return CallToolResult(content=[summary], structured_content={"order_id": "A100", "total": "$47"})


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        server.run()
