"""The HTTP API under `/api`, and the documents that describe it."""

from quart import Blueprint

from karada_host import hookimpl
from karada_plugins.transports.rest import actions, discovery, replies, schemas, state


@hookimpl
def karada_routes() -> list[Blueprint]:
    return [state.routes, actions.routes, replies.routes, discovery.routes, schemas.routes]
