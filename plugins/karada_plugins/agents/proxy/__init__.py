"""Passes OpenAI's, Anthropic's and Ollama's APIs on, while the avatar acts the replies out."""

from collections.abc import AsyncIterator

import anyio.lowlevel

from karada_host import Context, Mount, hookimpl
from karada_plugins.agents.proxy.forwarding import MOUNTS
from karada_plugins.agents.proxy.relay import Relay
from karada_plugins.agents.proxy.settings import Settings
from karada_plugins.kit.model_servers import connect


class Proxy:
    @hookimpl
    def karada_settings(self) -> type[Settings]:
        return Settings

    @hookimpl
    def karada_routes(self, ctx: Context[Settings]) -> list[Mount]:
        self._client = connect(ctx.settings.base_url)
        relay = Relay(ctx, self._client)
        return [Mount(path, relay) for path in MOUNTS]

    @hookimpl
    async def karada_lifespan(self, ctx: Context[Settings]) -> AsyncIterator[None]:
        ctx.avatar(ctx.settings.avatar)  # a wrong name stops start-up
        await anyio.lowlevel.checkpoint()  # or the first request would wait for its imports
        async with self._client:
            yield
