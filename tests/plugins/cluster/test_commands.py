"""Commands and events between nodes, and what a broken connection does to them."""

import asyncio
import time

import pytest

from karada_host import Clock, KaradaError, hookimpl
from karada_host.testing import Viewer, until
from tests.plugins.cluster.conftest import LEASE_S, contexts, recovered


def notes(viewer):
    return [message["n"] for message in viewer.of("note")]


def note(host, n, **more):
    return host.server.publish({"type": "note", "n": n, **more})


async def test_commands_to_any_node_reach_all_viewers_in_one_order(node):
    hosts = [await node() for _ in range(3)]
    viewers = [Viewer(host.server) for host in hosts]
    await asyncio.gather(*(note(hosts[n % 3], n) for n in range(300)))
    await until(lambda: all(len(notes(viewer)) == 300 for viewer in viewers))
    assert notes(viewers[0]) == notes(viewers[1]) == notes(viewers[2])
    for sender in range(3):
        assert [n for n in notes(viewers[0]) if n % 3 == sender] == list(range(sender, 300, 3))


async def test_a_node_reads_its_own_command_back_and_hears_of_a_rejection(node):
    owner, other = await node(), await node()
    assert await other.server.play_animation("talk", context_id="a")
    assert other.server.get_current_animation_state()["state"] == "talk"
    outranked = await owner.server.play_animation("write", context_id="b", priority=1)
    assert "which 'a' holds" in outranked.reason


async def test_all_that_an_avatar_holds_reaches_a_node_that_joins_later(node):
    first = await node()
    await first.server.play_animation("think", context_id='日本語 "\\ \0 😀')
    await first.server.set_face_values({"happy": 0.8})
    await first.server.set_expression("sad", duration_s=600)
    first.server.set_current_audio("/a.wav", 600, {"frames": [0.1, None]}, text="héllo")
    await first.server.set_vrm_model("/other.vrm", "Other", "sha256:0")
    late = await node()

    def timeless(state):
        animation, audio = state.pop("animation"), state.pop("audio")
        return state, animation["animation_id"], animation["started_at"], audio["lipsync_data"]

    assert timeless(late.server.get_full_state()) == timeless(first.server.get_full_state())
    assert contexts(late.server) == contexts(first.server)


async def test_deadlines_are_met_on_every_node(node):
    owner, other = await node(), await node()
    viewer = Viewer(other.server)
    await other.server.set_expression("sad", duration_s=0.05)
    await owner.server.play_animation("think", ttl_s=0.05)
    await until(lambda: viewer.of("vrm_expression_clear") and not contexts(other.server))


async def test_a_command_whose_caller_is_cancelled_is_still_carried_out(node):
    owner, other = await node(), await node()
    viewer = Viewer(owner.server)
    caller = asyncio.create_task(note(other, 1))
    await asyncio.sleep(0)
    caller.cancel()
    await until(lambda: notes(viewer) == [1])


@pytest.mark.parametrize("lost", ["requests", "replies"])
@pytest.mark.parametrize("sender", [0, 1], ids=["the owner", "another node"])
async def test_a_command_is_applied_once_though_the_connection_breaks_under_it(node, sender, lost):
    hosts = await node(), await node()
    viewers, cable = [Viewer(host.server) for host in hosts], hosts[sender].cable
    setattr(cable, f"carries_{lost}", False)
    sent = asyncio.gather(*(note(hosts[sender], n) for n in range(3)))
    await until(lambda: b"note" in cable.lost or notes(viewers[1 - sender]) or sent.done())
    cable.mend()
    await sent
    await note(hosts[sender], 3)
    await until(lambda: all(3 in notes(viewer) for viewer in viewers))
    assert [notes(viewer) for viewer in viewers] == [[0, 1, 2, 3]] * 2


async def test_a_command_sent_twice_while_its_owner_lags_is_applied_once(node, redis):
    owner, other = await node(cluster={"lease_s": 6}), await node()
    viewer = Viewer(other.server)

    def times_sent():
        entries = redis.client.xrange("karada:log")
        return sum(fields["records"].count("note") for _, fields in entries if "ask" in str(fields))

    owner.cable.hold()
    sent = asyncio.create_task(note(other, 1))
    await until(lambda: times_sent() == 1)
    other.cable.mend()
    await until(lambda: times_sent() == 2)
    owner.cable.let_go()
    await sent
    await note(other, 2)
    assert notes(viewer) == [1, 2]


async def test_a_former_owners_late_commit_is_fenced_out(node, redis):
    former, other = await node(), await node()
    viewers, before = [Viewer(host.server) for host in (former, other)], redis.holder()
    former.cable.hold()
    late = asyncio.create_task(former.server.play_animation("talk", context_id="late"))
    await until(lambda: redis.holder() != before)
    await note(other, 1)
    former.cable.let_go()
    await asyncio.wait([late])
    await recovered(former.server)
    await recovered(other.server)
    shown = [[each["animation_id"] for each in viewer.of("vrm_animation")] for viewer in viewers]
    assert shown[0] == shown[1]
    epoch = redis.client.hget("karada:posts", "avatar/default").split()[1]
    assert all(id_.split("-")[1] == epoch for id_ in shown[0][1:])
    assert late.exception() or "late" in contexts(other.server)


async def test_commands_wait_out_a_takeover_and_keep_their_order(node):
    owner, other = await node(), await node()
    viewer = Viewer(other.server)
    owner.cable.cut()
    await asyncio.gather(*(note(other, n) for n in range(5)))
    assert notes(viewer) == list(range(5))


async def test_a_node_that_stops_hands_over_without_waiting_for_its_lease(node, redis):
    owner = await node(cluster={"lease_s": 6})
    other = await node()
    await owner.server.play_animation("think", context_id="kept")
    await owner.__aexit__()
    assert len(redis.client.zrange("karada:nodes", 0, -1)) == 1
    await recovered(other.server)
    assert contexts(other.server) == {"kept"}


async def test_a_dead_nodes_turn_fails_and_one_observer_hears_of_it(node):
    heard = []

    class Observer:
        @hookimpl
        def karada_on_turn(self, phase):
            heard.append(phase)

    hosts = [await node(given={"observer": Observer()}) for _ in range(2)]
    dying = await node()
    async with dying.server.turn() as turn:
        await until(lambda: contexts(hosts[1].server) == {turn.id})
        dying.cable.cut()
        await until(lambda: not any(contexts(host.server) for host in hosts) and heard)
        dying.cable.mend()
        await recovered(dying.server)
    assert heard == ["failed"]


async def test_a_socket_that_closes_during_an_outage_still_gives_up_its_context(node, monkeypatch):
    monkeypatch.setattr("karada_host.avatar.replica.WATCHDOG_S", 0.1)
    owner, other = await node(), await node()
    leaving, staying = Viewer(other.server), Viewer(other.server)
    await leaving.session.play("think", context_id="leaving")
    await staying.session.play("think", context_id="staying")
    for host in owner, other:
        host.cable.cut()
    with pytest.raises(KaradaError, match="cannot be reached") as refusal:
        await note(other, 1)
    assert refusal.value.status == 503
    leaving.session.close()
    await asyncio.sleep(LEASE_S)  # an outage for all is nobody's death, however long
    for host in other, owner:
        host.cable.mend()
    await until(lambda: contexts(owner.server) == {"staying"})


async def test_a_redis_that_hangs_gets_commands_refused(node):
    host = await node()
    host.cable.hold()
    with pytest.raises(KaradaError, match=r"did not answer within 1\.5 s") as refusal:
        await note(host, 1)
    assert refusal.value.status == 503
    host.cable.let_go()
    await recovered(host.server)


async def test_nodes_with_wrong_clocks_tell_one_time(node):
    class Wrong(Clock):
        def __init__(self, by_s):
            super().__init__()
            self._offset += by_s

    for host in await node(clock=Wrong(437)), await node(clock=Wrong(-437)):
        assert host.server.now() == pytest.approx(time.time(), abs=LEASE_S)
        began = host.server.get_full_state()["animation"]["time_in_clip"]
        assert 0 < began < 60


async def test_a_command_that_the_owner_cannot_read_fails_alone(node):
    await node()
    other = await node()
    with pytest.raises(KaradaError, match="owner failed on this command") as refusal:
        await other._link.submit("default", '["FromANewerKarada", {}]')
    assert refusal.value.status == 502
    assert await other.server.play_animation("think")
