"""Once-only jobs, such as bots. Each runs only while this node is sure that no other does."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable

from karada_plugins.cluster.outbox import Outbox
from karada_plugins.cluster.store import Write


class Jobs:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._wanted: dict[str, asyncio.Event] = {}
        self._running: dict[str, asyncio.Timeout] = {}
        self._sure_until = 0.0

    def wanted(self) -> list[str]:
        """The posts that this node is waiting for."""
        return [post for post, granted in self._wanted.items() if not granted.is_set()]

    async def run(
        self, post: str, work: Callable[[], Awaitable[object]], on_wanting: Callable[[], None]
    ) -> None:
        async with self._turns[post]:
            try:
                while True:
                    self._wanted[post] = granted = asyncio.Event()
                    on_wanting()
                    await granted.wait()
                    if self._wanted[post] is granted and await self._while_sure(post, work):
                        return
            finally:
                del self._wanted[post]
                self._outbox.put(Write("release", post))

    def grant(self, post: str) -> None:
        if post in self._wanted:
            self._wanted[post].set()
        self.release_unless_wanted(post)

    def release_unless_wanted(self, post: str) -> None:
        if post not in self._wanted:
            self._outbox.put(Write("release", post))

    def revoke(self, post: str) -> None:
        if (granted := self._wanted.get(post)) and granted.is_set():
            self._wanted[post] = asyncio.Event()
        if (scope := self._running.get(post)) and not scope.expired():
            scope.reschedule(0)
            del self._running[post]

    def revoke_all(self) -> None:
        for post in self._wanted:
            self.revoke(post)

    def extend(self, sure_until: float) -> None:
        """The node's lease holds until this moment of `time.perf_counter`, at least."""
        self._sure_until = sure_until
        for scope in self._running.values():
            if not scope.expired():
                scope.reschedule(self._on_loop_clock())

    async def _while_sure(self, post: str, work: Callable[[], Awaitable[object]]) -> bool:
        """Whether the work came to its own end."""
        if time.perf_counter() >= self._sure_until:
            return False
        scope = asyncio.timeout_at(self._on_loop_clock())
        try:
            async with scope:
                self._running[post] = scope
                await work()
        except TimeoutError:
            if not scope.expired():
                raise
        finally:
            self._running.pop(post, None)
        return not scope.expired()

    def _on_loop_clock(self) -> float:
        return asyncio.get_running_loop().time() + self._sure_until - time.perf_counter()
