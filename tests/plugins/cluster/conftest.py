"""Nodes in the test's own process, on a real Redis and the real clock."""

import asyncio
import itertools
from contextlib import AsyncExitStack, suppress

import httpx
import pytest

from karada_host import Host, KaradaError, hookimpl
from karada_host.hooks.discovery import DEFAULTS
from tests.support.cluster import redis_server

LEASE_S = 1.5


async def recovered(server):
    """Once it returns, the node has also caught up with all that was acknowledged before."""
    async with asyncio.timeout(60):
        while True:
            with suppress(KaradaError):
                return await server.stop_animation("nothing")
            await asyncio.sleep(0.02)


def contexts(server):
    return {context.context_id for context in server.get_contexts()}


class Probe:
    @hookimpl
    def karada_lifespan(self, ctx):
        self.ctx = ctx


class Cable:
    """A node's way to Redis. It can be cut, or made to hold up or lose what it carries."""

    def __init__(self, port):
        self._port, self._writers = port, set()
        self.plugged = self.carries_requests = self.carries_replies = True
        self.lost = b""
        self._flowing = asyncio.Event()
        self.hold, self.let_go = self._flowing.clear, self._flowing.set
        self.let_go()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"redis://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        self.cut()
        self.let_go()

    def cut(self):
        self.plugged = False
        while self._writers:
            self._writers.pop().transport.abort()

    def mend(self):
        self.cut()
        self.plugged = self.carries_requests = self.carries_replies = True

    async def _relay(self, reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            if self.plugged:
                replies, requests = await asyncio.open_connection("127.0.0.1", self._port)
                self._writers |= {writer, requests}
                await asyncio.gather(
                    self._carry(reader, requests, lambda: self.carries_requests),
                    self._carry(replies, writer, lambda: self.carries_replies),
                    return_exceptions=True,
                )
        writer.close()

    async def _carry(self, reader, writer, carries):
        try:
            while data := await reader.read(65_536):
                await self._flowing.wait()
                if carries():
                    writer.write(data)
                else:
                    self.lost += data
        finally:
            writer.close()


@pytest.fixture
def redis():
    with redis_server() as server:
        yield server


@pytest.fixture
async def node(redis, tmp_path):
    """`await node(*plugins, **config)` is a joined host with a `cable`, a `ctx` and `http`."""
    numbers = itertools.count()
    async with AsyncExitStack() as stack:

        async def start(*chosen, given=None, clock=None, wait=True, cluster=None, **config):
            cable, probe = await stack.enter_async_context(Cable(redis.port)), Probe()
            tables = {
                "server": {"data_dir": tmp_path / f"node{next(numbers)}"},
                "skins": {"dir": tmp_path / "skins", "watch": False},
                "plugins": {
                    "enable": ["cluster", *chosen],
                    "disable": [name for name in DEFAULTS if name not in chosen],
                    "cluster": {"url": cable.url, "lease_s": LEASE_S} | (cluster or {}),
                },
            }
            (tmp_path / "skins").mkdir(exist_ok=True)
            config |= {name: table | config.get(name, {}) for name, table in tables.items()}
            host = Host(config, plugins={"probe": probe} | (given or {}), clock=clock)
            await stack.enter_async_context(host)
            http = httpx.AsyncClient(
                transport=httpx.ASGITransport(host), base_url="http://localhost"
            )
            host.cable, host.ctx = cable, probe.ctx
            host.http = await stack.enter_async_context(http)
            if wait:
                await recovered(host.server)
            return host

        yield start
