"""What a watcher can read, and how much it can make the host do."""

import json
import logging
import re

import pytest
from pydantic import BaseModel, SecretStr
from quart import Blueprint

from karada_host import endpoint, hookimpl
from karada_host.hooks.discovery import DEFAULTS
from tests.support import skins

CONTROL, WATCH = ({"authorization": f"Bearer {each}-secret"} for each in ("control", "watch"))


class Clumsy:
    @hookimpl
    def karada_routes(self, ctx):
        routes = Blueprint("clumsy", __name__)

        @routes.get("/clumsy")
        @endpoint("watch")
        async def read():
            return (ctx.data_dir / "missing").read_text()

        return routes


@pytest.fixture
async def host(dressed, tmp_path):
    persona = {"description": "In public", "personality": "in private", "Personality": "in private"}
    skins.write(tmp_path / "skins/Mika", {"persona.json": persona, "model.glb": skins.model()})
    other = {"persona.json": {"description": "in the wardrobe"}, "model.glb": skins.model("other")}
    skins.write(tmp_path / "skins/Rin", other | {"animations/idle/A.glb": 2, "preview.png": "x"})
    server = {"token": "control-secret", "view_token": "watch-secret"}
    host = await dressed({}, *DEFAULTS, Clumsy, server=server)
    host.server.add_temporary_search_path(skins.write(tmp_path / "extra", {"spin/Spin.glb": 2}))
    return host


async def test_no_route_or_message_gives_a_path_a_personality_or_another_skin(host, tmp_path):
    read = json.dumps(host.viewer("watch").messages)
    for route in host.routes:
        if "GET" in route.methods:
            for name in ("idle", "Mika", "Mika/persona.json", "persona.json"):
                path = re.sub(r"<[^>]+>", name, route.path)
                read += (await host.http.get(path, headers=WATCH)).text
    read += (await host.http.post("/api/karada/assets/missing", headers=WATCH)).text
    assert all(word in read for word in ("In public", "Spin.glb", '"Rin"'))
    assert [w for w in (str(tmp_path), "in private", "in the wardrobe", "/Rin/") if w in read] == []
    assert str(tmp_path) in (await host.http.get("/clumsy", headers=CONTROL)).text
    assert "in private" in (await host.http.get("/api/karada/skins", headers=CONTROL)).text


async def test_a_watcher_gets_the_files_of_what_is_worn_and_no_others(host):
    async def status(url, who=WATCH):
        return (await host.http.get(url, headers=who)).status_code

    worn = [state.url for state in host.server.describe_states()]
    worn += ["/skins/mika/MODEL.glb", "/avatars/model.glb", f"{greet(host)}.json"]
    assert {await status(url) for url in worn} == {200}
    others = [
        f"/skins/Rin/{name}" for name in ("model.glb", "preview.png", "animations/idle/A.glb")
    ]
    assert {await status(url) for url in others} == {404}
    assert {await status(url, CONTROL) for url in others} == {200}
    await host.server.activate_skin("Rin")
    assert {await status(url) for url in others} == {200}


def greet(host):
    return host.server.state("greet").clips[0].url


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"type": "ping", "t": [0] * 300_000}, "at most 16000 values"),
        ({"type": "ping", "t": "x" * 70_000}, "limits.watcher_bytes"),
        ({"type": "hello", "has_assets": [""] * 20_000}, "at most 16000 values"),
    ],
)
async def test_a_watchers_message_is_small(host, message, cause):
    watcher, controller = host.viewer("watch"), host.viewer()
    for viewer in (watcher, controller):
        await viewer.send(message)
    assert cause in watcher.of("error")[0]["message"]
    assert not controller.of("error")


async def test_a_watcher_may_name_thousands_of_files_but_has_a_budget(host):
    watcher, hello = host.viewer("watch"), {"type": "hello", "has_assets": ["x" * 71] * 5000}
    for _ in range(6):
        await watcher.send(hello)
    assert len(watcher.of("assets_missing")) == 2
    assert ["limits.watcher_bytes" in each["message"] for each in watcher.of("error")] == [True]
    await host.clock.advance(6)
    await watcher.send(hello)
    assert len(watcher.of("assets_missing")) == 3


async def test_a_watchers_request_is_small_too(host):
    body = {"has_assets": [""] * 20_000}
    answer = await host.http.post("/api/karada/assets/missing", json=body, headers=WATCH)
    assert answer.status_code == 413


async def test_a_plugins_log_masks_secrets_in_a_program_that_has_its_own_handlers(karada, caplog):
    class Settings(BaseModel):
        key: SecretStr = SecretStr("sk-so/secret")

    class Chatty:
        @hookimpl
        def karada_settings(self):
            return Settings

        @hookimpl
        def karada_lifespan(self, ctx):
            key = ctx.settings.key.get_secret_value()
            ctx.log.warning("the key is %s", key)
            ctx.log.error("it failed", exc_info=ValueError(key))

    with caplog.at_level(logging.DEBUG):
        await karada(Chatty)
    assert "the key is ***" in caplog.text
    assert "ValueError: ***" in caplog.text
    assert "sk-so" not in caplog.text
