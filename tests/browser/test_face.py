"""The face's layers and the eyes, frame by frame."""

import math

import pytest

from tests.browser import anatomy
from tests.browser.puppet import Puppet
from tests.support import needs, skins
from tests.support.serving import serving

STILL = {"blink": {"auto": False}, "eye_movement": {"auto": False}}
BUSY_EYES = {"blink": {"rate_s": 0.5}, "eye_movement": {"saccade_rate_s": 0.3}}
PERSONA = {
    "blendshape_map": {"gloom": "Sorrow", "loop": "loop", "odd": 7},
    "emotions": {"smug": {"relaxed": 0.5, "gloom": 0.2}, "angry": {"no_such_morph": 1}},
    "facial_expressions": {"gasp": {"targets": {"Surprised": 0.8}}, "empty": {}},
    "animation_overrides": {
        "Ponder": {
            "blendshape_presets": {"mouth_O": 0.05},
            "expressions": [{"targets": {"eyes_closed": 1.0}, "priority": 90}],
        },
        "GREET": {"blendshape_presets": {"sad": 0.4}},
        "odd": 7,
    },
    "emotion_speed": {"default": 10, "decay": 20, "per_emotion": {"sad": 5, "angry": "fast"}},
}
SHARED_NAMES = {
    "blendshape_map": {"mouth_smile": "happy", "mouth_frown": "sad"},
    "emotions": {"happy": {"mouth_smile": 0.2}, "sad": {"mouth_frown": 0.3}},
    "facial_expressions": {
        "grin": {"targets": {"mouth_smile": 0.9}},
        "sad": {"targets": {"mouth_frown": 0.7}},
    },
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skins")
    skins.write(folder / "Faces", {"persona.json": PERSONA})
    with serving("--skins", folder, "--skin", "Faces") as served:
        yield served


@pytest.fixture
def puppet(open_page, served):
    puppet = Puppet(open_page, served)
    puppet.play("idle", descriptor=STILL)
    return puppet


def wear(puppet, name):
    """Puts on one of the shared files, which the server need not know."""
    file = needs.shared(name)
    puppet.page.route(f"**/{file.name}", lambda route: route.fulfill(path=file))
    puppet.wear(f"/{file.name}")


def settled(puppet):
    weights = puppet.step(1, 2)[-1]["expressions"]
    return {name: round(weight, 2) for name, weight in weights.items() if weight > 0.005}


def feeling(puppet, **values):
    puppet.tell("vrm_face", values=values)
    return settled(puppet)


def series(puppet, name):
    return [frame["expressions"][name] for frame in puppet.step(0.02, 100)]


def test_names_resolve_through_the_persona_and_both_vrm_versions_in_any_case(puppet):
    assert feeling(puppet, JOY=0.6) == {"happy": 0.6}
    assert feeling(puppet, smug=1) == {"relaxed": 0.5, "sad": 0.2}
    assert feeling(puppet, angry=0.4) == {"angry": 0.4}
    assert feeling(puppet, loop=1, odd=1, empty=1, constructor=1, unheard_of=1) == {}


def test_an_emotion_does_not_hide_an_expression_or_a_mapped_preset_of_its_name(open_page, tmp_path):
    """SyntH's personas are written so."""
    skins.write(tmp_path / "Rei", {"persona.json": SHARED_NAMES})
    with serving("--skins", tmp_path, "--skin", "Rei") as served:
        puppet = Puppet(open_page, served)
        puppet.play("idle", descriptor=STILL)
        assert feeling(puppet, happy=1, sad=1) == {"happy": 0.2, "sad": 0.3}
        for name, weights in {"grin": {"happy": 0.9}, "sad": {"sad": 0.7}}.items():
            puppet.tell("vrm_expression_set", name=name, intensity=1)
            assert settled(puppet) == weights


def test_values_move_smoothly(puppet):
    puppet.tell("vrm_face", values={"happy": 1})
    weights = series(puppet, "happy")
    assert weights == sorted(weights)
    assert 0 < weights[0] < 0.25
    assert weights[-1] == 1


def test_a_clips_cues_cover_emotion_and_an_expression_covers_both(puppet):
    cues = [{"start_frame": 0, "end_frame": 90, "targets": {"happy": 0.2, "sad": 0.3}}]
    puppet.tell("vrm_face", values={"happy": 0.9})
    puppet.play("idle", descriptor=STILL | {"expressions": cues}, state="cued", loop=False)
    assert settled(puppet) == {"happy": 0.2, "sad": 0.3}
    puppet.after(1.1)
    assert settled(puppet) == {"happy": 0.9}
    puppet.tell("vrm_expression_set", name="gasp", intensity=1)
    assert settled(puppet) == {"surprised": 0.8}
    puppet.tell("vrm_expression_clear")
    assert settled(puppet) == {"happy": 0.9}


def test_a_personas_overrides_go_with_a_state_or_a_clip_and_beat_weaker_cues(puppet):
    cues = [{"targets": {"oh": 0.9, "happy": 0.1}, "priority": 10}]
    puppet.play("idle", descriptor=STILL | {"expressions": cues}, state="ponder")
    assert settled(puppet).keys() == {"oh", "happy", "blink"}
    assert settled(puppet)["oh"] == 0.05
    puppet.play("greet", descriptor=STILL, state="other")
    assert settled(puppet) == {"sad": 0.4}
    puppet.play("idle", descriptor=STILL, state="odd")
    assert settled(puppet) == {}


def test_emotion_speed_sets_how_fast_each_emotion_arrives(puppet):
    puppet.tell("vrm_face", values={"sad": 0.3, "angry": 0.3, "happy": 0.3})
    early, late = (frame["expressions"] for frame in puppet.step(0.1, 2))
    assert late["sad"] == pytest.approx(early["happy"])
    assert late["angry"] == late["happy"] > late["sad"]
    settled(puppet)
    puppet.tell("vrm_face", values={})
    assert puppet.after(0.1)["expressions"]["sad"] == pytest.approx(0.3 * math.exp(-2))


def test_moods_together_never_exceed_one_face(puppet):
    assert feeling(puppet, happy=1, surprised=1) == {"happy": 0.5, "surprised": 0.5}


def test_eyes_closed_is_capped_pauses_the_eyes_and_is_eased_back_by_reset_eyes(puppet):
    puppet.play("idle", descriptor=BUSY_EYES, state="awake")
    blinks = series(puppet, "blink")
    assert (min(blinks), max(blinks)) == (0, 1)

    feeling(puppet, eyes_closed=1)
    frames = [frame["expressions"] for frame in puppet.step(0.02, 100)]
    assert frames[0]["blink"] == pytest.approx(0.85)
    assert all(frame == pytest.approx(frames[0], abs=1e-4) for frame in frames)

    puppet.play("idle", descriptor=STILL, state="reset", reset_eyes=True)
    opening = series(puppet, "blink")
    assert opening[0] == pytest.approx(math.exp(-20 * 0.02)), "one frame of the persona's decay"
    assert opening[-1] == 0


def test_two_pages_blink_together(open_page, served):
    puppets = [Puppet(open_page, served) for _ in range(2)]
    for puppet in puppets:
        puppet.play("idle", descriptor=BUSY_EYES)
    assert series(puppets[0], "blink") == series(puppets[1], "blink")


def test_an_arkit_face_has_emotions_blinks_glances_and_a_resting_gaze(puppet):
    wear(puppet, "models/rpm_aico.glb")
    assert {"mouthSmileLeft", "mouthSmileRight"} <= feeling(puppet, happy=1).keys()
    assert "browInnerUp" in feeling(puppet, warm_concern=1)
    assert feeling(puppet, jaw_open=0.3, eyes_closed=0.4) == {
        "jawOpen": 0.3,
        "eyeBlinkLeft": 0.4,
        "eyeBlinkRight": 0.4,
    }
    puppet.page.evaluate("karada.setGaze(0, -0.3)")
    assert feeling(puppet) == {"eyeLookDownLeft": 0.3, "eyeLookDownRight": 0.3}

    puppet.play("idle", descriptor=BUSY_EYES, state="awake")
    assert 0.02 < max(series(puppet, "eyeLookOutLeft")) < 0.25
    assert max(series(puppet, "eyeBlinkLeft")) == 1


def test_a_blink_does_not_pile_on_eyes_that_a_smile_has_shut(puppet):
    """The built-in model says so with a flag. A VRM 0.x has none, so its vertices must tell."""
    puppet.play("idle", descriptor=BUSY_EYES, state="awake")
    feeling(puppet, happy=1)
    assert max(series(puppet, "blink")) == 0

    wear(puppet, "models/vrm0_godette.vrm")
    feeling(puppet, blink_l=1)
    assert max(series(puppet, "blink")) < 0.1
    feeling(puppet, aa=1)
    assert max(series(puppet, "blink")) > 0.9


def test_the_models_own_override_flags_are_obeyed(puppet):
    wear(puppet, "models/vrm1_isbinary_overrides.vrm")
    assert feeling(puppet, happy=0.4, blink=1) == {"blink": 1}
    assert feeling(puppet, happy=0.6, blink=1) == {"happy": 1}


def test_a_body_clips_face_tracks_are_ignored(puppet):
    file = needs.shared("clips/pixiv_test.vrma")
    puppet.page.route("**/face.vrma", lambda route: route.fulfill(path=file))
    puppet.play("idle", file="/face.vrma", descriptor=STILL, state="tracks", animation_state={})
    frames = puppet.step(0.1, 30)
    assert max(weight for frame in frames for weight in frame["expressions"].values()) == 0
    assert anatomy.distance(frames[5], frames[10]) > 0.1
