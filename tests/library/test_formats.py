"""The readers of clips and models, on whole files and on faults that have a name."""

import io
import json
import struct

import pytest

from karada_host.files import FileError, read_clip, read_model
from karada_plugins.kit.file_names import clip_file_name
from tests.library.specimens import binary_fbx, bvh, text_fbx
from tests.support import needs, skins

SIGN_IN = b"\n<!DOCTYPE html><html><title>Sign in</title></html>"


def read(data):
    return read_clip(io.BytesIO(data))


def test_lengths_agree_with_three_js_on_real_clips():
    lengths = json.loads(needs.shared("durations.json").read_text())
    assert lengths
    for name, seconds in lengths.items():
        if seconds is None:
            with pytest.raises(FileError, match="FBX 6100"):
                read_clip(needs.shared(name))
        else:
            assert read_clip(needs.shared(name)).duration == pytest.approx(seconds, abs=2e-4), name


def test_real_models_are_read():
    models = list(needs.shared("models").iterdir())
    assert models
    assert all(read_model(model)["meshes"] for model in models)


@pytest.mark.parametrize(
    "make",
    [
        binary_fbx,
        lambda takes: binary_fbx(takes, version=7700),
        lambda takes: binary_fbx(takes, compressed=False),
        text_fbx,
        lambda takes: b"\xef\xbb\xbf" + text_fbx(takes).replace(b"\n", b"\r\n"),
    ],
)
def test_fbx_lasts_as_long_as_its_first_take_that_has_keys(make):
    assert read(make({"only": 1.5})).duration == 1.5
    info = read(make({"Take 001": None, "wave": 2, "bow": 5}))
    assert (info.format, info.duration) == ("fbx", 2)
    assert info.takes == ("wave", "bow")
    assert "mixamorig:Hips" in info.bones


def test_text_fbx_may_have_lines_of_any_length():
    assert read(text_fbx({"long": 90}, keys=40_000)).duration == 90


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r", b"\n\n"])
def test_bvh_is_read_with_any_line_ending(ending):
    assert read(b"\xef\xbb\xbf" + bvh(5, ".25").replace(b"\n", ending)).duration == 1


def test_a_stream_is_left_open_at_its_start():
    stream = io.BytesIO(bvh())
    read_clip(stream)
    assert stream.read() == bvh()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (SIGN_IN, "web page"),
        (b"<?xml version='1.0'?><Error>AccessDenied</Error>", "web page"),
        (b"<html>Why does FBXHeaderExtension fail?</html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04....", "ZIP"),
        (b'{"asset": {"version": "2.0"}}', "binary glTF"),
        (bytes(5000), "not an FBX, VRMA, GLB or BVH"),
        (binary_fbx({"a": 1}, version=6100), "FBX 6100"),
        (text_fbx({"a": 1}, version=6100), "FBX 6100"),
        (binary_fbx({"a": None}), "no animation"),
        (text_fbx({}), "no animation"),
        (skins.model(), "this is a model"),
        (skins.clip(float("nan")), "times are damaged"),
        (bvh(5, "nan"), "times are damaged"),
        (bvh(5, "0,25"), "Frame Time"),
        (bvh(5)[:-3], "4 of its 5 frames"),
        (skins.glb({"buffers": [{"uri": "wave.bin"}]}), "wave.bin"),
        (b"glTF" + struct.pack("<I", 1) + bytes(20), "glTF 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_clip_is_refused_with_the_cause(data, cause):
    with pytest.raises(FileError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(skins.clip(), "no mesh"), (binary_fbx({"a": 1}), "an FBX"), (SIGN_IN, "web page")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_model_is_refused_with_the_cause(data, cause):
    with pytest.raises(FileError, match=cause):
        read_model(io.BytesIO(data))


@pytest.mark.parametrize(
    ("name", "stored"),
    [("A.BVH", "A.BVH"), ("A.fbx", "A.bvh"), ("take 1.5", "take 1.5.bvh"), ("bvh", "bvh.bvh")],
)
def test_the_content_decides_the_extension(name, stored):
    assert clip_file_name(name, read(bvh())) == stored
