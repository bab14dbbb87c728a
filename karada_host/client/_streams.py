"""Replies and sounds that are sent while they are made. `R` is as in `_calls`."""

import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Generic

from karada_host.client._calls import Calls, R
from karada_host.client._sender import Answer, Sender
from karada_host.client._socket import Frame, Socket, promise, settle
from karada_host.errors import KaradaError

FRAME_BYTES = 16_384
AHEAD_S = 5.0
"""How far the sound that is sent may run ahead. The rest waits here, where `clear` drops it."""
MOST_UNPLAYED_S = 3600.0
LEAD_S, MUTED_LEAD_S = 0.1, 0.04
"""How long after it starts or resumes a sound is heard, with the server's default `lead_s`."""

_OK = {"status": "ok"}


class _StreamCalls(Generic[R]):
    """What a reply and a sound have in common."""

    def __init__(self, client: Calls[R], socket: Socket) -> None:
        self._client, self._socket = client, socket
        self._ended = False
        self._outcome = promise()
        socket.finished.add_done_callback(self._conclude)
        socket.open()

    def wait(self) -> R:
        """End it, and wait until it has been played. It is false if it was cut short."""
        self._end()
        return self._client._confirm(self._outcome, forever=True)

    def _send(self, *frames: Frame) -> R:
        if self._ended:
            return self._refuse("the stream has ended, so nothing can be added to it")
        for frame in frames:
            self._socket.send(frame)
        return self._status()

    def _status(self) -> R:
        """At once: true, unless the stream is known to be over."""
        over = self._outcome.done()
        return self._client._confirm(self._outcome if over else settle(promise(), _OK))

    def _refuse(self, cause: str) -> R:
        return self._client._confirm(settle(promise(), KaradaError(cause)))

    def _end(self) -> None:
        if not self._ended:
            self._ended = True
            self._socket.send({"type": "end"})

    def _conclude(self, finished: Future[Answer]) -> None:
        if isinstance(answer := finished.result(), KaradaError):
            if not self._client._strict:  # nobody may be left to ask
                self._client._sender.complain(answer)
            settle(self._outcome, answer)
        else:
            settle(self._outcome, {"status": "interrupted"} if answer.get("interrupted") else _OK)


class _ReplySocket(Socket):
    def __init__(self, sender: Sender, query: dict[str, object]) -> None:
        super().__init__(sender, "/api/karada/reply/stream", query)
        self.received = promise()
        """The server has the whole reply, and needs the socket no longer."""
        self.finished.add_done_callback(lambda done: settle(self.received, done.result()))

    def _hear(self, message: dict[str, Any]) -> None:
        if message["type"] == "received":
            settle(self.received, _OK)
        super()._hear(message)


class ReplyCalls(_StreamCalls[R]):
    _socket: _ReplySocket

    def __init__(self, client: Calls[R], query: Mapping[str, object]) -> None:
        given = {name: value for name, value in query.items() if value is not None}
        super().__init__(client, _ReplySocket(client._sender, given))

    def write(self, text: str | None) -> R:
        """Add text, cut anywhere. It returns at once. `None`, as in some chunks, adds nothing."""
        if not isinstance(text, str | None):
            return self._refuse(f"a reply takes text, not {type(text).__name__}")
        return self._send({"type": "text", "text": text}) if text else self._status()

    @property
    def heard(self) -> str:
        """After `wait`, the text up to the last word that was spoken, without its tags."""
        finished = self._socket.finished
        answer = finished.result() if finished.done() else None
        return str(answer.get("heard") or "") if isinstance(answer, dict) else ""

    def _close(self, *, failed: bool) -> Future[Answer]:
        if failed:
            self._ended = True
            self._socket.send({"type": "clear"})
        self._end()
        self._client._sender.track(self._socket.received)
        return self._socket.received


class _AudioSocket(Socket):
    """Follows the playback by the clock, to send only a little ahead of it."""

    def __init__(self, sender: Sender, rate: int, mute: bool) -> None:
        super().__init__(sender, "/api/karada/audio/stream", {"rate": rate, "mute": int(mute)})
        self.started = promise()
        self.written_s = 0.0
        self._bytes_per_s = 2 * rate
        self._urgent: deque[Frame] = deque()
        self._sent_s = self._played_s = self._measured_at = 0.0
        self._lead_s = MUTED_LEAD_S if mute else LEAD_S
        self._paused = False

    @property
    def played_s(self) -> float:
        if self.finished.done() and isinstance(answer := self.finished.result(), dict):
            return float(answer["played_s"])
        return self._advance()

    def send(self, frame: Frame) -> None:
        with self._changed:
            if isinstance(frame, bytes):
                self.written_s += len(frame) / self._bytes_per_s
            super().send(frame)

    def control(self, kind: str) -> None:
        """Send `pause`, `resume` or `clear` ahead of the sound that still waits."""
        with self._changed:
            self._advance()
            if kind == "resume" and self._paused:
                self._wait_for_lead()
            self._paused = kind != "resume"
            if kind == "clear":  # only an `end` is answered if no sound has been sent yet
                self._outbox = deque([{"type": "end"}])
            self._urgent.append({"type": kind})
            self._changed.notify()

    def _advance(self) -> float:
        with self._changed:
            now = max(time.monotonic(), self._measured_at)
            if self.started.done() and not (self._paused or self.finished.done()):
                self._played_s = min(self._played_s + now - self._measured_at, self._sent_s)
            self._measured_at = now
            return self._played_s

    def _wait_for_lead(self) -> None:
        with self._changed:
            self._measured_at = time.monotonic() + self._lead_s

    def _take(self) -> Frame | None:
        if self._urgent:
            return self._urgent.popleft()
        if self._outbox and isinstance(self._outbox[0], bytes):
            if self._sent_s - self._advance() > AHEAD_S:
                self._changed.wait(0.1)
                return None
            self._sent_s += len(self._outbox[0]) / self._bytes_per_s
        return super()._take()

    def _hear(self, message: dict[str, Any]) -> None:
        if message["type"] == "started":
            self._wait_for_lead()
            settle(self.started, _OK)
        elif message["type"] == "finished" and not self._sent_s and self.written_s:
            message["interrupted"] = True  # it was cleared before the server had any of it
        super()._hear(message)


class AudioCalls(_StreamCalls[R]):
    _socket: _AudioSocket

    def __init__(self, client: Calls[R], rate: int, mute: bool) -> None:
        if not isinstance(rate, int) or rate <= 0:
            raise KaradaError(f"rate: give the samples per second, such as 24000, not {rate!r}")
        self._odd_byte = b""
        super().__init__(client, _AudioSocket(client._sender, rate, mute))

    @property
    def started(self) -> Future[Any]:
        """A future that is done when the sound begins. It never is if the sound does not."""
        return self._socket.started

    @property
    def finished(self) -> Future[Any]:
        """A future that is done when the sound has ended, was cut short or has failed."""
        return self._outcome

    @property
    def interrupted(self) -> bool:
        """Whether it was cut short, or has failed."""
        return self._outcome.done() and self._outcome.result() != _OK

    @property
    def written_s(self) -> float:
        """The seconds of sound that have been written."""
        return self._socket.written_s

    @property
    def played_s(self) -> float:
        """The seconds that have been played: an estimate until the end, then Karada's own count."""
        return self._socket.played_s

    def write(self, pcm: bytes | bytearray | memoryview) -> R:
        """Add 16-bit mono PCM, cut anywhere and at any pace. It returns at once."""
        try:
            view = memoryview(pcm)
        except TypeError:
            return self._refuse(f"sound is 16-bit PCM in bytes, not {type(pcm).__name__}")
        if view.format.lstrip("<=@") not in ("B", "b", "c", "h"):
            return self._refuse(f"sound is 16-bit PCM, not samples of format {view.format!r}")
        if not self._outcome.done() and self.written_s - self.played_s > MOST_UNPLAYED_S:
            return self._refuse("an hour of sound already waits to be played")
        data = self._odd_byte + view.tobytes()
        whole = len(data) - len(data) % 2
        data, self._odd_byte = data[:whole], data[whole:]
        return self._send(*(data[at : at + FRAME_BYTES] for at in range(0, whole, FRAME_BYTES)))

    def caption(self, text: str) -> R:
        """Show a caption from the sound that is written next."""
        return self._send({"type": "caption", "text": str(text)})

    def end(self) -> R:
        """There is no more sound. It does not wait for the rest to be played."""
        self._end()
        return self._status()

    def pause(self) -> R:
        """Fall silent, and keep the place."""
        self._socket.control("pause")
        return self._status()

    def resume(self) -> R:
        """Go on from where it paused."""
        self._socket.control("resume")
        return self._status()

    def clear(self) -> R:
        """Stop at once, and drop what has not been played. That ends the stream."""
        self._clear()
        return self._status()

    def _clear(self) -> None:
        self._ended = True
        self._socket.control("clear")
