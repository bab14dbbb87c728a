"""One epoch of deciding for one avatar. Nothing decided counts until Redis has committed it."""

import asyncio
import logging
from collections.abc import Callable

from karada_host.link import Leader
from karada_plugins.cluster.outbox import Outbox
from karada_plugins.cluster.store import Write, record

log = logging.getLogger("karada.cluster")

SHORTEST_TAIL_BYTES = 8 * 1024
TIMER_GRAIN_S = 0.001


class Leadership:
    def __init__(
        self, post: str, epoch: int, leader: Leader, outbox: Outbox, now: Callable[[], float]
    ) -> None:
        self.epoch = epoch
        self._post, self._leader, self._outbox, self._now = post, leader, outbox, now
        self._last_asked: dict[str, int] = {}
        self._tail_allowance = 0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = float("inf")

    def handle(self, node: str, number: int, command: str) -> None:
        if number <= self._last_asked.get(node, 0):
            return  # sent again, by a node that could not tell whether it had arrived
        self._last_asked[node] = number
        try:
            outcome, events = self._leader.handle(command, self._now())
        except Exception as error:  # such as a command from a newer Karada
            log.exception("%s: a command from node %s failed", self._post, node)
            self._commit(None, [node, number, None, type(error).__name__])
        else:
            self._commit(events, [node, number, outcome, None])

    def review(self) -> None:
        self._commit(self._leader.review(self._now()))

    def end(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _tick(self) -> None:
        self._timer, self._timer_at = None, float("inf")
        self._commit(self._leader.tick(self._now()))

    def _commit(self, events: str | None, answer: list[object] | None = None) -> None:
        if events or answer:
            text = record("told", self._post, events, answer)
            seq = self._leader.seq if events else ""
            self._outbox.put(Write("commit", self._post, self.epoch, seq, text))
            if events:
                self._keep_tail_short(len(text))
        self._arm()

    def _keep_tail_short(self, added: int) -> None:
        """A new dump once the events outweigh the last, so dumps at most double the traffic."""
        self._tail_allowance -= added
        if self._tail_allowance < 0:
            dump = self._leader.dump()
            self._tail_allowance = max(len(dump), SHORTEST_TAIL_BYTES)
            self._outbox.put(Write("save", self._post, self.epoch, self._leader.seq, dump))

    def _arm(self) -> None:
        deadline = self._leader.next_deadline()
        if deadline is not None and deadline < self._timer_at:
            self.end()
            wait_s = deadline - self._now() + TIMER_GRAIN_S
            self._timer = asyncio.get_running_loop().call_later(wait_s, self._tick)
            self._timer_at = deadline
