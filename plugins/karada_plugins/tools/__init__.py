"""An MCP client: it offers the model the tools of the servers that the config names."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace

from karada_host import Context, hookimpl
from karada_plugins.contracts import Tool
from karada_plugins.tools.connection import hurried
from karada_plugins.tools.settings import Settings
from karada_plugins.tools.tool_server import ToolServer


class Tools:
    def __init__(self) -> None:
        self._servers: list[ToolServer] = []

    @hookimpl
    def karada_settings(self) -> type[Settings]:
        return Settings

    @hookimpl
    async def karada_lifespan(self, ctx: Context[Settings]) -> AsyncIterator[None]:
        if not ctx.settings.servers:
            ctx.log.warning("no server is set: add a table such as [plugins.tools.servers.NAME]")
        self._servers = [ToolServer(ctx, *each) for each in ctx.settings.servers.items()]
        # Not `ctx.spawn`: the host would cancel those tasks before the client could be hurried.
        tasks = [asyncio.create_task(server.keep_connected()) for server in self._servers]
        try:
            yield
        finally:
            with hurried():
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                await asyncio.gather(*(server.wait_closed() for server in self._servers))

    @hookimpl
    async def karada_tools(self) -> list[Tool]:
        """Where two servers have a tool of the same name, each gets its server's name in front."""
        listed = await asyncio.gather(*(server.tools() for server in self._servers))
        uses = Counter(tool.name for tools in listed for tool in tools)
        return [
            replace(tool, name=f"{server.name}_{tool.name}") if uses[tool.name] > 1 else tool
            for server, tools in zip(self._servers, listed, strict=True)
            for tool in tools
        ]
