"""`karada check`."""

import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from karada_host.files import REQUIRED_BONES, missing_landmarks
from karada_plugins.commands.check.models import check_model
from karada_plugins.commands.check.report import Report
from karada_skins import BUILT_IN
from tests.library.specimens import binary_fbx, bvh
from tests.library.test_formats_damaged import with_a_value_replaced
from tests.support import needs, skins
from tests.support.serving import run

MODEL, FBX = BUILT_IN / "model.vrm", binary_fbx({"take": 3})
LICENCE = {"licenseUrl": "https://vrm.dev/licenses/1.0/"}
BOUND = {"morphTargetBinds": [{"node": 0, "index": 0, "weight": 1}]}


def said(report, level):
    """Each finding of that level as one text."""
    found = (each for each in report["findings"] if each["level"] == level)
    return [f"{each['file']}: {each['problem']} | {each['mend']}" for each in found]


def vrm_document(bones=REQUIRED_BONES, expressions=("blink", "aa"), **meta):
    extension = {
        "meta": {"avatarPermission": "everyone", "allowRedistribution": True} | LICENCE | meta,
        "humanoid": {"humanBones": {bone: {"node": 0} for bone in bones}},
        "expressions": {"preset": {"happy": {}} | dict.fromkeys(expressions, BOUND)},
    }
    return {
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{}]}]}],
        "nodes": [{"mesh": 0}],
        "extensions": {"VRMC_vrm": extension},
    }


def test_with_nothing_configured_all_is_well(check):
    report = check()
    assert (report["ok"], report["findings"]) == (True, [])
    assert report["config"]["avatars"] == {"default": "Kara"}
    assert [skin["name"] for skin in check("kara")["skins"]] == ["Kara"]


def test_each_state_says_where_its_clips_come_from(check, tmp_path):
    files = {
        "skins/Mika/model.vrm": MODEL,
        "skins/Mika/animations/thinking/Deep.fbx": FBX,
        "skins/Mika/animations/thinking/Deep.fbx.json": skins.SECTIONS,
        "skins/Rei/animations/write/Type.fbx": FBX,
        "karada.toml": '[skins]\ndir = "skins"\n[states.ponder]\nloop = ["Deep.fbx", "Gone.fbx"]',
    }
    skins.write(tmp_path, files)
    for path in ("skins/Mika", "mika"):
        (skin,) = (report := check(path))["skins"]
        states = {state["name"]: state for state in skin["states"]}
        assert [states[name]["source"] for name in ("think", "ponder", "write", "talk")] == [
            "skin Mika",
            "override",
            "skin Rei",
            "the built-in skin",
        ]
        assert states["think"]["clips"][0]["sections"]["outro"] == [2, 3]
        assert "Gone.fbx" in said(report, "warning")[0]
    for path in ((), ("karada.toml",), (".",), ("skins",)):
        assert [skin["name"] for skin in check(*path)["skins"]] == ["Mika", "Rei"]


@pytest.mark.parametrize(
    ("files", "level", "words"),
    [
        ({"think/a.fbx": FBX[:300]}, "error", ["a.fbx", "cut short", "again"]),
        ({"idle/happy/a.bvh": bvh()}, "error", ["a.bvh", "not humanoid", "leftHand"]),
        ({"think/a.fbx": binary_fbx({"a": 1, "b": 2})}, "warning", ["2 takes", "only 'a'"]),
        ({"a.fbx.json": '{\n"fps": 0}'}, "error", ["a.fbx.json", "line 2", "fps"]),
        ({"a.fbx.json": {"loop": {"end_frame": 300}}}, "error", ["frame 300", "to 90 or less"]),
        ({"a.fbx.json": {"loop": {"end_frame": 93}}}, "warning", ["past the clip's end"]),
        ({"a.fbx.json": {"playOnce": True}}, "warning", ["'playOnce'", "'play_once'"]),
        ({"a.fbx.json": {"loop": {"End": 9}}}, "warning", ["'End'", "'end_frame'"]),
        (
            {"a.fbx.json": {"intro": {"end_frame": 30}, "loop": {"start_frame": 10}}},
            "warning",
            ["before the end of intro"],
        ),
        ({"a.json": {}}, "warning", ["rename it to a.fbx.json"]),
        ({"b.fbx.json": {}}, "warning", ["no clip b.fbx"]),
        ({"../b.fbx": FBX}, "warning", ["b.fbx", "move it to animations/"]),
        ({"../persona.json": '{\n"name": 1}'}, "error", ["persona.json", "line 2", "name"]),
        ({"../persona.json": {"emotion": {}}}, "warning", ["'emotions'"]),
        ({"../persona.json": {"blendshape_map": {"grin": "Nope"}}}, "warning", ["'Nope'"]),
        ({"../persona.json": {"emotions": {"sad": {"a": "1"}}}}, "warning", ["emotions.sad.a"]),
        ({"../persona.json": {"camera": "closeup"}}, "warning", ["camera.shot", "'bust'"]),
        (
            {"../persona.json": {"facial_expressions": {"grin": {"happy": 1}}}},
            "warning",
            ["grin.targets is missing"],
        ),
        (
            {"../persona.json": {"defaults": {"blink": {"auto": "false"}}}},
            "warning",
            ["defaults.blink.auto", "without quotes"],
        ),
        ({"a.fbx.json": {"mask": "upper body"}}, "warning", ["mask", "'upper_body'"]),
        (
            {"a.fbx.json": {"expressions": [{"targets": {"blink": "0.6"}}]}},
            "warning",
            ["expressions.0.targets.blink", "a number"],
        ),
        ({"../persona.json": {"animation_overrides": {"Tink": {}}}}, "warning", ["'Tink'"]),
        ({"../persona.json": {"emotion_speed": {"default": "1"}}}, "warning", ["speed.default"]),
        ({"../persona.json": {"body_language": "calm"}}, "warning", ["body_language", "a number"]),
        ({"../persona.json": {"body_language": {"nods": 2}}}, "warning", ["body_language.nods"]),
        (
            {"../persona.json": {"body_language": {"nod": 0, "brows": False, "all": 1}}},
            "warning",
            ["body_language.nod ", "spelling"],
        ),
        (
            {"../model.vrm": skins.glb(vrm_document(REQUIRED_BONES[1:]))},
            "error",
            ["hips", "exporter"],
        ),
        ({"../model.vrm": b"<html>"}, "error", ["model.vrm", "web page"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_skins_fault_is_told_once_with_its_mend(check, tmp_path, files, level, words):
    skins.write(tmp_path / "Mika/animations", {"../model.vrm": MODEL, "a.fbx": FBX} | files)
    skins.write(tmp_path, {"Other/animations/idle/broken.fbx": b""})
    report = check(tmp_path / "Mika")
    (finding,) = said(report, level)
    assert [word for word in words if word not in finding] == []
    assert not finding.endswith("None")
    assert report["ok"] == (level != "error")


def test_files_that_seem_to_be_ignored_are_explained(check, tmp_path):
    models = dict.fromkeys(["Loose.vrm", "Zip/Zip/a.vrm", "Mika/models/a.vrm"], MODEL)
    persona = {"camera": " Bust", "defaults": {"blink": {"rate_s": 3}}}
    files = {"Mika/animations/sit/sad/a.fbx": FBX, "Mika/persona.json": persona}
    skins.write(tmp_path / "skins", models | files)
    report = check("--skins", "skins")
    loose, nested = said(report, "warning")
    assert "Loose.vrm: it is not in a place" in loose
    assert "a.vrm: it is not in a place" in nested
    assert "a.fbx: it plays only while the emotion sad" in said(report, "note")[-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[server]\nprot = 1", ["karada.toml, line 2", "'port'"]),
        ("[server]\nport = \n", ["karada.toml", "line 2"]),
        ('[plugins.uploads]\n\nttl_days = "soon"', ["karada.toml, line 3", "ttl_days"]),
        ('[skins]\nactive = "Nobody"', ["karada.toml, line 2", "Nobody"]),
        ('[plugins]\nenable = ["uplods"]', ["uplods", "uploads"]),
    ],
)
def test_a_configs_fault_is_told_with_its_line(check, tmp_path, text, words):
    skins.write(tmp_path, {"karada.toml": text})
    (finding,) = said(check(), "error")
    assert [word for word in words if word not in finding] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_report(check, tmp_path, encoding):
    texts = {
        "karada.toml": '[skins]\ndir = "."\nactive = "初音"\n',
        "初音/persona.json": '{\n"name": "初音"\n}\n',
        "初音/animations/think/a.fbx.json": json.dumps(skins.SECTIONS, indent=2),
    }
    skins.write(tmp_path, texts | {"初音/model.vrm": MODEL, "初音/animations/think/a.fbx": FBX})
    clean = check()
    skins.write(tmp_path, {k: v.replace("\n", "\r\n").encode(encoding) for k, v in texts.items()})
    assert check() == clean
    assert clean["ok"]


def test_it_prints_any_script_in_the_c_locale_and_writes_nothing(tmp_path):
    config = '[server]\nhost = "0.0.0.0"\n[skins]\ndir = "."'
    skins.write(tmp_path, {"初音/model.vrm": MODEL, "karada.toml": config})
    before = sorted(tmp_path.rglob("*"))
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("check", cwd=tmp_path, env=env | {"KARADA_SERVER__DATA_DIR": str(tmp_path / "data")})
    assert (done.returncode, done.stderr) == (0, "")
    assert "Skin 初音" in done.stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_a_model_is_told_by_its_bones_face_and_licence(check, tmp_path):
    bones = [bone for bone in REQUIRED_BONES if bone != "leftHand"]
    meta = {"authors": ["A\x1b[2J"], "allowRedistribution": False}
    document = vrm_document(bones, ["aa"], **meta) | {"extensionsRequired": ["KHR_texture_basisu"]}
    skins.write(tmp_path, {"a.vrm": skins.glb(document)})
    report = check("a.vrm")
    model = report["model"]
    assert (model["format"], model["expressions"]) == ("VRM 1.0", ["aa"])
    assert {"blink", "happy"} <= set(model["missing_expressions"])
    assert model["licence"]["authors"] == "A\\x1b[2J"
    assert model["licence"]["commercial use"] == "not allowed"
    (hand, textures), (blink, licence) = said(report, "error"), said(report, "warning")
    assert "leftHand" in hand
    assert "KTX2" in textures
    assert "will not blink" in blink
    assert "forbids redistribution" in licence


def test_an_expression_that_the_persona_supplies_is_not_missing(check, tmp_path):
    model = skins.glb(vrm_document(expressions=["aa", "Shut"]))
    persona = {"blendshape_map": {"blink": "shut"}}
    skins.write(tmp_path, {"Mika/model.vrm": model, "Mika/persona.json": persona})
    assert said(check("Mika"), "warning") == []


def test_a_flaw_in_an_optional_part_is_a_warning_and_the_count_is_true(check):
    report = check(needs.shared("faults/binds_wrong_node.vrm"))
    assert (report["ok"], len(report["model"]["expressions"])) == (True, 7)
    assert "bound to a morph or material that it does not have: " in said(report, "warning")[0]
    report = check(needs.shared("faults/no_licence_url.vrm"))
    assert (report["ok"], "no licenseUrl" in said(report, "warning")[0]) == (True, True)


def test_morphs_that_look_like_a_blink_come_with_the_map_to_write(check, tmp_path):
    document = vrm_document(expressions=["aa"])
    document["meshes"][0]["extras"] = {"targetNames": ["rig.Lid_Shut_A", "rig.Lid_Shut_B", "Nose"]}
    skins.write(tmp_path, {"Mika/model.vrm": skins.glb(document)})
    (finding,) = (each for each in check("Mika")["findings"] if each["level"] == "warning")
    persona = f"{{{finding['mend'].partition('persona.json: ')[2]}}}"
    assert len(json.loads(persona)["blendshape_map"]["blink"]) == 2
    skins.write(tmp_path, {"Mika/persona.json": persona})
    assert said(check("Mika"), "warning") == []


def test_a_clip_that_rotation_would_have_played_is_named(check, tmp_path):
    files = {f"Mika/animations/idle/{name}.fbx": FBX for name in "ab"}
    skins.write(tmp_path, files | {"karada.toml": '[plugins.rotation.idle]\nmode = "off"'})
    (finding,) = said(check("Mika"), "warning")
    assert "b.fbx: it never plays, since rotation is off" in finding


@pytest.mark.parametrize("setting", ["public_view = true", 'view_token = "watch-0123456789"'])
def test_it_makes_up_no_tokens(check, tmp_path, monkeypatch, setting):
    monkeypatch.setenv("KARADA_SERVER__DATA_DIR", str(tmp_path / "data"))
    skins.write(tmp_path, {"karada.toml": f"[server]\n{setting}"})
    assert check()["findings"] == []
    assert not (tmp_path / "data").exists()


@settings(max_examples=200)
@given(data=st.data())
def test_a_model_of_any_shape_gives_facts_or_an_error(tmp_path, data):
    skins.write(tmp_path, {"a.vrm": skins.glb(with_a_value_replaced(data, vrm_document()))})
    report = Report()
    report.model = check_model(report, tmp_path / "a.vrm", {})
    assert report.model or not report.ok
    assert report.model_dump_json()


def test_a_clip_or_its_descriptor_may_be_named(check, tmp_path):
    skins.write(tmp_path, {"a.dat": FBX, "A.DAT.json": {"fps": 10, "loop": {"start_frame": 5}}})
    for name in ("a.dat", "A.DAT.json"):
        clip = check(name)["clip"]
        assert (clip["format"], clip["seconds"], clip["sections"]) == ("FBX", 3, {"loop": [0.5, 3]})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nothing", "no such"),
        ("cut.vrm", "cut short"),
        ("x.json", "no clip"),
        ("temp", "not a skin"),
    ],
)
def test_a_path_that_is_of_no_use_is_an_error(check, tmp_path, name, cause):
    cut = b"glTF" + struct.pack("<III4s", 2, 999, 99, b"JSON")
    skins.write(tmp_path, {"cut.vrm": cut, "x.json": {}, "temp/model.vrm": MODEL})
    assert cause in said(check(name), "error")[0]


@pytest.mark.parametrize(
    "names",
    [
        "mixamorig:Head mixamorig1:LeftHand rig_RightHand mixamorig:LeftFoot mixamorigRightFoot",
        "DEF-head DEF-hand.L DEF-hand.R DEF-foot.L DEF-foot.R",
        "head lHand rHand l_ankle r_ankle",
        "頭 左手首 右手首 左足首 右足首",
    ],
)
def test_common_rigs_are_taken_for_humanoid(names):
    assert missing_landmarks(names.split()) == []
    assert missing_landmarks([*names.split()[1:], "HeadTop_End"]) == ["head"]


def test_of_real_files_only_those_that_the_viewer_cannot_use_have_errors(check):
    files = [*needs.shared("models").iterdir(), *needs.shared("clips").iterdir()]
    assert {file.name for file in files if not check(file)["ok"]} == {
        "maya_humanik_6100_ascii.fbx",
        "maya_sausage_7500_ascii.fbx",
    }
    assert check(needs.shared("models/vrm0_godette.vrm"))["model"]["licence"]["licence"] == "CC_BY"
    assert check(needs.shared("models/rpm_aico.glb"))["model"]["missing_expressions"] == []
