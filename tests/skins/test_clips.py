"""The committed clips, played on Kara and on a grown-up of human proportions."""

import json

import numpy as np
import pytest

from karada_skins import BUILT_IN
from tests.skins.glb import Glb
from tests.support.needs import ROOT

PATHS = {path.stem: path for path in sorted(BUILT_IN.glob("animations/*/*.vrma"))}
PATHS["giggle"] = ROOT / "plugins/karada-touch/karada_touch/animations/touch/giggle.vrma"
CLIPS = {name: Glb(path.read_bytes()) for name, path in PATHS.items()}
GESTURES = ["greet", "nod", "shake", "giggle"]
SIDES = ["left", "right"]

KARA = Glb((BUILT_IN / "model.vrm").read_bytes()).rest()


def grown_up():
    """Kara's bones, moved to where a person of 1.65 m has them."""
    heights = {
        "hips": 0.93,
        "spine": 1,
        "chest": 1.11,
        "upperChest": 1.22,
        "neck": 1.39,
        "head": 1.47,
    }
    arm = {"Shoulder": 0.03, "UpperArm": 0.15, "LowerArm": 0.41, "Hand": 0.65}
    leg = {"UpperLeg": 0.87, "LowerLeg": 0.48, "Foot": 0.08}
    places = {bone: (0, y, 0) for bone, y in heights.items()}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        places |= {side + bone: (sign * x, 1.34, 0) for bone, x in arm.items()}
        places |= {side + bone: (sign * 0.085, y, 0) for bone, y in leg.items()}
    for bone, (parent, place) in KARA.items():
        if bone not in places:
            places[bone] = places[parent] + 1.7 * (place - KARA[parent][1])
    return {bone: (parent, np.array(places[bone])) for bone, (parent, _) in KARA.items()}


FIGURES = {"kara": KARA, "grown-up": grown_up()}
# Ellipsoids that fill the head and trunk: the bone that carries each, its centre and its radii.
BULK = {
    "kara": [
        ("head", (0, 0.965, 0.015), (0.285, 0.215, 0.22)),
        ("spine", (0, 0.5, 0), (0.175, 0.28, 0.148)),
    ],
    "grown-up": [
        ("head", (0, 1.54, 0.02), (0.1, 0.13, 0.12)),
        ("chest", (0, 1.18, 0.01), (0.16, 0.25, 0.14)),
        ("hips", (0, 0.88, 0), (0.19, 0.22, 0.13)),
    ],
}

every_clip = pytest.mark.parametrize("name", CLIPS)
every_figure = pytest.mark.parametrize("figure", FIGURES)


def descriptor(name):
    return json.loads(PATHS[name].with_suffix(".vrma.json").read_text())


def rotations(name):
    """Quaternions by frame and bone."""
    tracks = CLIPS[name].tracks().items()
    return np.stack([values for (_, path), values in tracks if path == "rotation"], 1).astype(float)


def degrees(difference):
    """The largest of the small angles that differences between quaternions stand for."""
    return np.degrees(2 * np.linalg.norm(difference, axis=-1)).max()


def test_every_state_has_its_clips():
    variations = {f"{state}_var{i}" for state in ("idle", "talk") for i in (1, 2, 3)}
    assert CLIPS.keys() >= {"idle", "think", "write", "talk", "listen", *GESTURES, *variations}


def test_the_clips_total_under_2_7_megabytes():
    assert sum(path.stat().st_size for path in BUILT_IN.glob("animations/*/*")) < 2_700_000


def test_only_the_first_gestures_refuse_to_loop():
    assert {name for name in CLIPS if descriptor(name).get("play_once")} == set(GESTURES)


def test_thinking_is_an_intro_a_loop_and_an_outro_end_to_end():
    intro, loop, outro = (descriptor("think")[part] for part in ("intro", "loop", "outro"))
    assert intro["start_frame"] == 0 < intro["end_frame"] == loop["start_frame"]
    assert loop["end_frame"] == outro["start_frame"] < outro["end_frame"]
    assert outro["end_frame"] == len(rotations("think")) - 1


@pytest.mark.parametrize("name", ["idle", "think", "write", "talk", "listen"])
def test_a_loop_meets_itself_in_pose_and_speed(name):
    loop = descriptor(name).get("loop")
    frames = rotations(name)[slice(loop["start_frame"], loop["end_frame"] + 1) if loop else ...]
    assert degrees(frames[-1] - frames[0]) < 0.05
    seam = frames[1] - 2 * frames[0] + frames[-2]
    assert degrees(seam) <= degrees(np.diff(frames, 2, axis=0)) + 0.05


@pytest.mark.parametrize("name", sorted(CLIPS.keys() - {"idle", "write", "talk", "listen"}))
def test_a_clip_starts_and_ends_near_the_pose_that_it_returns_to(name):
    base = rotations("talk" if name.startswith("talk") else "idle")[0]
    assert degrees(rotations(name)[[0, -1]] - base) < 6


@every_clip
def test_a_clip_moves_and_never_jolts(name):
    frames = rotations(name)
    assert degrees(frames - frames[0]) > 2
    assert degrees(np.diff(frames, 2, axis=0)) < 8


@every_clip
@every_figure
def test_feet_stay_flat_where_they_stand(name, figure):
    rest = FIGURES[figure]
    places, turns = CLIPS[name].play(rest)
    for foot in ("leftFoot", "rightFoot"):
        assert abs(places[foot] - rest[foot][1]).max() < (0.0001 if figure == "kara" else 0.008)
        assert turns[foot][:, 1, 1] == pytest.approx(1, abs=1e-5)


@every_clip
@every_figure
def test_hands_stay_out_of_the_head_and_trunk(name, figure):
    rest = FIGURES[figure]
    places, turns = CLIPS[name].play(rest)
    hands = [bone for bone in rest if bone.endswith(("Hand", "Proximal", "Intermediate", "Distal"))]
    for (carrier, centre, radii), bone in ((bulk, bone) for bulk in BULK[figure] for bone in hands):
        local = np.einsum("fij,fi->fj", turns[carrier], places[bone] - places[carrier])
        distance = np.linalg.norm((local + rest[carrier][1] - centre) / radii, axis=1)
        assert distance.min() > 1, f"{bone} is in the {carrier} at frame {distance.argmin()}"


@every_clip
def test_no_frame_could_be_taken_for_a_t_pose(name):
    places, _ = CLIPS[name].play(KARA)
    arms = np.array([places[f"{side}LowerArm"] - places[f"{side}UpperArm"] for side in SIDES])
    sideways = abs(arms[..., 0]) / np.linalg.norm(arms, axis=-1)
    assert sideways.min(axis=0).max() < np.sin(np.radians(50))
