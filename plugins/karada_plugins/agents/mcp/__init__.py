"""Karada as an MCP server, at `/mcp`."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

from karada_host import Context, KaradaError, Mount, hookimpl
from karada_plugins.agents.mcp.tools import INSTRUCTIONS, add_tools
from karada_plugins.contracts import Speech


class Mcp:
    def __init__(self) -> None:
        self._server: MCPServer[Any] = MCPServer(
            "karada",
            title="Karada",
            instructions=INSTRUCTIONS,
            version=version("karada-host"),
            log_level=None,
            subscriptions=False,
        )

    @hookimpl
    def karada_routes(self, ctx: Context) -> Mount:
        add_tools(self._server, speech=bool(ctx.services(Speech)))
        self._server.streamable_http_app(
            # Without sessions, any node takes any request, and a restart goes unnoticed.
            stateless_http=True,
            json_response=True,
            max_request_body_size=ctx.config.limits.json_bytes,
            # The host has checked `Host` and `Origin` by its own settings.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        return Mount("/mcp", self._serve)

    @hookimpl
    def karada_lifespan(self) -> AbstractAsyncContextManager[None]:
        return self._server.session_manager.run()

    async def _serve(
        self,
        scope: MutableMapping[str, Any],
        receive: Callable[[], Awaitable[Any]],
        send: Callable[[Any], Awaitable[None]],
    ) -> None:
        if scope["type"] != "http" or not scope["path"].rstrip("/").endswith("/mcp"):
            raise KaradaError("MCP is served as Streamable HTTP, at /mcp itself", 404)
        await self._server.session_manager.handle_request(scope, receive, send)
