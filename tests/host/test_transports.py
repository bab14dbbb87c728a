import asyncio
import json

import pytest

from karada_host import KaradaTransport, get_karada_state_server, hookimpl
from karada_host.testing import Viewer, settle
from tests.support.skins import PLAIN


class Recorder(KaradaTransport):
    def __init__(self):
        self.calls, self.sessions = [], ["s1"]

    async def record(self, payload):
        self.calls.append((payload["type"], payload.get("state")))

    broadcast_animation = broadcast_audio = broadcast_face = record
    broadcast_model = broadcast_expression = record

    async def send_to_session(self, session_id, payload):
        self.calls.append((session_id, payload.get("reset_eyes", payload["type"])))

    async def preload_asset(self, session_id, payload):
        self.calls.append((session_id, payload["animation"].rpartition("/")[2]))

    def get_connected_sessions(self):
        return self.sessions


@pytest.fixture
def recorder():
    return Recorder()


@pytest.fixture
async def server(dressed, recorder):
    class Carrier:
        @hookimpl
        def karada_transports(self):
            return [recorder]

    await dressed(PLAIN, Carrier)
    return get_karada_state_server()


async def test_each_kind_of_change_reaches_its_method_in_order(server, recorder):
    await server.play_animation("think", "s1")
    await server.set_face_values({"happy": 1})
    await server.set_expression("grin")
    await server.clear_expression()
    server.set_current_audio("/a.wav", 1)
    await server.set_vrm_model("/b.vrm", "B")
    await server.publish({"type": "mine"}, session_id="s1")
    await server.publish({"type": "not mine"}, session_id="s2")
    await settle()
    assert recorder.calls == [
        ("vrm_animation", "idle"),
        ("vrm_model", None),
        ("vrm_face", None),
        (None, "Idle.glb"),
        ("vrm_animation", "think"),
        ("s1", True),
        ("vrm_face", None),
        ("vrm_expression_set", None),
        ("vrm_expression_clear", None),
        ("tts-play", None),
        ("vrm_model", None),
        ("s1", "mine"),
    ]


async def test_each_viewer_is_told_once_to_preload_idle(server, recorder):
    await server.ensure_idle_preloaded()
    await server.play_animation("think")
    recorder.sessions += ["s2", "s3"]
    await server.ensure_idle_preloaded("s3")
    await server.play_animation("write")
    await server.play_animation("talk")
    assert [who for who, what in recorder.calls if what == "Idle.glb"] == [None, "s3", "s2"]


async def test_a_session_is_told_to_preload_at_most_three_idle_clips(dressed):
    host = await dressed(PLAIN | {f"idle/{name}.glb": 1 for name in "ABCD"})
    viewer = host.viewer()
    await host.server.play_animation("think")
    told = [each["animation"][-5:] for each in viewer.of("preload_animation")]
    assert told == ["A.glb", "B.glb", "C.glb"]


async def test_a_transport_far_behind_gets_the_present_instead(server):
    class Stalled(KaradaTransport):
        def __init__(self):
            self.go, self.faces = asyncio.Event(), []

        async def broadcast_face(self, payload):
            await self.go.wait()
            self.faces.append(payload["values"])

    server.add_transport(stalled := Stalled())
    for step in range(1, 1101):
        await server.set_face_values({"happy": step / 1100})
    stalled.go.set()
    await settle()
    assert len(stalled.faces) < 200
    assert stalled.faces[-1] == {"happy": 1}


async def test_callbacks_plain_or_async_follow_each_change(server):
    seen = []

    async def later(*arguments):
        seen.append(arguments)

    server.register_animation_state_changed_callback(lambda *_: 1 / 0)
    server.register_animation_state_changed_callback(lambda *arguments: seen.append(arguments))
    server.register_animation_state_changed_callback(later)
    await server.play_animation("think")
    assert seen == [("think", "Think.glb", None)] * 2


async def test_a_published_message_reaches_only_its_audience(karada):
    host = await karada()
    controller, watcher, heard = host.viewer(), host.viewer("watch"), []
    host.server.listen(lambda message: heard.append(message.payload["to"]))
    for to in ("everyone", "controllers", "plugins"):
        await host.server.publish({"type": "news", "to": to}, to)
    assert [each["to"] for each in watcher.of("news")] == ["everyone"]
    assert [each["to"] for each in controller.of("news")] == ["everyone", "controllers"]
    assert heard == ["everyone", "controllers", "plugins"]


async def test_a_command_sent_during_delivery_keeps_the_order_for_all(karada):
    host = await karada()
    host.server.connect(lambda message: message.type == "tts-play" and host.server.stop_audio())
    viewer = host.viewer()
    host.server.set_current_audio("/a.wav", 1)
    assert [each["type"] for each in viewer.messages[-2:]] == ["tts-play", "tts-stop"]


async def test_text_that_is_not_whole_characters_still_reaches_viewers(karada):
    host = await karada()
    viewer = host.viewer()
    await host.server.publish({"type": "news", "text": "初\ud800"})
    assert viewer.of("news") == [{"type": "news", "text": "初\ud800"}]


class Everything(KaradaTransport):
    def __init__(self, role="watch"):
        self.viewer_role, self.messages = role, []

    async def on_broadcast(self, payload):
        self.messages.append(payload)


@pytest.mark.parametrize("role", ["watch", "control"])
async def test_a_transport_can_get_all_that_a_viewer_gets(server, role):
    await server.play_animation("think")
    await server.set_expression("grin")
    server.set_current_audio("/a.wav", 5)
    viewer, transport = Viewer(server, role), Everything(role)
    server.add_transport(transport)
    await server.activate_skin("Kara")
    for audience in ("everyone", "controllers", "plugins"):
        await server.publish({"type": audience}, to=audience)
    await settle()
    for state_full in viewer.of("state_full"):
        state_full.update(session_id="", accepts=[])
    assert json.loads(json.dumps(transport.messages)) == viewer.messages
    assert bool(viewer.of("controllers")) == (role == "control")


async def test_a_transport_hears_nothing_before_its_plugin_has_started(karada):
    transport = Everything()

    class Late:
        @hookimpl
        def karada_transports(self):
            return [transport]

        @hookimpl
        async def karada_lifespan(self, ctx):
            await ctx.server.play_animation("think")
            await settle()
            assert transport.messages == []

    await karada(Late)
    await settle()
    assert transport.messages[0]["state"] == "think"
