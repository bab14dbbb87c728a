"""What a socket has sent and the listener has not yet taken, and the limit on its rate."""

import asyncio
from collections import deque
from dataclasses import dataclass

from karada_host import Clock, KaradaError
from karada_plugins.listen.turns import Signal

PIECE_S = 0.25
"""The most sound that is taken at once."""
FASTEST = 4
"""Times real time, once the burst is used up."""
BURST_S = 120.0
LEAST_COST_S = 0.004
"""What a message counts as, however little it holds."""


@dataclass
class Sound:
    pcm: bytes
    arrived_at: float


class Inbox:
    def __init__(self, clock: Clock, rate: int) -> None:
        self._clock, self._bytes_a_second = clock, 2 * rate
        self._items: deque[Sound | Signal | None] = deque()
        self._filled = asyncio.Event()
        self._allowance_s, self._counted_at, self._backlog_s = BURST_S, clock.now(), 0.0

    def __bool__(self) -> bool:
        return bool(self._items)

    def count(self, size: int) -> None:
        """Count a message of so many bytes, and refuse it if the socket sends too much."""
        now = self._clock.now()
        earned_s, self._counted_at = FASTEST * (now - self._counted_at), now
        self._allowance_s = min(BURST_S, self._allowance_s + earned_s) - self._cost_s(size)
        if self._allowance_s < 0:
            cause = f"sound came at over {FASTEST} times real time: check `rate`, or POST a file"
            raise KaradaError(cause, 429)
        if self._backlog_s > 2 * BURST_S:
            raise KaradaError("the server cannot keep up with this much sound", 429)

    def put_sound(self, pcm: bytes, arrived_at: float) -> None:
        size = round(PIECE_S * self._bytes_a_second)
        for start in range(0, len(pcm), size):
            self.put(Sound(pcm[start : start + size], arrived_at))

    def put(self, item: Sound | Signal | None) -> None:
        """`None` says that nothing more will come."""
        self._items.append(item)
        self._backlog_s += self._cost_s(len(item.pcm) if isinstance(item, Sound) else 0)
        self._filled.set()

    async def take(self) -> Sound | Signal | None:
        while not self._items:
            self._filled.clear()
            await self._filled.wait()
        item = self._pop()
        # Frames that have piled up go together, which is how a busy machine catches up.
        while isinstance(item, Sound) and self._items:
            more = self._items[0]
            if not isinstance(more, Sound) or self._cost_s(len(item.pcm + more.pcm)) > PIECE_S:
                break
            item = Sound(item.pcm + more.pcm, more.arrived_at)
            self._pop()
        return item

    def _pop(self) -> Sound | Signal | None:
        item = self._items.popleft()
        self._backlog_s -= self._cost_s(len(item.pcm) if isinstance(item, Sound) else 0)
        return item

    def _cost_s(self, size: int) -> float:
        return max(LEAST_COST_S, size / self._bytes_a_second)
