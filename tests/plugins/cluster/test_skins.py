"""A skins folder that all nodes mount, and that tells none of them of changes."""

import shutil

import pytest

from karada_host.testing import Viewer, until
from karada_skins import BUILT_IN
from tests.plugins.cluster.conftest import recovered
from tests.support import skins

MIKA = {"model.vrm": skins.model(), "animations/idle/rest.glb": 600}


@pytest.fixture
def mika(tmp_path):
    return tmp_path / "skins/Mika"


async def test_a_skin_that_no_node_has_seen_can_be_worn_through_any(node, mika):
    owner, other, third = await node(), await node(), await node()
    viewer = Viewer(third.server)
    skins.write(mika, MIKA)
    await other.server.activate_skin("Mika")
    await recovered(third.server)
    for host in owner, other, third:
        await recovered(host.server)
        assert host.server.skin.name == "Mika"
        assert host.server.get_current_animation_state()["animation_file"] == "rest.glb"
    assert [each["name"] for each in viewer.of("skin")][-1] == "Mika"


async def test_a_state_or_a_file_that_no_node_has_seen_is_found(node, mika):
    skins.write(mika, MIKA)
    _, other = await node(skins={"active": "Mika"}), await node()
    skins.write(mika, {"animations/tango/twirl.glb": 600})
    await other.server.play_animation("tango")
    assert other.server.get_current_animation_state()["animation_file"] == "twirl.glb"
    skins.write(mika, {"animations/bow/bow.glb": 1})
    assert (await other.http.get("/skins/Mika/animations/bow/bow.glb")).is_success


async def test_a_change_that_one_node_reads_is_shown_by_the_owner(node, mika):
    skins.write(mika, MIKA)
    _, other = await node(skins={"active": "Mika"}), await node()
    viewer = Viewer(other.server)
    skins.write(mika, {"model.vrm": skins.model("restyled")})
    await other.assets.refresh()
    await until(lambda: len(viewer.of("vrm_model")) == 2)


async def test_a_new_owner_takes_in_what_changed_while_there_was_none(node, mika):
    skins.write(mika, MIKA)
    await (await node(skins={"active": "Mika"})).__aexit__()
    (mika / "animations/idle/rest.glb").rename(mika / "animations/idle/sway.glb")
    heir = await node()
    assert heir.server.get_current_animation_state()["animation_file"] == "sway.glb"


async def test_a_takeover_restarts_no_clip_though_each_node_installed_its_own(
    node, tmp_path, monkeypatch
):
    owner = await node()
    copy = shutil.copytree(BUILT_IN, tmp_path / "elsewhere/Kara", copy_function=shutil.copy)
    monkeypatch.setattr("karada_skins.BUILT_IN", copy)
    other = await node()
    viewer = Viewer(other.server)
    await owner.__aexit__()
    await other.assets.refresh()
    await recovered(other.server)
    assert len(viewer.of("vrm_animation")) == 1
    assert not viewer.of("skin")


async def test_staging_that_one_node_saves_reaches_the_viewers_of_another(node):
    owner, other = await node("viewer"), await node("viewer")
    viewer = Viewer(owner.server, "watch")
    saved = (await other.http.put("/api/viewer/staging", json={"light": "neon"})).json()
    assert (await until(lambda: viewer.of("staging")))[0]["staging"] == saved
    assert (await owner.http.get("/api/viewer/staging")).json()["light"] == "neon"
