"""The thread that carries a process's requests to one avatar, in order, and renews its turns.

Callers only ever wait on a future, so nothing that a server or a resolver does can hold them. It
is a thread for async callers too: an agent that blocks its event loop still keeps its turn.
"""

import atexit
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from functools import partial
from typing import Any

from karada_host.client._connection import UNREACHABLE, Address, Connection
from karada_host.client._lease import RENEW_S, Lease
from karada_host.errors import KaradaError, describe

log = logging.getLogger("karada.client")

Request = Callable[[Connection], dict[str, Any]]
Answer = dict[str, Any] | KaradaError

TIMEOUT_S = 10.0
LINGER_S = 2.0
FAREWELL_S = 1.0
BACKLOG = 1000


class Sender:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.late = False
        """A caller has given up waiting, and the server has not caught up since."""
        self._changed = threading.Condition()
        self._requests: deque[tuple[Request, Future[Answer]]] = deque()
        self._leases: set[Lease] = set()
        self._renew_at = 0.0
        self._round: Future[Answer] | None = None
        self._running = False
        self._latest: Future[Answer] | None = None
        self._complaint: str | None = None

    def send(self, request: Request) -> Future[Answer]:
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()  # a caller that gives up does not take it back
        with self._changed:
            if len(self._requests) >= BACKLOG:
                cause = f"{BACKLOG} requests already wait for Karada at {self.address.url}"
                answer.set_result(KaradaError(cause, 429))
                return answer
            self._requests.append((request, answer))
            self._latest = answer
            self._changed.notify()
            if not self._running:
                with suppress(RuntimeError):  # no thread is to be had, as while Python exits
                    threading.Thread(target=self._run, name="karada client", daemon=True).start()
                    self._running = True
        return answer

    def move(self, lease: Lease, phase: str) -> Future[Answer]:
        """Take a turn to `phase`, and keep it there."""
        with self._changed:
            lease.wanted = phase
            if not self._leases:
                self._renew_at = time.monotonic() + RENEW_S
            (self._leases.add if lease.open else self._leases.discard)(lease)
            return self.send(partial(lease.move, phase))

    def send_apart(self, request: Request, timeout: float) -> Future[Answer]:
        """Make a slow request after those before it, on a connection that holds up no later one."""
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()

        def run(earlier: Future[Answer] | None) -> None:
            wait([earlier] if earlier else [], TIMEOUT_S)
            with closing(Connection(self.address, timeout)) as line:
                answer.set_result(_attempt(request, line))

        threading.Thread(target=run, args=[self.unsent], name="karada client", daemon=True).start()
        return answer

    def track(self, delivery: Future[Answer]) -> None:
        """Have later calls, `close` and the program's exit wait a little for a socket's data."""

        def hold(_: Connection) -> dict[str, Any]:
            wait([delivery], FAREWELL_S)
            return {}

        self.send(hold)

    @property
    def unsent(self) -> Future[Answer] | None:
        """The last request, unless all have been answered."""
        latest = self._latest
        return latest if latest and not latest.done() else None

    def complain(self, error: KaradaError) -> None:
        """Once for each outage or repeated fault, however often the agent calls."""
        if self._complaint != str(error):
            self._complaint = str(error)
            log.warning("%s (the agent goes on)", error)

    def _run(self) -> None:
        line = Connection(self.address, TIMEOUT_S)
        while job := self._next():
            request, future = job
            self._deliver(_attempt(request, line), future)
        line.close()

    def _next(self) -> tuple[Request, Future[Answer]] | None:
        """The next request, or `None` when there has been nothing to do for a while."""
        with self._changed:
            if not (self._requests or self._leases):
                self._changed.wait(LINGER_S)
            while self._leases and not self._requests:
                self._changed.wait(self._renew_at - time.monotonic())
                self._renew()
            self._renew()
            self._running = bool(self._requests)
            return self._requests.popleft() if self._requests else None

    def _renew(self) -> None:
        """Queue a round of renewals if it is due, and the last one is through."""
        if time.monotonic() >= self._renew_at and (self._round is None or self._round.done()):
            self._renew_at = time.monotonic() + RENEW_S
            for lease in self._leases:
                self._round = self.send(partial(lease.move, lease.wanted))

    def _deliver(self, answer: Answer, future: Future[Answer]) -> None:
        futures = [future]
        with self._changed:
            if isinstance(answer, KaradaError) and answer.status == UNREACHABLE:
                # Said after an outage, these would be stale. Open turns come back by renewal.
                futures += [waiting for _, waiting in self._requests]
                self._requests.clear()
            elif answer and not self._requests:  # an empty one came from no request
                self.late = False
                if isinstance(answer, dict):
                    self._complaint = None
        for each in futures:
            each.set_result(answer)


def _attempt(request: Request, line: Connection) -> Answer:
    try:
        return request(line)
    except KaradaError as error:
        return error
    except Exception as error:  # an argument that is not JSON, or an answer not Karada's
        return KaradaError(describe(error))


_senders: dict[Address, Sender] = {}


def sender_to(address: Address) -> Sender:
    """Clients of one avatar share a sender, so `Client()` is free and an outage is found once."""
    return _senders.get(address) or _senders.setdefault(address, Sender(address))


@atexit.register
def _finish() -> None:
    """A short script's last words still leave."""
    deadline = time.monotonic() + FAREWELL_S
    for sender in list(_senders.values()):
        if unsent := sender.unsent:
            wait([unsent], max(deadline - time.monotonic(), 0))


if hasattr(os, "register_at_fork"):  # a child has the senders, but not their threads
    os.register_at_fork(after_in_child=_senders.clear)
