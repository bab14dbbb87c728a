"""Calls into other people's code: in order, bounded, and at nobody else's expense."""

import asyncio
import inspect
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from karada_host.config.clock import Clock
from karada_host.config.logs import report

log = logging.getLogger("karada")

TIMEOUT_S = 10.0


class CallQueue:
    """It has a task only while it has calls to make."""

    def __init__(
        self,
        name: str,
        clock: Clock,
        *,
        limit: int = 1000,
        timeout_s: float = TIMEOUT_S,
        on_error: Callable[[BaseException], None] | None = None,
    ) -> None:
        self.name = name
        self._clock, self._limit, self._timeout_s = clock, limit, timeout_s
        self._on_error = on_error or (lambda error: report(log, name, error))
        self._calls: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._task: asyncio.Task[None] | None = None

    @property
    def full(self) -> bool:
        return len(self._calls) >= self._limit

    def post(self, call: Callable[..., object], *args: Any) -> None:
        if self.full:
            log.warning("%s is %d calls behind; they are dropped", self.name, self._limit)
            self._calls.clear()
        self._calls.append((call, args))
        if self._task is None:
            try:
                self._task = asyncio.get_running_loop().create_task(self._drain(), name=self.name)
            except RuntimeError:  # no loop yet: the next post takes this call along
                return

    def close(self) -> None:
        self._calls.clear()
        if self._task:
            self._task.cancel()

    async def _drain(self) -> None:
        task = self._task
        try:
            while self._calls:
                call, args = self._calls.popleft()
                try:
                    if inspect.isawaitable(result := call(*args)):
                        await within(self._clock, self._timeout_s, result)
                except (Exception, SystemExit, asyncio.CancelledError) as error:
                    if task and task.cancelling():
                        raise
                    self._on_error(error)
        finally:
            self._task = None


async def within(clock: Clock, seconds: float, work: Awaitable[object]) -> object:
    """Await `work`. A time-out says how long it waited, and one that `work` raises is kept."""
    own: TimeoutError | None = None
    with suppress(TimeoutError):
        async with clock.timeout(seconds):
            try:
                return await work
            except TimeoutError as error:
                own = error
    raise own or TimeoutError(f"no answer within {seconds:g} s")
