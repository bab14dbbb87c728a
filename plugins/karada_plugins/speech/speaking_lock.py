"""Whose turn it is to speak.

Each utterance that is ready holds a `talk` context, and the oldest holds the lock. All nodes see
the contexts in one order, and a dead node's end by themselves, so that is the whole protocol.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from karada_host import Clock, KaradaError, KaradaStateServer

SOURCE = "voice"
GLANCE_S = 0.1
"""Nothing announces the end of another node's context, so one who waits looks this often."""


class SpeakingLock:
    def __init__(self, server: KaradaStateServer, clock: Clock) -> None:
        self._server, self._clock = server, clock
        self._own: set[str] = set()
        self._left = asyncio.Event()

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[str]:
        mine = ""
        try:
            async with self._server.speech(SOURCE) as mine:
                self._own.add(mine)
                await self.wait(mine)
                yield mine
        finally:
            self._own.discard(mine)
            self._left.set()
            self._left = asyncio.Event()

    async def confirm(self, mine: str) -> None:
        """A node that stalled past its lease has lost the lock, and may not have heard yet."""
        await self._server.sync()
        if all(each.context_id != mine for each in self._server.get_contexts()):
            raise KaradaError(f"the speech's context {mine} was ended", 409)

    async def wait(self, mine: str | None = None) -> None:
        """Until nobody is ahead of the context `mine`, or with none until nobody speaks."""
        while (oldest := self._oldest()) not in (mine, None):
            if oldest in self._own:
                await self._left.wait()
                continue
            with suppress(TimeoutError):
                async with self._clock.timeout(GLANCE_S):
                    await self._left.wait()

    def _oldest(self) -> str | None:
        ids = (
            each.context_id for each in self._server.get_contexts()[::-1] if each.source == SOURCE
        )
        return next((id_ for id_ in ids if id_.startswith("speech-")), None)
