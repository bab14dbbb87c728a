"""A socket's way out, through plain ASGI. It works on any server."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol

Send = Callable[[dict[str, Any]], Awaitable[None]]


class Pipe(Protocol):
    def backlog(self) -> int:
        """The bytes written that the viewer has not yet been handed."""

    def write(self, data: str | bytes) -> None:
        """Send one frame, without waiting."""

    async def drained(self) -> None: ...

    def pulse(self) -> bool:
        """Whether the viewer has sent anything since the last call. It also pings the viewer."""

    def abort(self) -> None:
        """Give up on what is unsent."""


class QueuedPipe:
    """It has a task only while it has something to send."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._frames: deque[str | bytes] = deque()
        self._bytes = 0
        self._task: asyncio.Task[None] | None = None

    def backlog(self) -> int:
        return self._bytes

    def write(self, data: str | bytes) -> None:
        self._frames.append(data)
        self._bytes += len(data)
        self._task = self._task or asyncio.create_task(self._pump())

    async def drained(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    def pulse(self) -> bool:
        return True  # ASGI has no ping: that is left to the server, and to TCP's keep-alive

    def abort(self) -> None:
        if self._task:
            self._task.cancel()

    async def _pump(self) -> None:
        with suppress(Exception):  # the viewer has gone, which the reading side learns too
            while self._frames:
                data = self._frames.popleft()
                kind = "text" if isinstance(data, str) else "bytes"
                await self._send({"type": "websocket.send", kind: data})
                self._bytes -= len(data)
        self._frames.clear()
        self._bytes, self._task = 0, None
