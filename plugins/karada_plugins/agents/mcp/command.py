"""`karada mcp`: the tools over stdio, passed on to a running server's `/mcp`."""

import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import httpx
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ListToolsResult, Tool

from karada_host import KaradaError, find_server, server_options
from karada_plugins.agents.mcp.tools import INSTRUCTIONS, add_tools

TIMEOUT_S = 10.0
START = "karada serve --enable mcp"


@click.command("mcp")
@click.option("--print-config", is_flag=True, help="Print the lines for a desktop client's config.")
@server_options
def command(print_config: bool, **options: Any) -> None:
    """Serve MCP over stdio, for a desktop client. It drives a running server."""
    find_server(**options)  # a bad option is reported now, and not at the first call
    if print_config:
        click.echo(json.dumps(_client_config(**options), indent=2))
        return
    if sys.stdin.isatty():
        click.echo("An MCP client starts this command: see `karada mcp --print-config`.", err=True)
    Relay(lambda: find_server(**options)).run()


def _client_config(token: str | None, config: Path | None, **options: str | None) -> dict[str, Any]:
    """With full paths, because a desktop client has neither this PATH nor this folder."""
    if config is None and Path("karada.toml").is_file():
        config = Path("karada.toml")
    arguments = ["-m", "karada_host", "mcp"]
    for name, value in (options | {"config": config and str(config.resolve())}).items():
        arguments += [f"--{name}", value] if value else []
    server: dict[str, Any] = {"command": sys.executable, "args": arguments}
    if token:  # other users can read a process's arguments
        server["env"] = {"KARADA_TOKEN": token}
    return {"mcpServers": {"karada": server}}


class Relay(MCPServer[Any]):
    """It starts and lists its tools while Karada is down, since a client often starts first."""

    def __init__(self, find: Callable[[], Any]) -> None:
        super().__init__(
            "karada",
            title="Karada",
            instructions=INSTRUCTIONS,
            version=version("karada-host"),
            log_level="WARNING",
            subscriptions=False,
        )
        self._find = find
        add_tools(self, speech=True)

    async def list_tools(self) -> list[Tool]:
        """The server's tools, or all that it may have if it does not answer."""
        try:
            return ListToolsResult.model_validate(await self._request("tools/list", {})).tools
        except ToolError as error:
            click.echo(str(error), err=True)
            return await super().list_tools()

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: object = None
    ) -> CallToolResult:
        """Have the server run a tool."""
        result = await self._request("tools/call", {"name": name, "arguments": arguments})
        return CallToolResult.model_validate(result)

    async def _request(self, method: str, params: dict[str, Any]) -> object:
        """One request is enough, because `/mcp` has no sessions."""
        try:
            address = self._find()  # each time, since a server makes its token when it first starts
        except KaradaError as error:
            raise ToolError(str(error)) from None
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = address.headers | {"Accept": "application/json, text/event-stream"}
        try:
            async with httpx.AsyncClient(timeout=TIMEOUT_S, trust_env=False) as http:
                response = await http.post(address.locate("/mcp"), json=request, headers=headers)
        except httpx.HTTPError as error:
            cause = address.unreachable(error)
            raise ToolError(f"{cause}. The user can start it with `{START}`.") from None
        return _result(response, address.url)


def _result(response: httpx.Response, url: str) -> object:
    """The result of a JSON-RPC answer. Any other answer raises, in words for the model."""
    try:
        answer = response.json()
    except ValueError:
        answer = None
    match response.status_code, answer:
        case 200, {"result": result}:
            return result
        case 401, _:
            cause = "needs its control token: set KARADA_TOKEN in this MCP server's config"
        case 404, {"error": str(message)} if "plugin" in message:
            cause = f"runs without its mcp plugin. The user can restart it with `{START}`"
        case _, {"error": str(message) | {"message": str(message)}}:
            cause = f"refused: {message}"
        case status, _:
            raise ToolError(f"{url} answered {status}, but not as Karada does: is the URL right?")
    raise ToolError(f"Karada at {url} {cause}")
