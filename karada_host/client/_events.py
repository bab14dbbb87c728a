"""The stream of events: a viewer's socket that comes back after an outage."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Collection, Generator
from typing import Any

from websockets.asyncio.client import connect as connect_async
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from karada_host.client._sender import Sender
from karada_host.errors import KaradaError

FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 5.0

_FOR_GOOD = (401, 403, 404)


class Stream:
    def __init__(self, sender: Sender, types: Collection[str], strict: bool) -> None:
        self._sender, self._types, self._strict = sender, types, strict
        self._url = sender.address.locate("/api/karada/ws").replace("http", "ws", 1)
        self._options: dict[str, Any] = {
            "additional_headers": sender.address.headers,
            "proxy": None,
            "max_size": None,
            "close_timeout": 0.25,
        }
        self._retry_s = FIRST_RETRY_S

    def read(self) -> Generator[dict[str, Any], None, None]:
        while True:
            try:
                with connect(self._url, **self._options) as socket:
                    while True:
                        if event := self._wanted(socket.recv()):
                            yield event
            except (OSError, WebSocketException) as error:
                time.sleep(self._pause(error))

    async def read_async(self) -> AsyncGenerator[dict[str, Any], None]:
        while True:
            try:
                async with connect_async(self._url, **self._options) as socket:
                    while True:
                        if event := self._wanted(await socket.recv()):
                            yield event
            except (OSError, WebSocketException) as error:
                await asyncio.sleep(self._pause(error))

    def _wanted(self, text: str | bytes) -> dict[str, Any] | None:
        self._retry_s = FIRST_RETRY_S
        event: dict[str, Any] = json.loads(text)
        return event if not self._types or event["type"] in self._types else None

    def _pause(self, error: Exception) -> float:
        """How long to wait before the next try. What no waiting would mend is raised."""
        address = self._sender.address
        if isinstance(error, ConnectionClosed) and error.rcvd:
            if (status := error.rcvd.code - 4000) in _FOR_GOOD:
                raise KaradaError(error.rcvd.reason, status) from None
        elif isinstance(error, InvalidStatus) and error.response.status_code in _FOR_GOOD:
            raise KaradaError(f"{address.url}: {error}", error.response.status_code) from None
        if self._strict:
            raise address.unreachable(error) from None
        self._sender.complain(address.unreachable(error))
        pause_s, self._retry_s = self._retry_s, min(self._retry_s * 2, LONGEST_RETRY_S)
        return pause_s
