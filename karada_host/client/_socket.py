"""A socket that carries one reply or one sound. Its threads send and read, so no caller waits."""

import json
import threading
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from karada_host.client._sender import TIMEOUT_S, Answer, Sender
from karada_host.errors import KaradaError

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

Frame = dict[str, Any] | bytes

PING_S = 5.0


class Socket:
    """Sends frames in order until the server says `finished`, or fails."""

    def __init__(self, sender: Sender, path: str, query: dict[str, object]) -> None:
        self.finished = promise()
        """The server's `finished` message, or why there will be none."""
        self._sender, self._path, self._query = sender, path, query
        self._changed = threading.Condition()
        self._outbox: deque[Frame] = deque()
        self.finished.add_done_callback(self._wake)

    def open(self) -> Future[Answer]:
        """Connect, after the calls that were made before."""
        opened = self._sender.send(lambda _: self._connect())
        opened.add_done_callback(self._check_opened)
        return opened

    def send(self, frame: Frame) -> None:
        with self._changed:
            if not self.finished.done():
                self._outbox.append(frame)
                self._changed.notify()

    def _take(self) -> Frame | None:
        """The next frame, or `None` after waiting a while for one. The lock is held."""
        if self._outbox:
            return self._outbox.popleft()
        self._changed.wait()
        return None

    def _hear(self, message: dict[str, Any]) -> None:
        if message["type"] == "finished":
            settle(self.finished, message)
        elif message["type"] == "error":
            settle(self.finished, KaradaError(message["message"]))

    def _connect(self) -> dict[str, Any]:
        from websockets.exceptions import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        address = self._sender.address
        url = address.locate(self._path).replace("http", "ws", 1)
        url += ("&" if address.avatar else "?") + urlencode(self._query)
        try:
            socket = connect(
                url,
                additional_headers=address.headers,
                proxy=None,
                compression=None,
                open_timeout=TIMEOUT_S,
                ping_interval=PING_S,
                ping_timeout=TIMEOUT_S,
                close_timeout=0.25,
            ).__enter__()
        except InvalidStatus as error:
            raise KaradaError(f"{address.url}: {error}", error.response.status_code) from None
        except (OSError, WebSocketException) as error:
            raise address.unreachable(error) from None
        for work in (self._read, self._write):
            threading.Thread(target=work, args=[socket], name="karada stream", daemon=True).start()
        return {"status": "ok"}

    def _check_opened(self, opened: Future[Answer]) -> None:
        if isinstance(error := opened.result(), KaradaError):
            settle(self.finished, error)

    def _write(self, socket: "ClientConnection") -> None:
        from websockets.exceptions import ConnectionClosed

        with suppress(ConnectionClosed):  # the reader learns why
            while not self.finished.done():
                with self._changed:
                    frame = None if self.finished.done() else self._take()
                if frame is not None:
                    socket.send(frame if isinstance(frame, bytes) else json.dumps(frame))
        socket.close()

    def _read(self, socket: "ClientConnection") -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            while not self.finished.done():
                self._hear(json.loads(socket.recv()))
        except Exception as error:
            close = error.rcvd if isinstance(error, ConnectionClosed) else None
            if close and close.code >= 4400:
                settle(self.finished, KaradaError(close.reason, close.code - 4000))
            else:
                settle(self.finished, self._sender.address.unreachable(error))

    def _wake(self, _: object) -> None:
        with self._changed:
            self._outbox.clear()
            self._changed.notify()


def promise() -> Future[Answer]:
    """A future that a caller who gives up waiting cannot cancel."""
    future: Future[Answer] = Future()
    future.set_running_or_notify_cancel()
    return future


def settle(future: Future[Answer], answer: Answer) -> Future[Answer]:
    """Give a future its answer, unless it has one."""
    with suppress(InvalidStateError):
        future.set_result(answer)
    return future
