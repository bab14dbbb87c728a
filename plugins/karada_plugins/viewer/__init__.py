"""The `viewer` plugin: the studio at `/`, and the avatar alone at `/view`."""

from quart import Blueprint

from karada_host import Context, SocketMessage, hookimpl
from karada_plugins.viewer.routes import viewer_routes
from karada_plugins.viewer.staging_routes import StagingChanged


@hookimpl
def karada_routes(ctx: Context) -> Blueprint:
    return viewer_routes(ctx)


@hookimpl
def karada_socket_messages() -> list[SocketMessage]:
    return [SocketMessage(StagingChanged)]
