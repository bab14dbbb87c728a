"""The committed model: a whole VRM, small, with a face that survives mixed expressions."""

import json
from itertools import pairwise, product

import numpy as np
import pytest
from PIL import Image

from karada_skins import BUILT_IN
from karada_skins.maker.head import CENTRE, on_face
from tests.skins.glb import Glb, matrices

MODEL = Glb((BUILT_IN / "model.vrm").read_bytes())
VRM = MODEL.json["extensions"]["VRMC_vrm"]
EXPRESSIONS = VRM["expressions"]["preset"] | VRM["expressions"]["custom"]
MESHES = {mesh["name"]: mesh["primitives"][0] for mesh in MODEL.json["meshes"]}
EMOTIONS = ["happy", "angry", "sad", "relaxed", "surprised"]
VOWELS = ["aa", "ih", "ou", "ee", "oh"]
BLINKS = ["blink", "blinkLeft", "blinkRight"]


def morphed(mesh, weights):
    """The mesh's points under these expressions, with overrides as VRM 1.0 defines them."""
    points = MODEL.array(MESHES[mesh]["attributes"]["POSITION"]).astype(float)
    for name, weight in weights.items():
        for group, flag in ((BLINKS, "overrideBlink"), (VOWELS, "overrideMouth")):
            if name in group:
                held = sum(w for other, w in weights.items() if EXPRESSIONS[other][flag] == "blend")
                weight *= max(0, 1 - held)
        for bind in EXPRESSIONS[name].get("morphTargetBinds", []):
            if MODEL.json["nodes"][bind["node"]]["name"] == mesh:
                target = MESHES[mesh]["targets"][bind["index"]]
                points += weight * bind["weight"] * MODEL.array(target["POSITION"])
    return points


def height_above_skin(points):
    return points[:, 2] - on_face(*(points - CENTRE).T[:2])[:, 2]


def test_the_rig_has_every_humanoid_bone_but_the_jaw():
    fingers = product(["Index", "Middle", "Ring", "Little"], ["Proximal", "Intermediate", "Distal"])
    paired = [
        *(
            "Eye",
            "Shoulder",
            "UpperArm",
            "LowerArm",
            "Hand",
            "UpperLeg",
            "LowerLeg",
            "Foot",
            "Toes",
        ),
        *("ThumbMetacarpal", "ThumbProximal", "ThumbDistal", *map("".join, fingers)),
    ]
    trunk = {"hips", "spine", "chest", "upperChest", "neck", "head"}
    assert MODEL.rest().keys() == trunk | set(map("".join, product(["left", "right"], paired)))


def test_she_rests_in_a_t_pose_on_the_floor_facing_forwards():
    at = {bone: place for bone, (_, place) in MODEL.rest().items()}
    assert at["leftHand"][0] > at["leftUpperArm"][0] > 0
    assert at["leftHand"][1:] == pytest.approx(at["leftUpperArm"][1:])
    assert at["leftToes"][2] > at["leftFoot"][2]
    assert morphed("Body", {})[:, 1].min() == pytest.approx(0, abs=1e-4)


def test_the_model_is_small_and_quick_to_draw():
    assert (BUILT_IN / "model.vrm").stat().st_size < 1_000_000
    assert sum(len(MODEL.array(mesh["indices"])) for mesh in MESHES.values()) / 3 <= 25_000
    assert len(MODEL.json["materials"]) <= 2


def test_anyone_may_use_change_and_pass_on_the_model():
    assert (
        VRM["meta"].items()
        >= {
            "authors": ["The Karada authors"],
            "avatarPermission": "everyone",
            "commercialUsage": "corporation",
            "allowRedistribution": True,
            "modification": "allowModificationRedistribution",
        }.items()
    )


@pytest.mark.parametrize("mesh", MESHES)
def test_every_point_is_wholly_held_by_bones(mesh):
    assert MODEL.array(MESHES[mesh]["attributes"]["WEIGHTS_0"]).sum(axis=1) == pytest.approx(1)


def test_each_spring_is_a_line_of_descent():
    springs = MODEL.json["extensions"]["VRMC_springBone"]["springs"]
    assert len(springs) == 9
    for spring in springs:
        for parent, child in pairwise(spring["joints"]):
            assert MODEL.json["nodes"][parent["node"]]["children"] == [child["node"]]


@pytest.mark.parametrize("name", EMOTIONS + VOWELS + BLINKS)
def test_each_preset_visibly_moves_the_face(name):
    assert abs(morphed("Face", {name: 1}) - morphed("Face", {})).max() > 0.01


@pytest.mark.parametrize(("name", "side"), [("blinkLeft", 1), ("blinkRight", -1)])
def test_a_one_eyed_blink_closes_her_own_left_or_right(name, side):
    rest = morphed("Face", {})
    moved = abs(morphed("Face", {name: 1}) - rest).max(axis=1) > 1e-5
    assert set(np.sign(rest[moved, 0])) == {side}


@pytest.mark.parametrize("mood", [*EMOTIONS, "grin", "wink", "puzzled"])
def test_a_mood_with_speech_and_a_blink_neither_sinks_nor_folds_the_face(mood):
    triangles = MODEL.array(MESHES["Face"]["indices"]).reshape(-1, 3)
    for strength, vowel, blink in product([0.5, 1], VOWELS, [0, 1]):
        mix = {mood: strength, vowel: 1, "blink": blink}
        points = morphed("Face", mix)
        heights = height_above_skin(points)
        assert 0 < heights.min() < heights.max() < 0.015, mix
        # Slivers turn over in any thin stroke. An eye closed twice over turns twenty times as much.
        a, b, c = points[triangles].swapaxes(0, 1)
        areas = np.cross(b - a, c - a)[:, 2] / 2
        assert -areas[areas < 0].sum() < 5e-4, mix


@pytest.mark.parametrize("mood", EMOTIONS)
def test_no_mood_stops_the_mouth_from_speaking(mood):
    assert abs(morphed("Face", {mood: 1, "aa": 1}) - morphed("Face", {mood: 1})).max() > 0.03


@pytest.mark.parametrize("axis", [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
def test_the_eyes_stay_on_the_skin_at_the_end_of_their_range(axis):
    ranges = (value for key, value in VRM["lookAt"].items() if key.startswith("rangeMap"))
    half = np.radians(max(limits["outputScale"] for limits in ranges)) / 2
    turn = matrices([*np.multiply(axis, np.sin(half)), np.cos(half)])
    pivot = MODEL.rest()["leftEye"][1]
    joints = MODEL.array(MESHES["Face"]["attributes"]["JOINTS_0"])[:, 0]
    eye = morphed("Face", {})[joints == VRM["humanoid"]["humanBones"]["leftEye"]["node"]]
    assert height_above_skin(pivot + (eye - pivot) @ turn.T).min() > 0


def test_the_persona_and_the_clips_ask_only_for_expressions_that_she_has():
    persona = json.loads((BUILT_IN / "persona.json").read_text())
    descriptors = [json.loads(path.read_text()) for path in BUILT_IN.rglob("*.vrma.json")]
    cues = [cue for descriptor in descriptors for cue in descriptor.get("expressions", [])]
    faces = list(persona["facial_expressions"].values())
    assert all(face["description"] for face in faces)
    for_arkit_faces = {"browInnerUp", "jawOpen"}
    asked = {name for entry in faces + cues for name in entry["targets"]}
    assert {"grin", "wink", "keyboard"} <= asked <= EXPRESSIONS.keys() | for_arkit_faces


def test_the_preview_is_a_square_cut_out():
    with Image.open(BUILT_IN / "preview.png") as preview:
        assert preview.width == preview.height
        assert preview.getpixel((0, 0))[3] == 0
        assert preview.getpixel((preview.width // 2, preview.height // 2))[3] == 255
