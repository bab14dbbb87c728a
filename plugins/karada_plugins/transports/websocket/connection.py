"""One viewer's socket. However slowly it reads, it costs the others nothing."""

import asyncio
import hashlib
import math
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from karada_host import Context, Message, Session, wire
from karada_plugins.transports.websocket.messages import AssetBegin, AssetEnd
from karada_plugins.transports.websocket.pipes import Pipe, Send

CHUNK_BYTES = 32 * 1024
GOING_AWAY = 1001
OWN_BACKLOG_BYTES = 8 * 1024 * 1024
"""How much further a controller may fall behind with the messages that are for it alone."""


class Settings(BaseModel):
    backlog_bytes: int = Field(
        512 * 1024, ge=128 * 1024, description="How far behind a viewer may fall"
    )
    stuck_s: float = Field(
        30, gt=0, le=86_400, description="How long it may stay that far behind before it is closed"
    )
    ping_s: float = Field(30, gt=0, le=86_400, description="How often a viewer is pinged")


class Connection:
    session: Session

    def __init__(self, ctx: Context[Settings], pipe: Pipe, send: Send) -> None:
        self._ctx, self._pipe, self._send = ctx, pipe, send
        self._limit: float = ctx.settings.backlog_bytes
        self._behind = False
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._handler = asyncio.current_task()
        self.dropped = False

    def deliver(self, message: Message) -> None:
        if not self._behind:
            if self._pipe.backlog() <= self._limit:
                return self._pipe.write(message.text)
            self._behind = True
            self._start("catching up", self._catch_up())
        # No replay brings back what was for this controller alone, such as a reply in its chat.
        if message.session_id and self.session.role == "control" and not self.dropped:
            if self._pipe.backlog() > self._limit + OWN_BACKLOG_BYTES:
                return self._drop("it does not read its own messages")
            self._pipe.write(message.text)
        return None

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """A replay does not count against the limit, or a large one would cause the next."""
        self._limit = math.inf
        yield
        self._limit = self._ctx.settings.backlog_bytes + self._pipe.backlog()

    def check_pulse(self) -> None:
        if not self._pipe.pulse():
            self._drop("it no longer answers")

    def send_files(self, urls: list[str]) -> None:
        """A transfer that is under way gives way to this one."""
        self._start("files", self._send_files(urls))

    def say_goodbye(self) -> None:
        """The session has closed, as when the host stops."""
        self._start("goodbye", self._close())

    def release(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        if self._behind or not self.dropped:  # else its goodbye may still be on the way out
            self._pipe.abort()

    def _start(self, job: str, work: Coroutine[Any, Any, None]) -> None:
        if earlier := self._tasks.get(job):
            earlier.cancel()
        self._tasks[job] = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it begins

    async def _catch_up(self) -> None:
        """What it missed is dropped: once it reads again, it gets the present instead."""
        try:
            async with self._ctx.clock.timeout(self._ctx.settings.stuck_s):
                await self._pipe.drained()
        except TimeoutError:
            self._drop("it stopped reading")
        else:
            self._behind = False
            with self.replaying():
                self.session.replay()

    def _drop(self, why: str) -> None:
        self._ctx.log.info("viewer %s is dropped: %s", self.session.id, why)
        self._pipe.abort()
        self._leave()

    def _leave(self) -> None:
        """Stop waiting for the viewer to say anything more."""
        if self._handler and not self.dropped:
            self.dropped = True
            self._handler.cancel()

    async def _close(self) -> None:
        with suppress(Exception):  # it has gone already
            await self._pipe.drained()
            await self._send({"type": "websocket.close", "code": GOING_AWAY})
        self._leave()

    async def _send_files(self, urls: list[str]) -> None:
        for url in urls:
            try:
                if file := await asyncio.to_thread(self._ctx.assets.file, url):
                    await self._send_file(url, file)
            except OSError as error:
                self.session.send(wire.Error(message=f"{url} cannot be read: {error.strerror}"))

    async def _send_file(self, url: str, file: Path) -> None:
        """One chunk at a time, each once the last has left, so state messages pass between."""
        digest = hashlib.sha256()
        with await asyncio.to_thread(file.open, "rb") as stream:
            size = (await asyncio.to_thread(file.stat)).st_size
            self._pipe.write(AssetBegin(url=url, size=size).model_dump_json())
            while chunk := await asyncio.to_thread(stream.read, CHUNK_BYTES):
                digest.update(chunk)
                await self._pipe.drained()
                self._pipe.write(chunk)
        self._pipe.write(AssetEnd(url=url, hash=f"sha256:{digest.hexdigest()}").model_dump_json())
