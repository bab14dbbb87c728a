"""The HTTP API under `/api`, and the documents that describe it."""

from quart import Blueprint

from karada_host import hookimpl
from karada_plugins.transports.rest import actions, discovery, schemas, state


@hookimpl
def karada_routes() -> list[Blueprint]:
    return [state.routes, actions.routes, discovery.routes, schemas.routes]
