"""The link: staying joined to Redis, and picking up again whenever that fails."""

import asyncio
import logging
import os
import re
import secrets
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from redis import exceptions

from karada_host import KaradaError
from karada_host.link import Replica
from karada_plugins.cluster.asks import Asks, settle
from karada_plugins.cluster.clock import SharedClock
from karada_plugins.cluster.follower import AVATAR, JOB, Follower
from karada_plugins.cluster.outbox import Outbox
from karada_plugins.cluster.settings import Settings
from karada_plugins.cluster.store import Place, Record, Store, Write, record

log = logging.getLogger("karada.cluster")

PATIENCE_PAST_LEASE_S = 5
FAREWELL_S = 0.3
_OUTAGES = exceptions.RedisError, OSError


class _LostPlaceError(Exception):
    """The log no longer follows on from where this node had read to."""


class RedisLink:
    """Its timers are the loop's, not `ctx.clock`'s, since leases run out in Redis's real time."""

    def __init__(self, settings: Settings, now: float) -> None:
        machine = re.sub(r"[^\w.-]", "", socket.gethostname(), flags=re.ASCII)[:40]
        self.node = f"{machine}-{os.getpid()}-{secrets.token_hex(4)}"
        self._settings = settings
        self._clock = SharedClock(now)
        self._outbox = Outbox()
        self._asks = Asks(settings.lease_s + PATIENCE_PAST_LEASE_S)
        self._follower = Follower(self.node, self._outbox, self._asks, self._clock.now)
        self._place: Place | None = None
        self._era = 0
        self._files = ""
        self._reread: Callable[[], Awaitable[None]]
        self._rereading: set[asyncio.Future[None]] = set()
        self._trouble: str | None = None
        self._misconfigured = False
        self._tried = asyncio.Event()

    @asynccontextmanager
    async def running(
        self, replicas: Mapping[str, Replica], reread: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        self._follower.replicas = {AVATAR + name: each for name, each in replicas.items()}
        self._reread = reread
        task = asyncio.create_task(self._stay_joined(), name="cluster")
        try:
            await self._tried.wait()
            if self._trouble and self._misconfigured:
                raise KaradaError(self._trouble)
            yield
        finally:
            if self._follower.current:  # so that the others need not wait for the lease to end
                self._outbox.put(Write("leave"))
                await asyncio.wait([task], timeout=FAREWELL_S)
            for each in (task, *self._rereading):
                each.cancel()
            await asyncio.wait([task])
            self._fail("this node is stopping")

    def submit(self, avatar: str, command: str) -> Awaitable[str]:
        try:
            if self._trouble:
                raise KaradaError(self._trouble, 503)
            ask = self._asks.add(avatar, command)
        except KaradaError as refusal:
            return settle(asyncio.get_running_loop().create_future(), refusal)
        self._follower.send(ask)
        return ask.outcome

    def now(self) -> float:
        return self._clock.now()

    def leads(self, avatar: str) -> bool:
        return AVATAR + avatar in self._follower.leaderships

    def alive(self, node: str) -> bool:
        return self._follower.nodes is None or node in self._follower.nodes

    def saw(self, files: str) -> None:
        if files != self._files:
            self._files = files
            self._outbox.put(Write("say", text=record("files", files)))

    async def once(self, job: str, work: Callable[[], Awaitable[object]]) -> None:
        await self._follower.jobs.run(JOB + job, work, self._follower.apply_for_jobs)

    async def _stay_joined(self) -> None:
        while True:
            began = time.perf_counter()
            try:
                return await self._attend()
            except Exception as error:
                self._lost(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
            finally:
                self._follower.suspend()
            await asyncio.sleep(began + self._settings.beat_s - time.perf_counter())

    async def _attend(self) -> None:
        """Join, and stay joined until that fails. It returns only when the node leaves for good."""
        store = Store(self._settings, self.node, self._clock)
        async with store.joining(self._place or Place()), asyncio.TaskGroup() as tasks:
            self._outbox.clear()
            if store.joined.era != self._era:
                self._era, self._place = store.joined.era, None
            if self._place is None:  # it cannot learn what it has missed
                self._follower.jobs.revoke_all()
                self._follower.jobs_open = False
            reading = tasks.create_task(self._read(store))
            await self._write(store)
            reading.cancel()

    async def _write(self, store: Store) -> None:
        follower, settings = self._follower, self._settings
        batch: list[Write] = []
        while True:
            asked = time.perf_counter()
            await store.write(batch)
            if Write("leave") in batch:
                return
            if follower.current:  # else a job that it still runs may have gone to another node
                follower.jobs.extend(asked + settings.lease_s - settings.beat_s)
            # A node that has not yet found the new era may run its jobs until its old lease ends.
            if not follower.jobs_open and self.now() > store.joined.era / 1000 + settings.lease_s:
                follower.jobs_open = True
                follower.apply_for_jobs()
            batch = await self._outbox.batch(settings.beat_s)

    async def _read(self, store: Store) -> None:
        place = self._place = self._place or await self._start_afresh(store)
        if place >= store.joined:
            self._resume()
        while True:
            for following, records in await store.read(place):
                if following != (place.era, place.number + 1):
                    raise _LostPlaceError
                if self._news_of_files(records):
                    await self._read_files()
                self._follower.follow(records)
                place = self._place = following
                if not self._follower.current and place >= store.joined:
                    self._resume()
                await asyncio.sleep(0)

    async def _start_afresh(self, store: Store) -> Place:
        if self._tried.is_set():
            self._asks.give_up(f"this node lost touch with Redis at {self._settings.address}")
        snapshot = await store.snapshot(self._follower.offers())
        await self._read_files()
        await self._follower.adopt(snapshot)
        return snapshot.place

    def _resume(self) -> None:
        if self._trouble or not self._tried.is_set():
            name, address = self._settings.name, self._settings.address
            log.info("node %s has joined %s at %s", self.node, name, address)
        self._trouble = None
        self._tried.set()
        self._outbox.put(Write("say", text=record("files", self._files)))
        self._follower.resume()

    def _news_of_files(self, records: list[Record]) -> bool:
        return any(each[0] == "files" and each[1] != self._files for each in records)

    async def _read_files(self) -> None:
        """The log waits, since what follows in it may name the new files. But not for ever."""
        reading = asyncio.ensure_future(self._reread())
        self._rereading.add(reading)
        reading.add_done_callback(self._rereading.discard)
        await asyncio.wait([reading], timeout=self._settings.lease_s)

    def _lost(self, error: BaseException) -> None:
        """One broken connection is no outage: commands wait while the node joins again."""
        if not isinstance(error, _OUTAGES):
            self._place = None
        cause = self._explain(error)
        if self._follower.current or isinstance(error, _LostPlaceError):
            log.warning("%s; joining again", cause)
            return
        if cause != self._trouble:
            log.error("%s; commands are refused until it is mended", cause)
        self._misconfigured = isinstance(
            error, exceptions.AuthenticationError | exceptions.NoPermissionError | KaradaError
        ) or str(error).startswith("FORMAT")
        self._fail(cause)

    def _fail(self, cause: str) -> None:
        self._trouble = cause
        self._asks.give_up(cause)
        self._tried.set()

    def _explain(self, error: BaseException) -> str:
        redis = f"Redis at {self._settings.address}"
        code, _, rest = str(error).partition(" ")
        match error:
            case _LostPlaceError():
                return f"{redis} no longer has what this node was to read next"
            case TimeoutError() | exceptions.TimeoutError():
                return f"{redis} did not answer within {self._settings.lease_s:g} s"
            case exceptions.AuthenticationError():
                return f"{redis} refused the user or password in plugins.cluster.url"
            case exceptions.ConnectionError() | OSError():
                return f"{redis} cannot be reached: {str(error).rstrip('.')}"
            case exceptions.ResponseError() if code == "FORMAT":
                return f"{redis} holds a cluster in format {rest}, from another version of Karada"
            case exceptions.ResponseError() if code == "AFRESH":
                return f"{redis}: {rest}"
            case exceptions.RedisError() | KaradaError():
                return f"{redis}: {error}"
        log.debug("following the cluster failed", exc_info=error)
        return f"following {redis} failed: {type(error).__name__}: {error}"
