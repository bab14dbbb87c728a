"""Replies and sounds that are sent while they are made, and the calls that wait."""

import asyncio
import inspect
import json
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy
import pytest
from websockets.asyncio.client import connect as open_socket

from karada_host import KaradaError, client, serve
from karada_host.testing import until
from karada_plugins.transports.rest.replies import SILENCE_S
from tests.support.skins import write

REPLY = "[em_grin] It costs 3.50 euros. [do_nod]Grüße, 世界!"
SECOND = (numpy.sin(numpy.arange(16_000) / 8) * 9000).astype("<i2")


async def while_time_passes(host, call):
    """The result of a call that waits for the host's clock."""
    task = asyncio.ensure_future(call)
    async with asyncio.timeout(60):
        while not task.done():
            await host.clock.advance(0.05)
            await asyncio.wait([task], timeout=0.002)
    return task.result()


def said(viewer):
    return [each["text"] for each in viewer.of("tts-play")]


@pytest.mark.parametrize("size", [1, 3, 7, len(REPLY)])
async def test_a_reply_may_be_cut_anywhere(host, connect, phases, size):
    viewer = host.viewer()
    async with connect(host.url).stream_reply("my-agent", 7) as reply:
        await until(lambda: viewer.states[-1] == "think")
        for at in range(0, len(REPLY), size):
            assert await reply.write(REPLY[at : at + size])
        assert await reply.write(None)
    assert await while_time_passes(host, reply.wait())
    assert said(viewer) == ["It costs 3.50 euros.", "Grüße, 世界!"]
    assert reply.heard == "It costs 3.50 euros. Grüße, 世界!"
    assert [each["name"] for each in viewer.of("vrm_expression_set")] == ["grin"]
    assert "nod" in viewer.states
    assert phases.seen[-1] == ("my-agent", "7", "finished")


async def test_speech_begins_before_the_reply_ends_and_an_exception_stops_it(host, connect, phases):
    viewer = host.viewer()
    with suppress(ZeroDivisionError):
        async with connect(host.url).stream_reply() as reply:
            await reply.write("One moment, please. The")
            await until(lambda: said(viewer) == ["One moment, please."])
            raise ZeroDivisionError
    await until(lambda: viewer.of("tts-stop") and phases.seen[-1][2] == "failed")
    assert await reply.wait() is False


async def test_an_interrupted_reply_tells_what_was_heard(host, connect):
    viewer, text = host.viewer(), "This is the first. This is the second, which is rather longer."
    async with connect(host.url).stream_reply() as reply:
        await reply.write(text)
    await while_time_passes(host, until(lambda: len(said(viewer)) == 2))
    await host.clock.advance(0.5)
    await connect(host.url).interrupt()
    assert await while_time_passes(host, reply.wait()) is False
    assert reply.heard.startswith("This is the first.")
    assert "longer" not in reply.heard


async def test_a_short_script_is_spoken_after_it_has_exited(host):
    viewer = host.viewer()
    script = f"""
from karada_host.client import Client
with Client({host.url!r}).stream_reply() as reply:
    reply.write("First. Second.")
"""
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", script)
    assert await process.wait() == 0
    await while_time_passes(host, until(lambda: " ".join(said(viewer)) == "First. Second."))


@pytest.mark.parametrize(
    ("query", "messages", "cause"),
    [
        ("?speak=perhaps", [], "speak: "),
        ("", ["{"], "a message is JSON"),
        ("", [b"\xff"], "a message is JSON"),
        ("", ["[" * 100_000], "a message is JSON"),
        ("", ['{"type": "text", "text": 5}'], "text: "),
        ("", ['{"type": "sing"}'], "'text', 'end', 'clear'"),
        ("", [json.dumps({"type": "text", "text": "a " * 6000})] * 2, "limits.text_chars"),
    ],
)
async def test_a_bad_message_is_named_and_frees_the_body(host, query, messages, cause):
    url = f"{host.url.replace('http', 'ws')}/api/karada/reply/stream{query}"
    async with open_socket(url, proxy=None) as socket:
        for message in messages:
            await socket.send(message)
        assert cause in json.loads(await socket.recv())["message"]
    await until(lambda: not host.server.get_contexts())


@pytest.mark.parametrize("fate", ["vanishes", "hangs"])
async def test_a_sender_that_never_ends_frees_the_body(host, phases, fate):
    url = f"{host.url.replace('http', 'ws')}/api/karada/reply/stream"
    async with open_socket(url, proxy=None) as socket:
        await until(host.server.get_contexts)
        if fate == "hangs":
            await host.clock.advance(SILENCE_S + 1)
            assert "silent" in json.loads(await socket.recv())["message"]
    await until(lambda: phases.seen[-1][2] == "failed" and not host.server.get_contexts())


async def test_streams_fail_softly_or_strictly(start, connect, down, caplog):
    async with connect(down).stream_reply() as reply:
        await reply.write("Hello.")
    assert await reply.wait() is False
    assert await connect(down).stream_audio().wait() is False
    assert caplog.text.count("no answer from Karada") == 1

    guarded = await start(server={"token": "a-secret"})
    with pytest.raises(KaradaError, match="a token is needed") as refusal:
        await connect(guarded.url, strict=True).stream_audio().wait()
    assert refusal.value.status == 401


async def test_a_hung_server_holds_up_no_write(connect, hung):
    async with asyncio.timeout(8):  # less than the 10 s that connecting may take
        async with connect(hung, timeout=0.05).stream_reply() as reply:
            for _ in range(300):
                await reply.write("word ")


async def test_sound_may_be_cut_inside_a_sample(host, connect):
    viewer, pcm = host.viewer(), SECOND.tobytes()
    audio = connect(host.url).stream_audio(16_000)
    await audio.caption("A hum.")
    for at in range(0, len(pcm), 999):
        assert await audio.write(pcm[at : at + 999])
    await audio.write(SECOND)
    assert await while_time_passes(host, audio.wait())
    assert (audio.written_s, audio.played_s) == pytest.approx((2, 2))
    assert said(viewer)[0] == "A hum."
    assert await audio.write(pcm) is False


async def test_the_estimate_of_what_was_played_agrees_with_karadas_count(host, monkeypatch):
    monkeypatch.setattr(
        "karada_host.client._streams.time", SimpleNamespace(monotonic=host.clock.now)
    )
    viewer = host.viewer()
    audio = client.AsyncClient(host.url, timeout=30).stream_audio(16_000)
    await audio.write(SECOND[:7200])
    await until(audio.started.done)
    await host.clock.advance(0.05)
    assert audio.played_s == 0
    await host.clock.advance(0.15)
    await audio.pause()
    await until(lambda: viewer.of("tts-stop"))
    await host.clock.advance(1)
    plays = len(viewer.of("tts-play"))
    await audio.resume()
    await until(lambda: len(viewer.of("tts-play")) > plays)
    await host.clock.advance(0.15)
    estimate = audio.played_s
    await audio.clear()
    await audio.wait()
    assert (estimate, audio.played_s) == pytest.approx((0.15, 0.15), abs=2e-3)


async def test_clear_overtakes_the_sound_that_waits(host, connect):
    viewer = host.viewer()
    audio = connect(host.url).stream_audio(16_000, mute=True)
    await audio.write(numpy.tile(SECOND, 600))
    await while_time_passes(host, asyncio.wrap_future(audio.started))
    await audio.clear()
    assert await audio.wait() is False
    assert audio.interrupted
    assert audio.played_s < 10
    await until(lambda: viewer.of("tts-stop"))


@pytest.mark.parametrize(
    ("rate", "pcm", "cause"),
    [
        (16_000, SECOND.astype("float32"), "not samples of format 'f'"),
        (16_000, "text", "not str"),
        (0, b"", "rate: "),
        (7, b"", "rate"),
    ],
)
async def test_bad_sound_is_named(host, rate, pcm, cause):
    async def play():
        async with client.AsyncClient(host.url, strict=True).stream_audio(rate) as audio:
            await audio.write(pcm)

    with pytest.raises(KaradaError, match=cause):
        await play()


async def test_say_can_wait_and_holds_up_no_other_call(host, connect):
    karada, viewer = connect(host.url), host.viewer()
    waiting = asyncio.ensure_future(karada.say("A sentence that takes a while.", wait=True))
    await until(lambda: said(viewer))
    assert not waiting.done()
    assert await karada.interrupt()
    assert await waiting is False
    async with karada.turn() as turn:
        assert await while_time_passes(host, turn.say("Hello.", wait=True))
        assert viewer.states[-1] == "talk"


async def test_a_literal_text_with_priority_cuts_in(host, connect):
    karada, viewer = connect(host.url), host.viewer()
    await karada.say("This is the first. This is the second. This is the third.")
    await until(lambda: said(viewer))
    await while_time_passes(host, karada.say("[do_nod] Now.", wait=True, priority=1, literal=True))
    assert "[do_nod] Now." in said(viewer)[1:3]


async def test_chat_and_skins(karada, connect, tmp_path, caplog):
    write(tmp_path / "skins/初音 #2/animations", {"idle/Idle.glb": 4})
    host = await karada("rest", "chat", server={"port": 0}, skins={"dir": tmp_path / "skins"})
    async with serve(host):
        karada = connect(host.url)
        assert "Grüße" in await while_time_passes(host, karada.chat("Grüße", 7, speak=False))
        assert await karada.chat(" ") is None
        assert set(await karada.get_skins()) == {"Kara", "初音 #2"}
        assert await karada.set_skin("初音 #2")
        assert host.server.skin.name == "初音 #2"
        assert await karada.set_skin("Kira") is False
    assert "Did you mean 'Kara'?" in caplog.text


def test_every_public_call_has_a_docstring():
    members = [
        (f"{kind}.{name}", member)
        for kind in client.__all__
        for name, member in inspect.getmembers(getattr(client, kind))
        if not name.startswith("_")
    ]
    assert len(members) > 50
    assert [name for name, member in members if not member.__doc__] == []
