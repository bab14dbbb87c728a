"""What a program passes to the Python API is checked before the body takes it in."""

import inspect
import math

import pytest

from karada_host import KaradaError
from tests.support.skins import write

ODD = object()
CALLS = {
    "source": lambda server: server.play_animation("talk", source=7),
    "session_id": lambda server: server.play_animation("talk", session_id=[]),
    "context_id": lambda server: server.stop_animation([]),
    "interface": lambda server: server.turn(None).__aenter__(),
    "ttl_s": lambda server: server.open_turn("agent", ttl_s=math.nan),
    "url": lambda server: server.set_current_audio(7, 1),
    "text": lambda server: server.set_current_audio(None, 1, text=ODD),
    "starts_at": lambda server: server.set_current_audio(None, 1, starts_at=math.inf),
    "name": lambda server: server.set_vrm_model("/a.vrm", None),
    "hash_": lambda server: server.set_vrm_model("/a.vrm", "a", 7),
    "role": lambda server: server.connect(print, "admin"),
    "state": lambda server: server.register_state_priority(" ", 3),
}


@pytest.mark.parametrize("argument", CALLS)
async def test_a_bad_argument_is_named_and_changes_nothing(karada, argument):
    host = await karada()
    before = host.server._runner.ledger.dump()

    async def call():
        if inspect.isawaitable(result := CALLS[argument](host.server)):
            await result

    with pytest.raises(KaradaError, match=f"^{argument}: "):
        await call()
    assert (host.server._runner.ledger.dump(), host.server.viewers) == (before, 0)


async def test_one_search_path_needs_no_list(karada, tmp_path):
    write(tmp_path / "clips", {"hop/Hop.glb": 1})
    host = await karada()
    host.server.set_animation_search_paths(str(tmp_path / "clips"))
    assert "hop" in host.server.states
