"""The fast way out on Hypercorn: one ready frame, written straight to each transport.

Through ASGI each viewer costs a task's wake-up and a framing. This leans on Hypercorn's private
attributes. Where they are not as expected, the log says so once and the socket goes through ASGI.
"""

import asyncio
import socket
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from karada_plugins.transports.websocket.pipes import Send

_TEXT, _BINARY, _PING = 0x81, 0x82, 0x89
_UNSENT_IN_KERNEL = 64 * 1024


def _frame(opcode: int, payload: bytes) -> bytes:
    size = len(payload)
    if size < 126:
        return struct.pack("!BB", opcode, size) + payload
    if size < 65_536:
        return struct.pack("!BBH", opcode, 126, size) + payload
    return struct.pack("!BBQ", opcode, 127, size) + payload


@lru_cache(maxsize=1)
def _text_frame(text: str) -> bytes:
    return _frame(_TEXT, text.encode())


def cut_long_messages(send: Send, message_bytes: int) -> None:
    """Cut a message just past the limit, so that the session can refuse it by name.

    Without this, Hypercorn closes the socket.
    """
    with suppress(AttributeError):
        stream = send.__self__  # type: ignore[attr-defined]
        buffer, extend = stream.buffer, stream.buffer.extend

        def extend_within_limit(part: Any) -> None:
            extend(replace(part, data=part.data[: message_bytes + 1 - buffer.length]))

        if isinstance(buffer.length, int):
            buffer.extend = extend_within_limit


class DirectPipe:
    def __init__(self, stream: Any, writer: asyncio.StreamWriter) -> None:
        self._stream, self._writer, self._transport = stream, writer, writer.transport
        self.backlog = self._transport.get_write_buffer_size
        self._heard = True
        # Hypercorn keeps pongs to itself, so listen in on all that arrives.
        self._receive_data = stream.connection.receive_data
        stream.connection.receive_data = self._hear
        # Else the kernel would queue megabytes of a file ahead of the next state message.
        with suppress(AttributeError, OSError):
            option = socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_IN_KERNEL
            writer.get_extra_info("socket").setsockopt(*option)

    @classmethod
    def of(cls, send: Send) -> "DirectPipe | None":
        """The pipe behind an accepted socket's `send`, if that is Hypercorn's own, on HTTP/1."""
        with suppress(AttributeError):
            stream = send.__self__  # type: ignore[attr-defined]
            protocol = stream.send.__self__
            writer = protocol.send.__self__.writer
            names = type(stream).__name__, type(protocol).__name__, type(stream.closed)
            if names == ("WSStream", "H11Protocol", bool) and type(writer) is asyncio.StreamWriter:
                return cls(stream, writer)
        return None

    @staticmethod
    def is_expected(scope: Mapping[str, Any], send: Send) -> bool:
        """Whether this is a socket that `of` should have found its way into."""
        on_hypercorn = getattr(send, "__module__", "").startswith("hypercorn.")
        return on_hypercorn and scope.get("http_version") == "1.1"

    def write(self, data: str | bytes) -> None:
        self._write(_text_frame(data) if isinstance(data, str) else _frame(_BINARY, data))

    async def drained(self) -> None:
        with suppress(OSError, RuntimeError):
            await self._writer.drain()

    def pulse(self) -> bool:
        heard, self._heard = self._heard, False
        self._write(_frame(_PING, b""))
        return heard

    def abort(self) -> None:
        self._transport.abort()

    def _write(self, frame: bytes) -> None:
        if not (self._stream.closed or self._transport.is_closing()):
            self._transport.write(frame)

    def _hear(self, data: bytes | None) -> None:
        self._heard = True
        self._receive_data(data)
