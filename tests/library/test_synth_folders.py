"""Folders and calls as SyntH's users have them: every clip that is listed can play."""

import json

import pytest

from karada_host.body.ledger import Ledger
from tests.support import skins

ONCE = {"play_once": True}


@pytest.fixture
def wearing(karada, tmp_path):
    async def wearing(files):
        skins.write(tmp_path / "skins/Rei/animations", files)
        return await karada("rest", "rotation", skins={"dir": tmp_path / "skins", "active": "Rei"})

    return wearing


def showing(host):
    return host.server.get_current_animation_state()["animation_file"]


@pytest.mark.parametrize("other", ["B.glb", "A_var1.glb"])
async def test_a_states_one_shots_take_turns(wearing, other):
    host = await wearing({"touch/A.glb": 2, "touch/A.glb.json": ONCE, f"touch/{other}": 2})
    shown = []
    for _ in range(4):
        await host.server.play_animation("touch")
        shown.append(showing(host))
        await host.clock.advance(4)
    assert sorted(shown) == ["A.glb", "A.glb", other, other]


@pytest.mark.parametrize("others", [["B"], ["B", "C"], ["B", "B_var1", "C"]])
async def test_every_idle_clip_plays_and_a_one_shot_plays_once(wearing, others):
    files = {f"idle/{name}.glb": 2 for name in ("A", *others)}
    host = await wearing(files | {"idle/A.glb.json": ONCE})
    viewer = host.viewer()
    await host.clock.advance(400)
    played = skins.played(viewer)
    assert {f"idle/{name}" for name in played} == files.keys()
    loops = {
        name: each["loop"]
        for name, each in zip(played, viewer.of("vrm_animation")[1:], strict=True)
    }
    assert (loops["A.glb"], loops["B.glb"]) == (False, True)


async def test_a_subfolder_that_is_no_emotion_is_a_state(wearing):
    files = ["walk/walk/Walking", "walk/turn_left/Left", "talk/negative/No", "talk/happy/Yay"]
    files += ["sit/bed/Bed", "lie/bed/Lie", "idle/smug/Smug"]
    persona = {"../persona.json": {"emotions": {"Smug": {"happy": 1}}}}
    host = await wearing({f"{name}.glb": 2 for name in files} | persona)
    asked = {"walk": "Walking", "turn_left": "Left", "walk/turn_left": "Left", "negative": "No"}
    for state, clip in (asked | {"sit": "Bed", "lie/bed": "Lie"}).items():
        await host.server.play_animation(state, context_id="one")
        assert showing(host) == f"{clip}.glb", state
    negative = host.server.state("talk/negative")
    assert (negative.priority, negative.loops) == (5, True)
    assert host.server.state("talk").source == "the built-in skin"
    assert {"happy", "talk/happy", "smug", "bed"}.isdisjoint(host.server.states)


@pytest.mark.parametrize("name", ["Thinking (1)", "thinking(12)", "Thinking - Copy (2)"])
async def test_a_second_copy_of_a_file_is_of_the_same_state(wearing, name):
    host = await wearing({f"{name}.glb": 2})
    assert [clip.name for clip in host.server.state("think").clips] == [f"{name}.glb"]


@pytest.mark.parametrize("how", [{}, {"gesture": True}])
async def test_idle_ends_the_same_callers_one_shot_and_no_others(wearing, how):
    host = await wearing({"wave/Wave.glb": 9})
    await host.http.post("/api/karada/action", json={"state": "wave", **how})
    await host.server.play_animation("idle")
    assert showing(host) == "Wave.glb"
    await host.http.post("/api/karada/action", json={"state": "idle"})
    assert (showing(host), host.server.get_contexts()) == ("idle.vrma", [])


async def test_a_dump_whose_claims_name_no_caller_opens(wearing):
    host = await wearing({"wave/Wave.glb": 9})
    await host.server.play_animation("wave")
    ledger = host.server._runner.ledger
    dump = json.loads(ledger.dump())
    assert dump["claims"][0].pop("caller") == "python"
    (restored := Ledger(ledger.scene, "")).restore(json.dumps(dump))
    assert restored.top.state == "wave"


async def test_a_face_value_on_synths_scale_is_refused_with_the_conversion(wearing):
    host = await wearing({"idle.glb": 2})
    answer = await host.http.post("/api/karada/face", json={"values": {"happy": 7.5}})
    assert (answer.status_code, "by 10" in answer.text) == (400, True)


async def test_synths_urls_are_served_and_count_as_held_by_socket_and_rest_alike(wearing):
    files = {"think/Thinking.glb": 2, "think/Thinking.glb.json": {"fps": 9}}
    host = await wearing(files | {"../model.glb": skins.model()})
    assert (await host.http.get("/animations/thinking.GLB")).content == skins.clip(2)
    assert (await host.http.get("/animations/Thinking.glb.json")).json() == {"fps": 9}

    async def missing(held):
        answer = await host.http.post("/api/karada/assets/missing", json={"has_assets": held})
        return {each["path"] for each in answer.json()["missing"]}, {
            *host.server.get_missing_assets(held)
        }

    held = ["/avatars/model.glb", "/animations/Thinking.glb"]
    for everything, rest in zip(await missing([]), await missing(held), strict=True):
        assert everything - rest == {
            "/skins/Rei/model.glb",
            "/skins/Rei/animations/think/Thinking.glb",
        }
