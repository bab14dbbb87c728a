"""The viewer, `karada check`, uploads and the library judge every file alike."""

import base64
import io
import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

from karada_host import files
from karada_host.cli import karada
from karada_plugins.commands.check import faces
from tests.browser import anatomy, pages
from tests.browser.puppet import Puppet
from tests.library import specimens
from tests.skins.glb import Glb
from tests.support import needs, skins
from tests.support.serving import serving

KARA = (needs.ROOT / "skins/karada_skins/Kara/model.vrm").read_bytes()
WAVE = (needs.ROOT / "skins/karada_skins/Kara/animations/greet/greet.vrma").read_bytes()
STILL = {"blink": {"auto": False}, "eye_movement": {"auto": False}}
LEFT_TO_THE_VIEWER = re.compile("Thumb|Index|Middle|Ring|Little|Toes|Eye|jaw")
READ_CLIP = """async (encoded) => {
    window.reader ??= new Worker("viewer/static/clip-worker.js", { type: "module" });
    reader.postMessage(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)).buffer);
    const { motion, cause } = (await new Promise((done) => (reader.onmessage = done))).data;
    return motion ? { seconds: motion.duration, take: motion.take, bones: motion.bones } : cause;
}"""


def changed(glb, change):
    file = Glb(glb)
    change(file.json)
    return skins.glb(file.json, file.binary)


def vrm(document):
    return document["extensions"]["VRMC_vrm"]


def primitive(document):
    return document["meshes"][0]["primitives"][0]


def write_nulls(document):
    document["scene"] = None
    for node in document["nodes"]:
        node |= dict.fromkeys(("children", "matrix", "mesh", "name", "skin")) | node
    for accessor in document["accessors"]:
        accessor |= dict.fromkeys(("sparse", "min", "max", "byteOffset")) | accessor


CHANGES_TO_ANY_GLTF = {
    "nulls": write_nulls,
    "no scenes": lambda it: it.pop("scenes"),
    "a lost scene": lambda it: it.update(scene=9999),
    "an odd node": lambda it: it["nodes"][0].update(name=7, scale=[1]),
    "a short buffer length": lambda it: it["buffers"][0].update(byteLength=4),
    "bad no version": lambda it: it["asset"].pop("version"),
    "bad extension name": lambda it: it["extensionsUsed"].append(None),
}


def made_clips():
    def face_first(document):
        (take,) = document["animations"]
        hips = next(each for each in take["channels"] if each["target"]["path"] == "translation")
        document["animations"].insert(0, take | {"name": "slide", "channels": [hips]})

    def no_channels_first(document):
        (take,) = document["animations"]
        document["animations"].insert(0, take | {"name": "empty", "channels": []})

    bvh = needs.shared("clips/viverse_sample.bvh").read_bytes()
    return {
        "two takes.fbx": specimens.humanoid_fbx({"short": 2, "long": 5}),
        "a prop first.fbx": specimens.humanoid_fbx({"Prop": 4, "long": 5}),
        "new time base.fbx": specimens.humanoid_fbx({"take": 3}, time_base=0),
        "old time base.fbx": specimens.humanoid_fbx({"take": 3}, time_base=127),
        "new time base binary.fbx": specimens.humanoid_fbx({"take": 3}, time_base=0, binary=True),
        "braces.bvh": re.sub(rb"\s+\{", b" {", bvh),
        "tight.bvh": re.sub(rb":\s+", b":", bvh),
        "windows.bvh": b"\xef\xbb\xbf" + bvh.lower().replace(b"\n", b"\r\n"),
        "a slide first.vrma": changed(WAVE, face_first),
        "an empty take first.vrma": changed(WAVE, lambda it: it["animations"].insert(0, {})),
        "a take with no channels first.vrma": changed(WAVE, no_channels_first),
        "bad no channels.vrma": changed(WAVE, lambda it: it["animations"][0].update(channels=[])),
        "bad prop only.fbx": specimens.humanoid_fbx({"Prop": 4}),
        "bad ik.fbx": specimens.humanoid_fbx({"take": 3}, loose="LeftHand"),
        "bad keys.vrma": changed(WAVE, lambda it: it["accessors"][-1].update(count=9999)),
        "bad child.vrma": changed(WAVE, lambda it: it["nodes"][0]["children"].append(9999)),
        "a lost mesh.vrma": changed(WAVE, lambda it: it["nodes"][0].update(mesh=9999)),
        "bad tail.bvh": specimens.bvh(),
        **{f"{name}.vrma": changed(WAVE, change) for name, change in CHANGES_TO_ANY_GLTF.items()},
    }


def made_models():
    def rename_morphs(document):
        del document["extensions"]
        for mesh in document["meshes"]:
            for part in (mesh, *mesh["primitives"]):
                names = part.get("extras", {}).get("targetNames", [])
                own = ["LeyeClose", "ReyeClose", "MouthOpen", *map("x{}".format, range(99))]
                names[:] = [f"h_expressions.{name}_h" for name in own[: len(names)]]

    def spoil_optional_parts(document):
        vrm(document).update(specVersion="1.1", meta=None, lookAt={"offsetFromHeadBone": 7})
        vrm(document)["humanoid"]["humanBones"]["leftToes"] = {"node": 9999}
        vrm(document)["expressions"]["custom"] = {"none": None}
        document["extensions"]["VRMC_springBone"]["springs"][0]["joints"][0]["node"] = 9999
        document["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = {"index": 99}
        document["images"][-1] = {"uri": "gone.png"}
        document["images"][0]["bufferView"] = 9999
        primitive(document)["material"] = 9999
        primitive(document).setdefault("targets", [{}])[0].update(TANGENT=-1, extra={})
        document["meshes"].append({"primitives": [{"attributes": {"POSITION": 9999}}]})  # unused

    def leave_out_skeleton(document):
        document["scenes"][0]["nodes"].pop(0)

    def as_glb(change):
        return lambda document: (document.pop("extensions"), change(document))

    def loosen_bones(document):
        del document["nodes"][0]["children"]

    def empty_bind_pose(document):
        del document["accessors"][document["skins"][0]["inverseBindMatrices"]]["bufferView"]

    changes = {
        "a mesh left out.vrm": lambda it: it["scenes"][0]["nodes"].pop(),
        "bad skeleton left out.vrm": leave_out_skeleton,
        "bad skeleton left out.glb": as_glb(leave_out_skeleton),
        "bad loose bones.vrm": loosen_bones,
        "bad loose bones.glb": as_glb(loosen_bones),
        "bad meshes left out.vrm": lambda it: it["scenes"][0].update(nodes=[0]),
        "bad empty bind pose.vrm": empty_bind_pose,
        "h_expressions.glb": rename_morphs,
        "spoilt.vrm": spoil_optional_parts,
        "bad ktx2.vrm": lambda it: it.update(extensionsRequired=["KHR_texture_basisu"]),
        "bad indices.vrm": lambda it: primitive(it).update(indices=9999),
        "bad joint.vrm": lambda it: it["skins"][0]["joints"].append(9999),
        "bad no hand.vrm": lambda it: vrm(it)["humanoid"]["humanBones"].pop("leftHand"),
        "a lost picture.vrm": lambda it: it["bufferViews"][it["images"][0]["bufferView"]].clear(),
        **{f"{name}.vrm": change for name, change in CHANGES_TO_ANY_GLTF.items()},
    }
    return {name: changed(KARA, change) for name, change in changes.items()}


def shared(suffixes, *folders):
    found = (file for folder in folders for file in sorted(needs.shared(folder).iterdir()))
    return {file.name: file.read_bytes() for file in found if file.suffix in suffixes}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return skins.write(tmp_path_factory.mktemp("skins"), {})


@pytest.fixture(scope="module")
def served(folder):
    with serving("--skins", folder, config="[skins]\nwatch = false") as served:
        yield served


@pytest.fixture(scope="module")
def puppet(browser, served):
    """One page for all the files. An error that it does not catch fails the module."""
    faults = []

    def open_page(url, **options):
        (page := pages.new_page(browser, faults, **options)).goto(url)
        return page

    puppet = Puppet(open_page, served)
    puppet.play("idle", descriptor=STILL)
    yield puppet
    puppet.page.context.close()
    assert not faults


def check(file):
    return json.loads(CliRunner().invoke(karada, ["check", str(file), "--json"]).stdout)


def shows(puppet, name, content):
    url = f"/{name.replace(' ', '_')}"
    puppet.page.route(f"**{url}", lambda route: route.fulfill(body=content))
    puppet.wear(url)
    return f"{url[1:]} cannot be shown" not in puppet.page.inner_text("#notices")


def trunk_and_limbs(bones):
    return {bone: name for bone, name in bones.items() if not LEFT_TO_THE_VIEWER.search(bone)}


def test_all_agree_on_whether_each_clip_plays_and_on_its_take_length_and_bones(
    puppet, served, folder
):
    clips = shared(files.CLIP_SUFFIXES, "clips") | made_clips()
    skins.write(folder / "Clips/animations/all", clips)
    served.http.post("/api/skins/Clips/activate")
    listed = served.http.get("/api/karada/animations/all").json()["other"]
    refused, lengths = set(), {}
    for name, content in clips.items():
        seen = puppet.page.evaluate(READ_CLIP, base64.b64encode(content).decode())
        report = check(folder / "Clips/animations/all" / name)
        sent = served.http.post(
            "/api/animations/upload", data={"state": "try"}, files={"file": (name, content)}
        )
        plays = isinstance(seen, dict)
        assert (report["ok"], sent.is_success, name in listed) == (plays,) * 3, (name, seen)
        if not plays:
            refused.add(name)
            assert report["findings"][0]["problem"] in sent.json()["error"]
            continue
        served.http.delete(f"/api/animations/uploads/{sent.json()['upload_id']}")
        info = files.read_clip(io.BytesIO(content))
        lengths[name] = report["clip"]["seconds"]
        assert seen["seconds"] == pytest.approx(lengths[name], abs=2e-4), name
        assert seen["take"] == report["clip"]["take"] or not info.takes[0], name
        ours, theirs = trunk_and_limbs(info.humanoid), trunk_and_limbs(seen["bones"])
        assert ours.keys() == theirs.keys(), name
        assert ours == theirs or info.format == "vrma", name  # whose nodes may have no names
    assert refused == {name for name in clips if name.startswith(("bad ", "maya_"))}
    assert [lengths[f"{name}.fbx"] for name in ("two takes", "a prop first", "new time base")] == [
        2,
        5,
        3,
    ]


def test_all_agree_on_whether_each_model_shows_and_on_its_bones_and_face(puppet, served, folder):
    models = shared(files.MODEL_SUFFIXES, "models", "faults") | made_models()
    skins.write(folder, {f"{name}/model{name[-4:]}": each for name, each in models.items()})
    library = served.http.get("/api/karada/check").json()["skins"]
    listed = {skin["name"] for skin in library if skin["model"]}
    refused = set()
    for name, content in models.items():
        report = check(folder / name / f"model{name[-4:]}")
        sent = served.http.post("/api/skins/upload", files={"file": (name, content)})
        shown = shows(puppet, name, content)
        assert (report["ok"], sent.is_success, name in listed) == (shown,) * 3, name
        if not shown:
            refused.add(name)
            assert report["findings"][0]["mend"] in sent.json()["error"]
            continue
        bones = files.model_bones(files.read_model(io.BytesIO(content)))
        assert trunk_and_limbs(puppet.after(0)["bones"]).keys() == trunk_and_limbs(bones).keys()
        moving = []
        for preset in faces.PRESETS:
            puppet.tell("vrm_face", values={preset: 1})
            moving += [preset] * (max([0, *puppet.after(2)["expressions"].values()]) > 0.05)
        assert {*faces.PRESETS} - {*moving} == {*report["model"]["missing_expressions"]}, name
        assert name != "h_expressions.glb" or {"blink", "aa"} <= {*moving}
    assert refused == {name for name in models if name.startswith("bad ")}


def picture(puppet, name, content):
    """The model's pixels, after its springs have had a while to move."""
    puppet.tell("vrm_face", values={})
    puppet.play("idle", descriptor=STILL, state=name.lower(), loop=False, ago=99)
    assert shows(puppet, f"again {name}", content)
    puppet.step(2, 2)
    puppet.step(0.05, 60)
    frame, pixels = puppet.page.evaluate("""() => {
        const [frame] = puppet.step(0.05, 1, true);
        const canvas = document.getElementById("avatar");
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        return [frame, copy.getImageData(0, 0, canvas.width, canvas.height).data.join()];
    }""")
    anatomy.assert_stands(frame)
    return np.array(pixels.split(","), float).reshape(-1, 4)


def test_a_model_with_one_flaw_looks_as_it_does_without(puppet):
    def stray_below(document):
        document["nodes"][-1]["translation"] = [0, -101, 0]

    flawed = shared(files.MODEL_SUFFIXES, "faults")
    flawed["stray_down.vrm"] = changed(flawed["stray_up.vrm"], stray_below)
    plain = picture(puppet, "kara.vrm", KARA)
    for name in ("stray_up.vrm", "stray_down.vrm", "kara_x0.2.vrm", "no_licence_url.vrm"):
        differing = np.abs(picture(puppet, name, flawed[name]) - plain).max(axis=1) > 40
        assert differing.mean() < 0.01, name

    pixels = picture(puppet, "kara_specgloss.glb", flawed["kara_specgloss.glb"])
    colours = pixels[pixels[:, 3] == 255, :3]
    assert (np.ptp(colours, axis=1) > 30).mean() > 0.3, "it is not all white and grey"
