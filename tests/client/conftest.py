import asyncio
import inspect
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from karada_host import hookimpl, serve
from karada_host.client import AsyncClient, Client


class Phases:
    def __init__(self):
        self.seen = []

    @hookimpl
    def karada_on_turn(self, turn, phase):
        self.seen.append((turn.interface, turn.conversation, str(phase)))


@pytest.fixture
def phases():
    return Phases()


@pytest.fixture
async def start(karada, phases):
    """A host on a real port, and on a clock that the test advances."""
    async with AsyncExitStack() as stack:

        async def start(server=None, **config):
            server = {"port": 0} | (server or {})
            host = await karada("rest", "websocket", "speech", phases, server=server, **config)
            return await stack.enter_async_context(serve(host))

        yield start


@pytest.fixture
async def host(start):
    return await start()


@pytest.fixture
def hung():
    """The URL of a server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def down():
    """The URL of a port that is ours, and refuses connections."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


class Threaded:
    """The plain client with the async one's shape, so that each test covers both."""

    def __init__(self, plain):
        self._plain = plain

    def __getattr__(self, name):
        call = getattr(self._plain, name)
        if not callable(call):
            return call
        assert not inspect.iscoroutinefunction(call)
        return lambda *arguments, **options: asyncio.to_thread(call, *arguments, **options)

    def turn(self, *arguments, **options):
        return self._entered(self._plain.turn(*arguments, **options))

    def stream_reply(self, *arguments, **options):
        return self._entered(self._plain.stream_reply(*arguments, **options))

    def stream_audio(self, *arguments, **options):
        return Threaded(self._plain.stream_audio(*arguments, **options))

    @asynccontextmanager
    async def _entered(self, block):
        turn = await asyncio.to_thread(block.__enter__)
        try:
            yield Threaded(turn)
        except BaseException as error:
            if not await asyncio.to_thread(block.__exit__, type(error), error, None):
                raise
        else:
            await asyncio.to_thread(block.__exit__, None, None, None)

    async def events(self, *types):
        stream = self._plain.events(*types)
        try:
            while True:
                yield await asyncio.to_thread(next, stream)
        finally:
            await asyncio.to_thread(stream.close)


@pytest.fixture(params=["plain", "async"])
def connect(request):
    """Either client. It is patient unless told otherwise, since the machine may be busy."""

    def connect(*arguments, timeout=30, **options):
        if request.param == "async":
            return AsyncClient(*arguments, timeout=timeout, **options)
        return Threaded(Client(*arguments, timeout=timeout, **options))

    return connect
