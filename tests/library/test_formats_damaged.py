"""Any cut or altered file gives a result or a named error, with bounded work and memory."""

import io
import json
import random
import struct
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from karada_host import Clip
from karada_host.files import (
    FileError,
    model_bones,
    model_faults,
    read_clip,
    read_descriptor,
    read_model,
    read_persona,
)
from karada_skins import BUILT_IN
from tests.library.specimens import binary_fbx, bvh, text_fbx
from tests.support import needs, skins

TAKES = {"empty": None, "wave": 2, "bow": 5}
CLIPS = {
    "binary": binary_fbx(TAKES),
    "binary 7500": binary_fbx(TAKES, version=7500, compressed=False),
    "text": text_fbx(TAKES),
    "bvh": bvh(),
    "glb": skins.clip(),
}
MOST_MEMORY = 16 * 2**20
CLIP = Clip("a.fbx", "", duration=3.0)

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=4,
)
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.integers(0, 8),
        st.binary(max_size=8)
        | st.sampled_from([b"\xff" * 8, bytes(8), b"{\n", b"}\n", b"9" * 400]),
    ),
    min_size=1,
    max_size=4,
)


class Metered(io.BytesIO):
    """Work is counted in reads, which a busy machine does not change as it does time."""

    def __init__(self, data):
        super().__init__(data)
        self.reads_left = 100 + len(data) // 10

    def readinto(self, buffer):
        self.reads_left -= 1
        assert self.reads_left > 0
        return super().readinto(buffer)


def outcome(data):
    tracemalloc.start()
    try:
        return read_clip(Metered(data)).duration
    except FileError as error:
        return str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MOST_MEMORY


def edited(data, edits):
    for place, length, new in edits:
        start = place % (len(data) or 1)
        data = data[:start] + new + data[start + (length or len(new)) :]
    return data


def with_a_value_replaced(data, document):
    """Walks down to some value of `document`, and puts any JSON there."""
    document = holder = json.loads(json.dumps(document))
    while True:
        key = data.draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
        if not (
            holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 4))
        ):
            holder[key] = data.draw(JSON)
            return document
        holder = holder[key]


@pytest.mark.parametrize("kind", CLIPS)
def test_a_clip_cut_at_any_byte_is_refused(kind):
    for end in range(len(CLIPS[kind])):
        with pytest.raises(FileError):
            read_clip(io.BytesIO(CLIPS[kind][:end]))


def test_real_clips_are_refused_when_cut_and_survive_being_altered():
    chance = random.Random(4)
    for file in sorted(needs.shared("clips").iterdir()):
        data = file.read_bytes()
        # A text file that lacks only its last digits or its closing notes still holds every key.
        spare = 1 if data.startswith((b"glTF", b"Kaydara")) else 600
        for end in [len(data) - spare, *(chance.randrange(len(data) - spare) for _ in range(12))]:
            with pytest.raises(FileError):
                read_clip(io.BytesIO(data[:end]))
        for _ in range(4):
            edits = [(chance.randrange(len(data)), 0, chance.randbytes(4)) for _ in range(8)]
            assert outcome(edited(data, edits)) is not None


@settings(max_examples=600)
@given(st.sampled_from(list(CLIPS)), EDITS)
def test_an_altered_clip_gives_a_length_or_a_cause(kind, edits):
    result = outcome(edited(CLIPS[kind], edits))
    assert result if isinstance(result, str) else 0 <= result <= 86_400


@settings(max_examples=300)
@given(st.data())
def test_a_gltf_document_of_any_shape_gives_a_length_or_a_cause(data):
    document = with_a_value_replaced(data, json.loads(skins.clip()[20:-16]))
    result = outcome(skins.glb(document, struct.pack("<2f", 0, 2)))
    assert result if isinstance(result, str) else 0 <= result <= 86_400


def test_a_model_whose_vertices_have_no_data_is_refused_unless_an_extension_holds_them():
    document = read_model(BUILT_IN / "model.vrm")
    primitives = [each for mesh in document["meshes"] for each in mesh["primitives"]]
    for primitive in primitives:
        document["accessors"][primitive["attributes"]["POSITION"]].pop("bufferView", None)
    assert [fault.problem for fault in model_faults(document)] == ["it has nothing to draw"]
    primitives[0]["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": 0}}
    assert model_faults(document) == []


def test_bones_outside_a_glbs_scene_are_passed_over():
    document = read_model(BUILT_IN / "model.vrm")
    del document["extensions"]
    bones = model_bones(document)
    document["nodes"] += [{"name": "Head"}, {"name": "LeftHand"}]
    assert (model_bones(document), model_faults(document)) == (bones, [])


def test_a_model_cut_anywhere_is_refused():
    data, chance = (BUILT_IN / "model.vrm").read_bytes(), random.Random(4)
    for end in [*range(40), len(data) - 1, *(chance.randrange(len(data)) for _ in range(40))]:
        with pytest.raises(FileError):
            read_model(io.BytesIO(data[:end]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: binary_fbx({"zeros": 0}, keys=200_000, repeat=8),
        lambda: text_fbx({"a": 1})[:90] + b"7" * 20_000_000,
        lambda: text_fbx({"a": 1})[:70] + b"A: {\n" * 1_000_000,
        lambda: b"HIERARCHY\n" + b"x" * 20_000_000,
        lambda: bvh(1).replace(b"Frames: 1", b"Frames: 999999999999"),
        lambda: b"glTF" + struct.pack("<III4s", 2, 20, 2**32 - 1, b"JSON"),
        lambda: b"glTF" + struct.pack("<III4s", 2, 20, 10**6, b"JSON") + b"[" * 10**6,
    ],
)
def test_a_file_that_claims_or_inflates_to_much_is_refused_in_little_memory(make):
    assert isinstance(outcome(make()), str)


@settings(max_examples=400)
@given(st.data(), st.just([]) | EDITS)
def test_an_altered_descriptor_gives_sections_or_a_cause(data, edits):
    text = json.dumps(with_a_value_replaced(data, skins.SECTIONS), indent=1).encode()
    try:
        clip = read_descriptor(CLIP, edited(text, edits))
    except FileError:
        return
    assert all(0 <= start <= end < float("inf") for _, (start, end) in clip.spans)
    json.dumps(clip.descriptor, allow_nan=False, ensure_ascii=False).encode()


def test_a_descriptor_cut_at_any_byte_is_refused_with_its_line():
    text = json.dumps(skins.SECTIONS, indent=1).encode()
    for end in range(len(text)):
        with pytest.raises(FileError, match=r"^line \d+"):
            read_descriptor(CLIP, text[:end])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_json_reads_the_same_however_it_was_saved(encoding, newline):
    def saved(content):
        return (
            json.dumps(content, indent="\t", ensure_ascii=False)
            .replace("\n", newline)
            .encode(encoding)
        )

    assert read_descriptor(CLIP, saved(skins.SECTIONS)).sections.outro == (2, 3)
    assert read_persona(saved({"name": "初音"})) == {"name": "初音"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"fps": 30,\n}', "line [23].*remove the comma"),
        ('{\n// slow\n"fps": 30}', "line 2.*no comments"),
        ('{"note": "NaN \\" 1e999",\n"fps": -Infinity}', "line 2.*infinite"),
        ("{\n“fps”: 30}", "line 2.*straight double quotes"),
        ('{\n"play_once": True}', "line 2.*lower case"),
        ('{"intro": {"end_frame": 3},\n"loop": {\n"end_frame": "late"}}', "line 3: loop.end_frame"),
        ('{\n"loop": {"start_frame": 9, "end_frame": 2}}', "line 2: loop starts at frame 9"),
        ('{\n"outro": {"start_frame": 99}}', "line 2.*the clip's end at frame 90"),
    ],
)
def test_a_slip_in_a_descriptor_is_told_with_its_line_and_cause(text, message):
    with pytest.raises(FileError, match=message):
        read_descriptor(CLIP, text.encode())


def test_a_slip_in_a_persona_is_told_with_its_line_and_cause():
    with pytest.raises(FileError, match=r"line 3: emotions\.happy"):
        read_persona(b'{"name": "Mika",\n"emotions": {\n"happy": 1}}')
    with pytest.raises(FileError, match=r"line 2.*UTF-8"):
        read_persona('{\n"name": "初音"}'.encode("shift-jis"))
