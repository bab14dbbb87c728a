"""Keeping a listener open on Windows' event loop.

There, asyncio closes a listening socket for good when a connection is reset before it has been
accepted (CPython's bug 93821). A browser tab that closes at the wrong moment is enough.
"""

import asyncio
import socket
from typing import Any

_PEER_HAS_GONE = {64, 121, 1236, 10053, 10054, 10057}
"""Windows' codes for a name that was deleted, a time-out, and a connection that is no more."""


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
            except OSError as error:
                code = getattr(error, "winerror", None)
                gone = isinstance(error, ConnectionError) or code in _PEER_HAS_GONE
                if not gone or listener.fileno() == -1:
                    raise

    proactor.accept = lambda listener: loop.create_task(accept(listener))
