"""Replies from any OpenAI-compatible endpoint."""

from collections.abc import AsyncIterator

from karada_host import Context, hookimpl
from karada_plugins.contracts import Responder
from karada_plugins.llm.responder import ModelResponder
from karada_plugins.llm.settings import Settings


@hookimpl
def karada_settings() -> type[Settings]:
    return Settings


@hookimpl
def karada_services(ctx: Context[Settings]) -> dict[type, object]:
    return {Responder: ModelResponder(ctx)}


@hookimpl
async def karada_lifespan(ctx: Context[Settings]) -> AsyncIterator[None]:
    model = next(each for each in ctx.services(Responder) if isinstance(each, ModelResponder))
    async with model.server.client:
        yield
