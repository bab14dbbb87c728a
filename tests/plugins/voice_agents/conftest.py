import asyncio

import pytest

from karada_host.client import AsyncClient
from karada_host.testing import until
from tests.plugins.voice_agents.support import Screen
from tests.support.serving import free_port, serving


@pytest.fixture(scope="module")
def served():
    with serving() as served:
        yield served


@pytest.fixture
async def screen(served, monkeypatch):
    """What a viewer of the installed server is sent. Agents find that server by `KARADA_URL`."""
    monkeypatch.setenv("KARADA_URL", served.url)
    await until(lambda: served.state == "idle")
    screen = Screen()

    async def watch():
        async for event in AsyncClient().events():
            screen.events.append(event)

    watching = asyncio.create_task(watch())
    await until(lambda: screen.of("state_full"))
    screen.events = screen.of("vrm_animation")  # the replay may hold the last test's sound
    yield screen
    watching.cancel()
    await until(lambda: served.http.get("/api/karada/contexts").json()["contexts"] == [])
    assert "ERROR" not in served.log


@pytest.fixture
def no_server(monkeypatch):
    monkeypatch.setenv("KARADA_URL", f"http://127.0.0.1:{free_port()}")
