import pytest

from karada_host import KaradaError
from tests.support.skins import model, write


@pytest.fixture
async def host(karada):
    return await karada()


async def test_only_changes_of_the_face_are_sent_and_late_joiners_get_it(host):
    viewer = host.viewer()
    for _ in range(2):
        await host.server.set_face_values({"happy": 0.6, "sad": 0.1})
    assert [each["values"] for each in viewer.of("vrm_face")] == [{}, {"happy": 0.6, "sad": 0.1}]
    emotions = host.viewer().messages[0]["animation_state"]["emotions"]
    assert emotions == {"dominant": "happy", "values": {"happy": 0.6, "sad": 0.1}}


@pytest.mark.parametrize("value", [1.5, -1, float("nan"), "much"])
async def test_a_bad_face_value_is_named(host, value):
    with pytest.raises(KaradaError, match="values: happy"):
        await host.server.set_face_values({"happy": value})


async def test_an_expression_clears_after_its_cooldown(host):
    viewer = host.viewer()
    await host.server.set_expression("grin", 0.9)
    await host.clock.advance(2)
    await host.server.set_expression("grin", 0.9)
    await host.clock.advance(2.9)
    assert host.viewer().of("vrm_expression_set")[0]["intensity"] == 0.9
    await host.clock.advance(0.2)
    await host.server.clear_expression()
    assert [len(viewer.of(f"vrm_expression_{each}")) for each in ("set", "clear")] == [1, 1]


async def test_the_persona_sets_the_cooldown(dressed, tmp_path):
    write(tmp_path / "skins/Mika", {"persona.json": {"facial_expression_cooldown_s": 0.5}})
    host = await dressed({})
    await host.server.set_expression("grin")
    await host.clock.advance(0.5)
    assert host.server.get_full_state()["expression"] is None


async def test_setting_the_same_model_sends_nothing(host):
    viewer = host.viewer()
    for _ in range(2):
        await host.server.set_vrm_model("https://example.com/a.vrm", "A", "sha256:00")
    assert [each["name"] for each in viewer.of("vrm_model")] == ["model.vrm", "A"]


async def test_a_model_of_the_library_gets_its_hash(dressed, tmp_path):
    write(tmp_path / "skins/Other", {"初音 #1.vrm": model()})
    host = await dressed({})
    await host.server.set_vrm_model(host.assets.skin("other").model.url, "Miku")
    shown = host.server.get_full_state()["vrm_model"]
    assert shown["url"] == "/skins/Other/%E5%88%9D%E9%9F%B3%20%231.vrm"
    assert (await host.assets.manifest())[shown["url"]].hash == shown["hash"]


async def test_audio_has_an_offset_until_it_is_over(host):
    viewer = host.viewer()
    host.server.set_current_audio("/a.wav", 2, {"visemes": []})
    await host.clock.advance(1.25)
    assert host.server.get_current_audio() == {
        "url": "/a.wav",
        "audio_duration_s": 2,
        "offset_s": 1.25,
        "lipsync_data": {"visemes": []},
    }
    assert host.viewer().of("tts-play")[0]["offset_s"] == 1.25
    await host.clock.advance(1.5)
    assert host.server.get_current_audio() is None
    assert host.viewer().of("tts-play") == viewer.of("tts-stop") == []


@pytest.mark.parametrize(("seconds", "in_state"), [(60, {"visemes": []}), (61, None)])
async def test_a_replay_repeats_the_timeline_unless_the_sound_is_long(host, seconds, in_state):
    host.server.set_current_audio("/a.wav", seconds, {"visemes": []})
    joiner = host.viewer()
    assert joiner.of("tts-play")[0]["lipsync"] == {"visemes": []}
    assert joiner.of("state_full")[0]["audio"]["lipsync_data"] == in_state


async def test_the_same_audio_plays_again_and_can_be_stopped(host):
    viewer = host.viewer()
    for _ in range(2):
        host.server.set_current_audio("/a.wav", 2)
    for _ in range(2):
        host.server.stop_audio()
    assert [len(viewer.of(each)) for each in ("tts-play", "tts-stop")] == [2, 1]
