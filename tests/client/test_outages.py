"""The agent goes on, whatever has become of Karada."""

import asyncio
import threading
from contextlib import aclosing

import pytest

from karada_host import KaradaError, serve
from karada_host.client import Client, _sender
from karada_host.testing import until
from tests.support.serving import free_port


def warnings(caplog):
    return [each.getMessage() for each in caplog.records if each.name == "karada.client"]


async def test_with_karada_down_every_call_is_false_and_one_warning_says_why(down, connect, caplog):
    client = connect(down)
    async with client.turn() as turn:
        assert await turn.generating() is False
        assert await turn.say("Hello") is False
    assert await client.get_full_state() is None
    [warning] = warnings(caplog)
    assert f"no answer from Karada at {down}" in warning


async def test_with_karada_hung_only_the_first_call_waits(hung, connect, monkeypatch):
    monkeypatch.setattr(_sender, "TIMEOUT_S", 3600)
    assert await connect(hung, timeout=0.01).say("Hello") is False
    # Were any of these to wait, it would be for an hour.
    async with asyncio.timeout(60), connect(hung, timeout=3600).turn() as turn:
        assert await turn.generating() is False
        assert await turn.say("Hello") is False


async def test_a_strict_client_raises_for_a_server_that_is_down_or_hung(down, hung, connect):
    for url, timeout in ((down, 30), (hung, 0.01)):
        with pytest.raises(KaradaError, match="no answer from Karada") as failure:
            await connect(url, strict=True, timeout=timeout).say("Hello")
        assert failure.value.status == 503
    with pytest.raises(KaradaError, match="no answer from Karada"):
        await anext(connect(down, strict=True).events())


async def test_what_waited_through_an_outage_is_dropped(connect, caplog):
    connections = []
    async with await asyncio.start_server(
        lambda _, w: connections.append(w), "127.0.0.1", 0
    ) as mute:
        url = f"127.0.0.1:{mute.sockets[0].getsockname()[1]}"
        for _ in range(5):
            await connect(url, timeout=0).say("stale")
        await until(lambda: connections)
        connections[0].close()
        await until(lambda: warnings(caplog))
        assert len(connections) == 1


def test_the_backlog_of_a_hung_server_is_bounded(hung, caplog):
    client = Client(hung, timeout=0)
    for _ in range(_sender.BACKLOG + 10):
        client.say("Hello")
    assert any("1000 requests already wait" in each for each in warnings(caplog))


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 6\r\n\r\n<html>",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}",
        b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{",
        b"SSH-2.0-OpenSSH\r\n",
    ],
)
async def test_a_server_that_is_not_karada_breaks_nothing(connect, answer):
    async def reply(reader, writer):
        await reader.readuntil(b"}")
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(reply, "127.0.0.1", 0) as other:
        client = connect(f"127.0.0.1:{other.sockets[0].getsockname()[1]}")
        async with client.turn() as turn:
            assert await turn.generating() is False
            assert await turn.say("Hello") is False


async def test_a_turn_and_a_stream_outlast_a_restart(karada, connect, monkeypatch):
    monkeypatch.setattr(_sender, "RENEW_S", 0.02)
    server = {"port": free_port()}
    client = connect(f"127.0.0.1:{server['port']}")
    async with client.turn() as turn, aclosing(client.events("state_full")) as events:
        await turn.generating()
        sessions = set()
        for _ in range(2):
            async with serve(await karada("rest", "websocket", server=server)) as host:
                viewer = host.viewer()
                sessions.add((await anext(events))["session_id"])
                await until(lambda viewer=viewer: viewer.states[-1] == "write")
        assert len(sessions) == 2


async def test_clients_share_one_thread_which_ends_when_idle(host, monkeypatch):
    def couriers():
        return {each for each in threading.enumerate() if each.name == "karada client"}

    monkeypatch.setattr(_sender, "RENEW_S", 0.02)
    monkeypatch.setattr(_sender, "LINGER_S", 0.01)
    others = couriers()
    with Client(host.url, timeout=0).turn(), Client(host.url, timeout=0).turn():
        assert len(couriers() - others) == 1
    await until(lambda: not couriers() - others)
