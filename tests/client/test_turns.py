import asyncio
import sys
import textwrap

import pytest

from karada_host import KaradaError
from karada_host.client import AsyncClient, _sender
from karada_host.client._lease import LEASE_S
from karada_host.testing import until


@pytest.fixture
def quick_renewal(monkeypatch):
    monkeypatch.setattr(_sender, "RENEW_S", 0.02)


async def agent(host, program):
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-c",
        f"from karada_host.client import *\nURL = {host.url!r}\n{textwrap.dedent(program)}",
        stdin=asyncio.subprocess.PIPE,
    )


async def test_a_turn_thinks_writes_talks_and_ends(host, connect, phases):
    viewer = host.viewer()
    async with connect(host.url).turn("bot", 42) as turn:
        assert await turn.generating()
        assert await turn.speaking()
    await host.clock.advance(3)
    assert viewer.states == ["idle", "think", "write", "talk", "idle"]
    assert phases.seen == [
        ("bot", "42", phase) for phase in ("accepted", "generating", "speaking", "finished")
    ]


async def test_hints_choose_the_states(host, connect):
    viewer = host.viewer()
    async with connect(host.url).turn(states={"generating": "talk"}) as turn:
        await turn.generating()
        assert viewer.states == ["idle", "think", "talk"]


async def test_the_agents_error_fails_the_turn_and_passes_through(host, connect, phases):
    with pytest.raises(ZeroDivisionError):
        async with connect(host.url).turn():
            raise ZeroDivisionError
    assert not host.server.get_contexts()
    await until(lambda: phases.seen[-1][2] == "failed")


async def test_cancelling_the_agent_frees_the_body(host):
    async def work():
        async with AsyncClient(host.url).turn():
            await asyncio.Event().wait()

    task = asyncio.create_task(work())
    await until(host.server.get_contexts)
    task.cancel()
    await until(lambda: not host.server.get_contexts())
    await asyncio.wait([task])
    assert task.cancelled()


async def test_generating_for_every_token_sends_one_request(host, connect, monkeypatch):
    renewals, renew = [], host.server.renew_turn
    monkeypatch.setattr(_sender, "RENEW_S", 600)
    monkeypatch.setattr(host.server, "renew_turn", lambda id_: renewals.append(id_) or renew(id_))
    async with connect(host.url).turn() as turn:
        for _ in range(50):
            assert await turn.generating()
        assert len(renewals) == 1


async def test_a_turn_that_has_ended_is_not_opened_again(host, connect):
    async with connect(host.url).turn() as turn:
        pass
    await turn.generating()
    assert not host.server.get_contexts()


async def test_turns_side_by_side_end_only_themselves(host, connect):
    client = connect(host.url)
    async with client.turn("outer"):
        async with client.turn("inner"):
            assert len(host.server.get_contexts()) == 2
        assert [each.source for each in host.server.get_contexts()] == ["outer"]


async def test_a_long_turn_renews_its_lease(host, connect, quick_renewal):
    async with connect(host.url).turn():
        [opened] = host.server.get_contexts()
        for _ in range(4):
            await host.clock.advance(LEASE_S - 1)
            await until(lambda: host.server.get_contexts()[0].expires_in_s == LEASE_S)
        assert host.server.get_contexts()[0].context_id == opened.context_id


async def test_a_lapsed_turn_comes_back_in_its_phase(host, connect, quick_renewal):
    async with connect(host.url).turn() as turn:
        await turn.generating()
        [lapsed] = host.server.get_contexts()
        await host.clock.advance(LEASE_S)
        await until(lambda: [each.state for each in host.server.get_contexts()] == ["write"])
        assert host.server.get_contexts()[0].context_id != lapsed.context_id
    assert not host.server.get_contexts()


async def test_a_strict_turn_that_is_refused_raises_before_its_block(host, connect):
    with pytest.raises(KaradaError, match="unknown state"):
        async with connect(host.url, strict=True).turn(states={"generating": "nothing"}):
            pytest.fail("the block ran")


async def test_a_killed_agent_frees_the_body_within_its_lease(host, phases):
    process = await agent(host, "with Client(URL).turn(): input()")
    await until(host.server.get_contexts)
    process.kill()
    await process.wait()
    await host.clock.advance(LEASE_S)
    assert not host.server.get_contexts()
    assert phases.seen[-1][2] == "failed"


async def test_an_agent_that_blocks_its_event_loop_keeps_its_turn(host):
    program = """
        import asyncio
        async def main():
            async with AsyncClient(URL).turn():
                input()
        asyncio.run(main())
    """
    process = await agent(host, program)
    await until(host.server.get_contexts)
    await host.clock.advance(LEASE_S - 1)
    await until(lambda: host.server.get_contexts()[0].expires_in_s == LEASE_S)
    await process.communicate(b"\n")


async def test_a_script_that_waits_for_nothing_is_still_heard_as_it_exits(host):
    program = """
        from karada_host.client import _sender
        _sender.FAREWELL_S = 30
        client = Client(URL, timeout=0)
        for state in ("write", "talk", "think"):
            client.play_animation(state)
    """
    viewer = host.viewer()
    assert await (await agent(host, program)).wait() == 0
    assert viewer.states == ["idle", "write", "talk", "think"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
async def test_a_forked_worker_uses_its_parents_client(host):
    program = """
        import os
        client = Client(URL, strict=True)
        client.play_animation("write")
        if os.fork() == 0:
            client.play_animation("think")
            os._exit(0)
        os.wait()
    """
    viewer = host.viewer()
    await (await agent(host, program)).wait()
    assert viewer.states == ["idle", "write", "think"]
