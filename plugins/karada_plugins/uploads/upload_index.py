"""Keeping what plays in step with the uploads on disk, on every node, and expiring them."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from karada_host import Context, KaradaError, Message
from karada_plugins.kit.skin_writing import discard, recover
from karada_plugins.uploads.meta import Upload, read_uploads
from karada_plugins.uploads.promotion import Kept
from karada_plugins.uploads.settings import Settings

T = TypeVar("T")

NOTICE = "uploads_changed"
_LONGEST_WAIT_S = 86_400
"""Timers stand still while the machine sleeps, so a long one would be late by all of it."""


class UploadIndex:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx = ctx
        self.kept: Kept = {}
        self._node = secrets.token_hex(4)
        self._playing: list[Upload] = []
        self._reading, self._writing = asyncio.Lock(), asyncio.Lock()
        self._cancel_expiry: Callable[[], None] = lambda: None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        ctx = self._ctx
        try:
            if await asyncio.to_thread(recover, ctx.assets.skins_dir):
                await ctx.assets.refresh()
        except KaradaError as error:
            ctx.log.warning("an interrupted upload or promotion cannot be finished: %s", error)
        stop_listening = ctx.server.listen(self._hear)
        try:
            await self.catch_up()
            yield
        finally:
            stop_listening()
            self._cancel_expiry()

    async def change(self, write: Callable[[], T], *, skins: bool = False) -> T:
        """Run `write` off the loop, and show its result. `skins` if it writes outside `temp`."""

        async def carry_out() -> T:
            async with self._writing:
                result = await asyncio.to_thread(write)
            # As a task, it is tried again until the link is back: the change has been made.
            notice = {"type": NOTICE, "node": self._node, "skins": skins}
            self._ctx.spawn(partial(self._ctx.server.publish, notice, "plugins"))
            await self.catch_up(skins)
            return result

        # A caller that hangs up cannot stop the thread, so what it writes must still show.
        work = asyncio.create_task(carry_out())
        work.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(work)

    async def catch_up(self, skins: bool = False) -> list[Upload]:
        """The uploads as the disk has them now, newest first, less those that have expired."""
        ctx = self._ctx
        async with self._reading:
            uploads = await asyncio.to_thread(self._read_and_expire, ctx.server.now())
            if uploads != self._playing:
                old, new = ([each.folder for each in held] for held in (self._playing, uploads))
                await ctx.assets.swap_temporary_search_paths(old, new)
                self._playing = uploads
            self._await_expiry()
        if skins:
            await ctx.assets.refresh()
        return uploads

    def _hear(self, message: Message) -> None:
        # A node that was cut off gets no notices again, but it does learn that the skin changed.
        said = message.payload
        if message.type == NOTICE and said.get("node") != self._node:
            self._ctx.spawn(partial(self.catch_up, bool(said.get("skins"))))
        elif message.type == "skin":
            self._ctx.spawn(self.catch_up)

    def _read_and_expire(self, now: float) -> list[Upload]:
        ctx, kept = self._ctx, []
        for upload in read_uploads(ctx.assets.skins_dir):
            expires_at = upload.expires_at(ctx.settings.ttl_days)
            if expires_at is None or expires_at.timestamp() > now:
                kept.append(upload)
                continue
            try:
                discard(ctx.assets.skins_dir, upload.folder)
                ctx.log.info("the upload %r has expired", upload.folder.name)
            except KaradaError as error:
                ctx.log.warning("the upload %r has expired, but %s", upload.folder.name, error)
        return kept

    def _await_expiry(self) -> None:
        """Each node has its own timer, since removing an upload twice does no harm."""
        ctx = self._ctx
        self._cancel_expiry()
        ends = (upload.expires_at(ctx.settings.ttl_days) for upload in self._playing)
        if first := min(filter(None, ends), default=None):
            wait_s = min(first.timestamp() - ctx.server.now(), _LONGEST_WAIT_S)
            timer = ctx.clock.call_later(wait_s, partial(ctx.spawn, self.catch_up))
            self._cancel_expiry = timer.cancel
