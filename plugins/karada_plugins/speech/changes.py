"""Waiting for something to change, or for a time."""

import asyncio
import math

from karada_host import Clock


class Changes:
    """Wakes all who wait. They then look again at whatever they were waiting for."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._next = asyncio.Event()
        self.count = 0
        """One who awaits other things between looking and waiting can tell that it missed some."""

    def notify(self) -> None:
        self.count += 1
        self._next.set()
        self._next = asyncio.Event()

    async def wait(self, seconds: float = math.inf) -> None:
        """Until the next change, or for so many seconds."""
        if seconds == math.inf:
            await self._next.wait()
            return
        timer = self._clock.call_later(seconds, self.notify)
        try:
            await self._next.wait()
        finally:
            timer.cancel()
