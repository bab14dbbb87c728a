"""A node's two connections to Redis: one follows the log, and one writes to it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from redis.asyncio.connection import AbstractConnection, Connection, parse_url

from karada_plugins.cluster.clock import SharedClock
from karada_plugins.cluster.settings import Settings

ENTRIES_A_READ = 100
_KEYS = "meta", "log", "nodes", "posts", "seqs", "saved:"

Record = list[Any]
"""A kind, and then its fields."""


class Place(NamedTuple):
    """An entry of the log."""

    era: int = 0
    number: int = 0

    @classmethod
    def of(cls, id_: str) -> "Place":
        return cls(*map(int, id_.split("-")))


class Write(NamedTuple):
    """A call of one of the `writes` of store.lua."""

    kind: str
    post: str = ""
    epoch: int = 0
    seq: int | str = ""
    text: str = ""


@dataclass(frozen=True)
class Snapshot:
    place: Place
    nodes: set[str] | None
    """`None` while the nodes agree on the newest copy, after Redis lost its data."""
    posts: dict[str, tuple[str, int]]
    copies: list[list[str]]


def record(*fields: object) -> str:
    return json.dumps(fields, separators=(",", ":"))


class Store:
    """It never reconnects: the Redis that answered next might not be the one that it joined."""

    def __init__(self, settings: Settings, node: str, clock: SharedClock) -> None:
        self._lease_s, self._node, self._clock = settings.lease_s, node, clock
        self._keys = [f"{settings.name}:{key}" for key in _KEYS]
        options: dict[str, Any] = {
            "socket_connect_timeout": settings.lease_s,
            **parse_url(settings.url.get_secret_value()),
            "socket_timeout": None,
            "decode_responses": True,
            "protocol": 2,
        }
        kind = options.pop("connection_class", Connection)
        self._reader: AbstractConnection = kind(**options)
        self._writer: AbstractConnection = kind(**options)
        self._script = ""
        self.joined = Place()

    @asynccontextmanager
    async def joining(self, last_read: Place) -> AsyncIterator[None]:
        try:
            source = await asyncio.to_thread(Path(__file__).with_suffix(".lua").read_text, "utf-8")
            self._script = await self._call(self._writer, "SCRIPT", "LOAD", source)
            await self._call(self._reader, "PING")
            asked = time.perf_counter()
            now, place = await self._run(self._writer, "join", *last_read)
            self._set_clock(now, asked)
            self.joined = Place.of(place)
            yield
        finally:
            await self._reader.disconnect(nowait=True)
            await self._writer.disconnect(nowait=True)

    async def write(self, writes: Sequence[Write]) -> None:
        """Any call renews the node's lease, or fails if that has ended."""
        asked = time.perf_counter()
        fields = [field for write in writes for field in write]
        self._set_clock(await self._run(self._writer, "write", self.joined.era, *fields), asked)

    async def snapshot(self, offers: Sequence[Write]) -> Snapshot:
        """The cluster at one moment, with a copy of each offered avatar: the offer, or a newer."""
        era = self.joined.era
        await self._run(self._reader, "write", era, *(field for each in offers for field in each))
        length, nodes, flat, copies = await self._run(
            self._reader, "read", era, *(offer.post for offer in offers)
        )
        held = (holder.rpartition(" ") for holder in flat[1::2])
        holders = [(node, int(epoch)) for node, _, epoch in held]
        posts = dict(zip(flat[::2], holders, strict=True))
        return Snapshot(Place(era, int(length)), set(nodes) or None, posts, copies)

    async def read(self, after: Place) -> list[tuple[Place, list[Record]]]:
        """The next entries. It returns now and then with none, to show that Redis is there."""
        wait_s = self._lease_s
        options = "COUNT", ENTRIES_A_READ, "BLOCK", int(wait_s * 1000)
        stream = "STREAMS", self._keys[1], f"{after.era}-{after.number}"
        reply = await self._call(self._reader, "XREAD", *options, *stream, wait_s=wait_s)
        entries = reply[0][1] if reply else []
        return [(Place.of(id_), json.loads(records)) for id_, (_, records) in entries]

    async def _run(self, connection: AbstractConnection, call: str, *arguments: object) -> Any:
        head = self._script, len(self._keys), *self._keys, call, self._node
        return await self._call(connection, "EVALSHA", *head, int(self._lease_s * 1000), *arguments)

    async def _call(self, connection: AbstractConnection, *words: object, wait_s: float = 0) -> Any:
        async with asyncio.timeout(wait_s + self._lease_s):
            await connection.send_command(*words)
            return await connection.read_response()

    def _set_clock(self, reading: list[str], asked: float) -> None:
        seconds, microseconds = map(int, reading)
        self._clock.correct(seconds + microseconds / 1e6, asked)
