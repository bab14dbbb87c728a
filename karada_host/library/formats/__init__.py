"""Just enough of each file format to tell a whole clip or model from anything else.

The readers take any bytes: time grows no faster than the file, memory is capped, and the only
error about content is `FileError`.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from karada_host.library.formats import bvh, fbx, gltf
from karada_host.library.formats.clip_info import ClipInfo as ClipInfo
from karada_host.library.formats.models import model_faults
from karada_host.library.text import FileError

CLIP_SUFFIXES = (".fbx", ".vrma", ".glb", ".bvh")
MODEL_SUFFIXES = (".vrm", ".glb")

_HEAD_BYTES = 4096
_STRANGERS = {
    b"version https://git-lfs": "a Git LFS pointer, not {}: run `git lfs pull`",
    b"PK\x03\x04": "a ZIP archive, not {}: unpack it first",
    b"Vocaloid Motion Data": "an MMD motion, not {}: convert it first",
    b"PMX ": "an MMD model, not {}: convert it first",
    b"BLENDER": "a Blender project, not {}: export from it",
    b"{": "JSON, not {}: if it is a .gltf, export it again as binary glTF",
}


def read_clip(source: Path | IO[bytes]) -> ClipInfo:
    """The content decides the format, not the name."""
    with _opened(source) as (file, head):
        for reader in (gltf, fbx, bvh):
            if reader.recognises(head):
                info: ClipInfo = reader.clip_info(file)
                return info
    raise FileError(_what_it_is(head, "an FBX, VRMA, GLB or BVH clip"))


def playable_clip(source: Path | IO[bytes]) -> ClipInfo:
    """As `read_clip`, but a clip that the viewer cannot play is refused too."""
    info = read_clip(source)
    if info.fault:
        raise FileError(str(info.fault))
    return info


def read_model(source: Path | IO[bytes]) -> dict[str, Any]:
    """The glTF document of a VRM or GLB model."""
    with _opened(source) as (file, head):
        if fbx.recognises(head):
            raise FileError("this is an FBX, not a VRM or GLB model: convert it first")
        if not gltf.recognises(head):
            raise FileError(_what_it_is(head, "a VRM or GLB model"))
        document, _ = gltf.read(file)
    if not document.get("meshes"):
        raise FileError("it has no mesh, so it is not a model")
    return document


def showable_model(source: Path | IO[bytes]) -> dict[str, Any]:
    """As `read_model`, but a model that the viewer cannot show is refused too."""
    document = read_model(source)
    if faults := model_faults(document):
        raise FileError(". Also, ".join(map(str, faults)))
    return document


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[tuple[IO[bytes], bytes]]:
    """The file at its start, and its first bytes. A stream stays open, and ends at its start."""
    file = source.open("rb") if isinstance(source, Path) else io.BufferedReader(cast(Any, source))
    try:
        file.seek(0)
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        yield file, head
    finally:
        if isinstance(source, Path):
            file.close()
        else:
            file.detach().seek(0)


def _what_it_is(head: bytes, wanted: str) -> str:
    if not head:
        return "the file is empty"
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for start, what in _STRANGERS.items():
        if text.startswith(start):
            return f"this is {what.format(wanted)}"
    if text.startswith(b"<") or b"<html" in text.lower():
        return f"this is a web page, not {wanted}: download the file again"
    return f"this is not {wanted}"
