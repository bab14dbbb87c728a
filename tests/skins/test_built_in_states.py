"""The built-in skin's states on a host, and how they give way to a user's own."""

import pytest

from karada_host import hookimpl
from karada_plugins.kit.tags import known_cues
from tests.support.skins import write

ADDED = ["listen"]


def clips(host, state):
    return [clip.name for clip in host.server.state(state).clips]


async def test_listening_loops_and_is_not_offered_as_a_gesture(karada):
    host = await karada()
    assert clips(host, "listen") == ["listen.vrma"]
    assert host.server.state("listen").loops
    gestures = {cue.name for cue in known_cues(host.server) if cue.kind == "gesture"}
    assert "greet" in gestures
    assert not gestures & {"listen", "idle", "talk", "think", "write"}


async def test_an_alias_keeps_its_meaning_and_its_state_gains_no_clip(karada):
    host = await karada(states={"think": {"aliases": ADDED}})
    assert {host.server.state(name).name for name in ADDED} == {"think"}
    assert clips(host, "think") == ["think.vrma"]


@pytest.mark.parametrize("by", ["folder", "override"])
async def test_a_plugins_own_clips_win_while_kara_is_worn(karada, tmp_path, by):
    folder = "{}" if by == "folder" else "spare"
    write(tmp_path / "own", {f"{folder.format(name)}/{name}.glb": 1 for name in ADDED})

    class Own:
        @hookimpl
        def karada_search_paths(self):
            return [tmp_path / "own"]

    states = {name: {"other": [name]} for name in ADDED if by == "override"}
    host = await karada(Own(), states=states)
    assert host.server.skin.name == "Kara"
    assert [clips(host, name) for name in ADDED] == [[f"{name}.glb"] for name in ADDED]
