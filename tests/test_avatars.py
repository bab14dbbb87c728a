"""Several avatars in one host: every way in moves the one that it names, and no other."""

import importlib
import json
import re

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from karada_host import KaradaError, get_karada_state_server, hookimpl
from karada_host.client import Client
from karada_host.hooks.discovery import DEFAULTS
from karada_host.testing import until
from tests.support import skins
from tests.support.needs import ROOT
from tests.support.serving import run, serving
from tests.support.sockets import until as read_until

AVATARS = {"mika": {"skin": "Mika"}, "rei": {"skin": "Ayanami"}}
NAME = "レイ 2"
QUERY = "?avatar=%E3%83%AC%E3%82%A4+2"
REI = {"avatar": "rei"}
MCP_SAY = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "play_state", "arguments": {"state": "talk"}},
}


def write_skins(folder):
    for name in "Mika", "Ayanami":
        clips = {f"animations/{state}/{name}.glb": 600 for state in ("idle", "think", "talk")}
        own = {f"animations/only-{name}/own.glb": 1, "animations/think/own.glb": 1}
        descriptor = {"animations/think/own.glb.json": {"fps": len(name)}}
        persona = {"persona.json": {"name": name}, "model.vrm": skins.model(name)}
        skins.write(folder / name, clips | own | descriptor | persona)
    return folder


@pytest.fixture
def start(karada, tmp_path):
    def start(*more):
        folder = {"dir": write_skins(tmp_path / "skins")}
        return karada(*DEFAULTS, *more, avatars=AVATARS, skins=folder)

    return start


async def test_every_route_names_the_known_avatars_when_asked_for_another(start):
    host = await start("mcp", "metrics")
    routes = [route for route in host.routes if route.access != "public"]
    assert len(routes) > 35
    for route in routes:
        path, method = re.sub(r"<.*?>", "x", route.path), (*route.methods, "GET")[0]
        answer = await host.http.request(method, path, params={"avatar": "ray"})
        assert answer.status_code == 404, route.path
        assert "Known: mika, rei" in answer.json()["error"], route.path


@pytest.mark.parametrize(
    "path",
    [
        "/api/karada/state",
        "/api/karada/state/animation",
        "/api/karada/state/model",
        "/api/karada/state/face",
        "/api/karada/state/audio",
        "/api/animation_state",
        "/api/karada/contexts",
        "/api/karada/states",
        "/api/karada/skins",
        "/api/karada/animations/idle",
        "/api/karada/animations/think/own.glb/descriptor",
        "/api/viewer/setup",
        "/animations/think/own.glb.json",
        "/avatars/model.vrm",
    ],
)
async def test_a_reading_is_of_the_named_avatar_or_else_the_first(start, path):
    host = await start()
    rei = host.avatars["rei"]
    await rei.play_animation("think")
    await rei.set_face_values({"sad": 1})
    rei.set_current_audio("/a.wav", 60)

    async def read(**query):
        return (await host.http.get(path, params=query)).raise_for_status().content

    assert await read() == await read(avatar="mika") != await read(avatar="rei")
    assert await read(avatar="rei") == await read(avatar="REI")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/api/karada/action", {"state": "only-ayanami"}),
        ("DELETE", "/api/karada/contexts/held", None),
        ("POST", "/api/karada/turns", {"states": {"accepted": "talk"}}),
        ("POST", "/api/karada/face", {"values": {"happy": 1}}),
        ("POST", "/api/karada/expression", {"name": "happy"}),
        ("DELETE", "/api/karada/expression", None),
        ("POST", "/api/skins/Kara/activate", None),
        ("POST", "/api/karada/say", {"text": "Hello."}),
        ("DELETE", "/api/karada/audio", None),
        ("POST", "/api/karada/chat", {"text": "Hello.", "speak": True}),
        ("POST", "/mcp", MCP_SAY),
    ],
)
async def test_a_request_moves_the_named_avatar_alone(start, method, path, body):
    host = await start(*["mcp"] * (path == "/mcp"))
    for server in host.avatars.values():
        await server.play_animation("think", context_id="held", priority=1, loop=True)
        await server.set_expression("sad")
        server.set_current_audio("/a.wav", 60)
    mika, rei = host.viewer(), host.viewer(avatar="rei")
    mika.messages.clear()
    rei.messages.clear()
    accept = {"Accept": "application/json, text/event-stream"}
    answer = await host.http.request(method, path, params=REI, json=body, headers=accept)
    assert answer.is_success, answer.text
    await until(lambda: rei.messages)
    assert mika.messages == []


async def test_a_turn_is_known_only_to_its_avatar(start):
    host = await start()
    turn = (await host.http.post("/api/karada/turns", params=REI, json={})).json()["id"]
    path = f"/api/karada/turns/{turn}"
    assert (await host.http.patch(path, json={"phase": "speaking"})).status_code == 404
    await host.http.patch(path, params=REI, json={"phase": "speaking"})
    assert (await host.http.get("/api/karada/avatars")).json()["avatars"] == [
        {"name": "mika", "skin": "Mika", "state": "idle"},
        {"name": "rei", "skin": "Ayanami", "state": "talk"},
    ]
    assert (await host.http.delete(path, params=REI)).json()["phase"] == "finished"


@pytest.mark.parametrize(
    "message",
    [
        {"type": "action", "state": "only-ayanami"},
        {"type": "chat", "text": "Hello."},
        {"type": "touch", "part": "head"},
    ],
    ids=lambda message: message["type"],
)
async def test_a_sockets_message_moves_its_own_avatar_alone(start, message, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins/karada-touch")
    host = await start(importlib.import_module("karada_touch"))
    mika, rei = host.viewer(), host.viewer(avatar="rei")
    mika.messages.clear()
    await rei.send(message)
    await until(lambda: rei.states != ["idle"] or rei.of("error"))
    assert rei.of("error") == mika.messages == []


async def test_avatars_speak_at_once_and_fall_silent_apart(start):
    host = await start()
    for name in AVATARS:
        await host.http.post("/api/karada/say", params={"avatar": name}, json={"text": "La " * 50})
    await until(lambda: all(server.get_current_audio() for server in host.avatars.values()))
    await host.http.delete("/api/karada/audio", params=REI)
    assert [bool(server.get_current_audio()) for server in host.avatars.values()] == [True, False]


async def test_plugins_are_given_each_avatar(start):
    class Plugin:
        def __init__(self):
            self.transported, self.turned = [], []

        @hookimpl
        def karada_transports(self, server):
            self.transported.append(server.avatar)

        @hookimpl
        def karada_on_turn(self, turn):
            self.turned.append(turn.avatar)

    host = await start(plugin := Plugin())
    assert get_karada_state_server() is host.server is host.avatars["mika"]
    async with get_karada_state_server("rei").turn():
        await until(lambda: plugin.turned)
    assert (plugin.transported, set(plugin.turned)) == (["mika", "rei"], {"rei"})
    with pytest.raises(KaradaError, match="Known: mika, rei"):
        get_karada_state_server("asuka")


async def test_each_avatar_remembers_its_own_skin(karada, tmp_path):
    config = {"avatars": {"a": {}, "b": {}}, "skins": {"dir": write_skins(tmp_path / "skins")}}
    host = await karada(**config)
    await host.avatars["a"].activate_skin("Mika")
    await host.avatars["b"].activate_skin("Kara")
    assert [each.skin.name for each in (await karada(**config)).avatars.values()] == [
        "Mika",
        "Kara",
    ]


@pytest.fixture(scope="module")
def served():
    with serving(config=f'[avatars.mika]\n[avatars."{NAME}"]') as served:
        yield served


def claims(served):
    paths = (f"/api/karada/contexts{query}" for query in ("", QUERY))
    return [len(served.http.get(path).json()["contexts"]) for path in paths]


@pytest.mark.parametrize("path", ["/ws", "/api/karada/ws"])
def test_a_socket_follows_the_named_avatar(served, path):
    url = served.ws_url.removesuffix("/ws") + path
    with connect(url + QUERY, proxy=None) as socket:
        assert read_until(socket, "state_full")[-1]["avatar"] == NAME
    with (
        connect(f"{url}?avatar=asuka", proxy=None) as socket,
        pytest.raises(ConnectionClosed) as closed,
    ):
        socket.recv(60)
    assert closed.value.rcvd.code == 4404


def test_the_commands_take_an_avatar(served):
    options = "--url", served.url, "--avatar", NAME
    assert run("do", "think", *options).returncode == 0
    assert claims(served) == [0, 1]
    assert json.loads(run("state", "--json", *options).stdout)["avatar"] == NAME
    assert run("do", "idle", *options).returncode == 0
    assert "Known: mika" in run("say", "Hi", "--url", served.url, "--avatar", "x").stderr


def test_the_client_takes_an_avatar(served):
    with Client(served.url, avatar=NAME, strict=True) as client, client.turn():
        assert claims(served) == [0, 1]
