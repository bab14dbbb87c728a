"""Keeping a listener open on Windows' event loop.

There, asyncio closes a listening socket for good when a connection is reset before it has been
accepted (CPython's bug 93821). A browser tab that closes at the wrong moment is enough.
"""

import asyncio
import socket
from typing import Any

RETRY_S = 0.001


def keep_listening(loop: asyncio.AbstractEventLoop) -> None:
    """Have the loop accept the next connection after one that failed. Elsewhere it does nothing."""
    proactor = getattr(loop, "_proactor", None)
    if proactor is None or "accept" in vars(proactor):
        return
    accept_once = proactor.accept

    async def accept(listener: socket.socket) -> Any:
        while True:
            try:
                return await accept_once(listener)
            except OSError:  # Windows has many codes for a peer that has gone
                if listener.fileno() == -1:
                    raise
            await asyncio.sleep(RETRY_S)

    proactor.accept = lambda listener: loop.create_task(accept(listener))


def is_failed_accept(context: dict[str, Any]) -> bool:
    """Whether the loop is reporting such a connection, which it does in a task of its own."""
    return isinstance(context.get("exception"), OSError) and "accept_coro" in repr(
        context.get("future")
    )
