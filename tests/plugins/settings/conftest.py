"""`karada serve`'s own app, called with no network, and a third party's plugins."""

import tomllib
from contextlib import AsyncExitStack

import httpx
import pytest

from karada_host.reloading import ReloadingHost
from tests.support import skins

THIRD_PARTY = """
from enum import Enum
from pathlib import Path
from pydantic import BaseModel, Field, SecretStr
from karada_host import hookimpl

class Mood(Enum):
    CALM = "calm"
    WILD = "wild"

class Light(BaseModel):
    level: int = Field(3, ge=0, le=9)
    colour: str = "white"

class Settings(BaseModel):
    greeting: str = Field("hello there", description="What it says first")
    mood: Mood = Mood.CALM
    loud: bool = False
    friends: list[str] = []
    light: Light = Light()
    labels: dict[str, str] = {}
    hub: str = "http://127.0.0.1:1/hub"
    password: SecretStr | None = None
    sounds: Path | None = None
    command: list[str] = []

started = []

@hookimpl
def karada_settings():
    return Settings

@hookimpl
def karada_lifespan(ctx):
    if ctx.settings.greeting == "crash":
        raise RuntimeError("no such greeting")
    started.append(ctx.settings)
"""


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder in which the plugins `lamp` and `needy` are installed."""
    files = {"lamp.py": THIRD_PARTY, "needy.py": "import a_missing_package"}
    metadata = "Name: lamps\nVersion: 1\nSummary: A lamp\nProvides-Extra: needy\n"
    files["lamps-1.dist-info/METADATA"] = metadata
    files["lamps-1.dist-info/entry_points.txt"] = "[karada]\nlamp = lamp\nneedy = needy\n"
    return skins.write(tmp_path_factory.mktemp("site"), files)


class Studio:
    def __init__(self, app):
        self.app, self.file = app, app.file
        transport = httpx.ASGITransport(app)
        self.http = httpx.AsyncClient(transport=transport, base_url="http://localhost")

    async def get(self, path="", **options):
        return await self.http.get(f"/api/karada/settings{path}", **options)

    async def patch(self, plugins, **options):
        return await self.http.patch("/api/karada/settings", json={"plugins": plugins}, **options)

    @property
    def saved(self):
        return tomllib.loads(self.file.read_text("utf-8"))["plugins"]

    def running(self, plugin):
        return self.app.host._plugins.contexts[plugin].settings


@pytest.fixture
async def studio(site, tmp_path, monkeypatch):
    """`await studio(text of karada.toml, flags)`."""
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:

        async def start(config=None, flags=None):
            if config is not None:
                content = config if isinstance(config, bytes) else config.encode()
                (tmp_path / "karada.toml").write_bytes(content)
            app = ReloadingHost(None, {"skins": {"watch": False}} | (flags or {}))
            stack.push_async_callback(app.stop)
            await app.host.__aenter__()
            return Studio(app)

        yield start
