"""Running a host on Hypercorn, inside any asyncio program."""

import asyncio
import errno
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import hypercorn.asyncio
import hypercorn.config

from karada_host.config.model import ConfigLike
from karada_host.errors import StartupError
from karada_host.host import Host, create_app
from karada_host.web.access import local_name
from karada_host.web.asgi import App
from karada_host.web.windows import keep_listening

BACKLOG = 4096  # every viewer reconnects at once after a restart
GRACE_S = 0.3
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


@asynccontextmanager
async def serve(
    config: ConfigLike | Host = None, *, plugins: Mapping[str, object] | None = None
) -> AsyncIterator[Host]:
    """Serve a host for as long as the block runs. `host.url` says where."""
    if isinstance(config, Host):
        host = config
    else:
        host = await asyncio.to_thread(create_app, config, plugins=plugins)
    async with listening(host, host, host.__aexit__):
        yield host


@asynccontextmanager
async def listening(
    host: Host, app: App, stop_host: Callable[[], Awaitable[None]]
) -> AsyncIterator[None]:
    """Start `host`, and serve `app` at its address."""
    settings = host.config.server
    with _listen(settings.host, settings.port) as listener:
        name = local_name(settings.host)
        host.url = f"http://{name}:{listener.getsockname()[1]}{settings.root_path}"
        stop = asyncio.Event()
        keep_listening(asyncio.get_running_loop())
        try:
            await host.__aenter__()
            options = _options(listener.detach(), host.config.limits.json_bytes)
            server = asyncio.create_task(
                hypercorn.asyncio.serve(cast(Any, app), options, shutdown_trigger=stop.wait)
            )
        except BaseException:
            await host.__aexit__()
            raise
    try:
        yield
    finally:
        await stop_host()  # first, since Hypercorn would wait for the viewers to leave
        stop.set()
        await asyncio.wait([server], timeout=2 * GRACE_S)
        server.cancel()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise StartupError(f"port {port} is in use: pick another with --port") from None
        raise StartupError(f"cannot listen on {host!r}, port {port}: {error}") from None
    # Connections inherit these: no waiting to fill a packet, and a peer that vanished is found.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEP_ALIVE.items():
        with suppress(AttributeError, OSError):  # older systems lack some
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return listener


def _options(descriptor: int, json_bytes: int) -> hypercorn.config.Config:
    options = hypercorn.config.Config()
    options.bind = [f"fd://{descriptor}"]
    options.backlog = BACKLOG
    options.graceful_timeout = GRACE_S
    options.include_server_header = False
    options.errorlog = logging.getLogger("hypercorn.error")
    options.websocket_max_message_size = json_bytes + 1  # so that a session can name the limit
    return options
