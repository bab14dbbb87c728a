"""For plugins' tests: a host with chosen plugins, a clock to advance, and a viewer to read.

Put `pytest_plugins = ["karada_host.testing"]` in `conftest.py`, then:

    async def test_wave_shows(karada):
        host = await karada("wave")
        viewer = host.viewer()
        await host.server.play_animation("wave")
        assert viewer.states == ["idle", "wave"]
"""

import asyncio
import heapq
import inspect
import itertools
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import httpx
import pytest

try:
    import pytest_asyncio
except ImportError:
    raise ImportError("karada_host.testing needs: pip install pytest-asyncio") from None

from karada_host.avatar.messages import Role
from karada_host.avatar.server import KaradaStateServer
from karada_host.config.clock import Clock, Timer
from karada_host.hooks.discovery import DEFAULTS
from karada_host.host import Host

__all__ = ["ManualClock", "TestHost", "Viewer", "karada", "settle", "until"]

T = TypeVar("T")


async def settle() -> None:
    """Let the tasks that are ready run, and those that they wake."""
    for _ in range(30):
        await asyncio.sleep(0)


async def until(condition: Callable[[], T | None], timeout: float = 30) -> T:
    """The first true value of `condition()`. Threads, files and sockets take real time."""
    __tracebackhide__ = True
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout
    await settle()
    while not (value := condition()):
        if loop.time() > deadline:
            raise AssertionError(f"the condition was still {value!r} after {timeout:g} s")
        await asyncio.sleep(0.005)
    return value


@dataclass(order=True)
class _Timer:
    when: float
    order: int
    callback: Callable[[], object] | None = field(compare=False)

    def cancel(self) -> None:
        self.callback = None


class ManualClock(Clock):
    """Time that passes only when it is told to."""

    def __init__(self, now: float = 1_700_000_000.0) -> None:
        self._now = now
        self._timers: list[_Timer] = []
        self._order = itertools.count()

    def now(self) -> float:
        return self._now

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        timer = _Timer(self._now + max(seconds, 0), next(self._order), callback)
        heapq.heappush(self._timers, timer)
        return timer

    async def advance(self, seconds: float) -> None:
        """Fire each timer on the way at its own time, and let what it woke run."""
        end = self._now + seconds
        await settle()
        while self._timers and self._timers[0].when <= end:
            timer = heapq.heappop(self._timers)
            if timer.callback:
                self._now = timer.when
                timer.callback()
                await settle()
        self._now = end


class Viewer:
    """`messages` holds all that a socket would have got, the replay first."""

    def __init__(self, server: KaradaStateServer, role: Role = "control") -> None:
        self.messages: list[dict[str, Any]] = []
        self.session = server.connect(lambda m: self.messages.append(json.loads(m.text)), role)

    def of(self, type_: str) -> list[dict[str, Any]]:
        """The messages of this type."""
        return [message for message in self.messages if message["type"] == type_]

    @property
    def states(self) -> list[str]:
        """The states that it was shown, in order. Outros and rotation add none."""
        shown = (message["state"] for message in self.of("vrm_animation"))
        return [state for state, _ in itertools.groupby(shown)]

    async def send(self, message: Mapping[str, Any]) -> None:
        """Send a message as a socket would, and let it be handled."""
        self.session.receive(json.dumps(message))
        await settle()


class TestHost(Host):
    """A host on a `ManualClock`. `http` calls its routes with no network."""

    __test__ = False

    def __init__(self, config: Mapping[str, Any], plugins: Mapping[str, object]) -> None:
        self.clock = ManualClock()
        super().__init__(config, plugins=plugins, clock=self.clock)
        transport = httpx.ASGITransport(self)
        self.http = httpx.AsyncClient(transport=transport, base_url="http://localhost")

    def viewer(self, role: Role = "control", avatar: str | None = None) -> Viewer:
        """Connect a viewer, to the first avatar unless one is named."""
        return Viewer(self.avatars[avatar] if avatar else self.server, role)


class _Start(Protocol):
    async def __call__(self, *chosen: object, **config: Any) -> TestHost: ...


@pytest_asyncio.fixture
async def karada(tmp_path: Path) -> AsyncIterator[_Start]:
    """`await karada(*plugins, **config)` starts a host with those plugins and no others.

    A plugin is an installed one's name, or a module, class or object. Each keyword is a table
    of the config, as in `plugins={"wave": {"speed": 2}}`. Data goes to a temporary folder.
    """
    async with AsyncExitStack() as hosts:

        async def start(*chosen: object, **config: Any) -> TestHost:
            names = [plugin for plugin in chosen if isinstance(plugin, str)]
            given = {_name(plugin): plugin for plugin in chosen if not isinstance(plugin, str)}
            off = [name for name in DEFAULTS if name not in (*names, *given)]
            tables: dict[str, dict[str, Any]] = {
                "server": {"data_dir": tmp_path / "data"},
                "skins": {"watch": False},
                "plugins": {"enable": names, "disable": off},
            }
            config |= {name: table | config.get(name, {}) for name, table in tables.items()}
            host = await hosts.enter_async_context(TestHost(config, given))
            hosts.push_async_callback(host.http.aclose)
            return host

        yield start


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(obj: object) -> None:
    """A test that asks for `karada` runs on asyncio, whatever the project's `asyncio_mode`."""
    if inspect.iscoroutinefunction(obj) and "karada" in inspect.signature(obj).parameters:
        marks = getattr(obj, "pytestmark", ())
        if not any(mark.name == "asyncio" for mark in marks):
            pytest.mark.asyncio(obj)


def _name(plugin: object) -> str:
    """`karada_wave`, the module, and `Wave`, the class, are both `wave`."""
    name: str = getattr(plugin, "__name__", type(plugin).__name__)
    return name.rpartition(".")[2].removeprefix("karada_").lower()
