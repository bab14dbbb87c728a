"""Changes on disk reach viewers, through the operating system's own file events."""

import hashlib
import os
import shutil

import pytest

from karada_host.testing import until
from tests.support import skins

MIKA = {"model.glb": skins.model("one"), "animations/idle/Idle.glb": 2}


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("karada_host.library.watch.QUIET_S", 0.02)


@pytest.fixture
def mika(tmp_path):
    return skins.write(tmp_path / "skins" / "Mika", MIKA)


@pytest.fixture
async def host(karada, mika):
    host = await karada(skins={"dir": mika.parent, "watch": True})
    # Once this shows the watches are set, so all that follows is noticed by them alone.
    skins.write(mika, {"animations/probe/Probe.glb": 1})
    await until(lambda: "probe" in host.server.states)
    return host


def clip_of(viewer):
    return viewer.of("vrm_animation")[-1]["animation_state"]["clip"]


def hash_of(viewer):
    return viewer.of("vrm_model")[-1]["hash"]


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


async def test_a_clip_that_is_added_and_removed_comes_and_goes_for_every_viewer(host, mika):
    viewers = [host.viewer(), host.viewer("watch")]
    await host.server.play_animation("think")
    skins.write(mika, {"animations/think/Deep.glb": 4})
    await until(lambda: all(clip_of(viewer)["name"] == "Deep.glb" for viewer in viewers))
    (mika / "animations/think/Deep.glb").unlink()
    await until(lambda: all(clip_of(viewer)["name"] == "think.vrma" for viewer in viewers))


async def test_a_clip_overwritten_in_place_with_its_size_and_date_kept_is_played_anew(host, mika):
    viewer, file = host.viewer(), mika / "animations/idle/Idle.glb"
    before = file.stat()
    with file.open("r+b") as stream:
        stream.write(skins.clip(5))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    await until(lambda: clip_of(viewer)["duration"] == 5)


async def test_a_descriptor_takes_effect_when_added_changed_and_removed(host, mika):
    viewer, name = host.viewer(), "animations/idle/Idle.glb.json"
    for content in ({"fps": 24}, {"fps": 60}):
        skins.write(mika, {name: content})
        await until(lambda c=content: viewer.of("vrm_animation")[-1]["descriptor"] == c)
    (mika / name).unlink()
    await until(lambda: viewer.of("vrm_animation")[-1]["descriptor"] is None)


async def test_a_changed_persona_is_announced(host, mika):
    viewer = host.viewer()
    told = len(viewer.of("skin"))
    skins.write(mika, {"persona.json": {"name": "初音"}})
    await until(lambda: host.server.skin.persona == {"name": "初音"})
    assert len(viewer.of("skin")) > told
    (mika / "persona.json").unlink()
    await until(lambda: host.server.skin.persona == {})


async def test_a_model_saved_by_renaming_a_hidden_file_over_it_is_shown(host, mika):
    viewer = host.viewer()
    skins.write(mika, {".model.part": skins.model("two")})
    (mika / ".model.part").replace(mika / "model.glb")
    await until(lambda: hash_of(viewer) == digest(skins.model("two")))
    (mika / "model.glb").unlink()
    await until(lambda: viewer.of("vrm_model")[-1]["url"] == "/skins/Kara/model.vrm")


async def test_a_half_copied_clip_is_reported_and_plays_once_it_is_whole(host, mika, caplog):
    skins.write(mika, {"animations/wave/Wave.glb": skins.clip()[:60]})
    await until(lambda: "Wave.glb: the file is cut short" in caplog.text)
    assert "wave" not in host.server.states
    skins.write(mika, {"animations/wave/Wave.glb": skins.clip()})
    await until(lambda: "wave" in host.server.states)
    assert host.assets.problems == []


async def test_an_unrelated_change_does_not_restart_what_plays(host, mika):
    viewer = host.viewer()
    skins.write(mika, {"animations/wave/Wave.glb": 1})
    await until(lambda: "wave" in host.server.states)
    assert skins.played(viewer) == []


async def test_the_active_skin_gives_way_when_removed_and_returns_with_its_folder(host, mika):
    viewer = host.viewer()
    shutil.rmtree(mika)
    await until(lambda: host.server.skin.name == "Kara" and clip_of(viewer)["name"] == "idle.vrma")
    assert viewer.of("vrm_model")[-1]["url"] == "/skins/Kara/model.vrm"
    skins.write(mika, MIKA)
    await until(lambda: clip_of(viewer)["name"] == "Idle.glb")
    assert (host.server.skin.name, hash_of(viewer)) == ("Mika", digest(skins.model("one")))


async def test_a_skin_chosen_meanwhile_stays_when_the_former_one_returns(host, mika):
    shutil.rmtree(mika)
    await until(lambda: host.server.skin.name == "Kara")
    await host.server.activate_skin("Kara")
    skins.write(mika, MIKA)
    await until(lambda: len(host.assets.skins) == 2)
    assert host.server.skin.name == "Kara"


@pytest.mark.parametrize("whole_library", [False, True])
async def test_a_folder_that_is_swapped_in_is_watched_in_its_turn(
    host, mika, tmp_path, whole_library
):
    viewer = host.viewer()
    new = skins.write(tmp_path / "new" / "Mika", MIKA | {"animations/idle/Idle.glb": 3})
    old, new = (mika.parent, new.parent) if whole_library else (mika, new)
    old.rename(tmp_path / "old")
    new.rename(old)
    await until(lambda: clip_of(viewer)["duration"] == 3)
    skins.write(mika, {"animations/idle/Idle.glb": 4})
    await until(lambda: clip_of(viewer)["duration"] == 4)


async def test_a_search_path_is_followed_from_before_it_exists(host, tmp_path):
    host.server.set_animation_search_paths([tmp_path / "not" / "yet"])
    for state in ("wave", "curtsy"):
        skins.write(tmp_path / "not" / "yet", {f"{state}/Clip.glb": 1})
        await until(lambda state=state: state in host.server.states)


async def test_a_link_within_the_skins_folder_follows_its_target(host, mika):
    skins.write(mika.parent, {"Rei/animations/curtsy/Curtsy.glb": 1})
    (mika / "animations/wave").symlink_to(mika.parent / "Rei/animations/curtsy")
    await until(lambda: "wave" in host.server.states)
    skins.write(mika.parent, {"Rei/animations/curtsy/Curtsy.glb": 7})
    await until(lambda: [clip.duration for clip in host.server.state("wave").clips] == [7])


async def test_a_link_that_leads_outside_or_in_a_circle_is_passed_over(host, mika, tmp_path):
    outside = skins.write(tmp_path / "outside", {"Secret.glb": 1})
    (mika / "animations/circle").symlink_to("circle")
    (mika / "animations/secret").symlink_to(outside)
    await until(lambda: any("outside" in each.cause for each in host.assets.problems))
    assert {"secret", "circle"}.isdisjoint(host.server.states)
