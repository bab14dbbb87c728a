"""Binary glTF: GLB, VRM and VRMA."""

import json
import os
import struct
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import IO, Any

from karada_host.library.formats.clip_info import ClipInfo, Take, chosen_take, recognised_clip
from karada_host.library.formats.gltf_parts import MALFORMED, parts_fault
from karada_host.library.text import FileError

_HEADER = struct.Struct("<4sIII4s")
_CHUNK_HEADER_BYTES = 8
_PADDING_BYTES = 3
_MOST_DOCUMENT_MIB = 16
_OF_BONES = ("rotation", "translation", "scale")
_OF_THE_FACE = ("leftEye", "rightEye", "jaw")


def recognises(head: bytes) -> bool:
    return head.startswith(b"glTF")


def read(file: IO[bytes]) -> tuple[dict[str, Any], range]:
    """The JSON document, and the offsets of the binary chunk's data."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if len(header := file.read(_HEADER.size)) < _HEADER.size:
        raise FileError("the file is cut short")
    _, version, length, json_length, _ = _HEADER.unpack(header)
    if version != 2:
        raise FileError(f"this is glTF {version}; export it as glTF 2")
    if size < (needed := max(length, _HEADER.size + json_length)):
        raise FileError(f"the file is cut short: it has {size} of its {needed} bytes")
    if json_length > _MOST_DOCUMENT_MIB * 2**20:
        raise FileError(f"its glTF document is larger than {_MOST_DOCUMENT_MIB} MiB")
    data = range(_HEADER.size + json_length + _CHUNK_HEADER_BYTES, size)
    try:
        text = file.read(json_length).rstrip(b"\0").decode("utf-8-sig", "replace")
        document = json.loads(text, object_hook=_without_nulls)
        _check_buffers(document, len(data))
    except (*MALFORMED, RecursionError):
        raise FileError("its glTF document is damaged") from None
    return document, data


def _without_nulls(part: dict[str, Any]) -> dict[str, Any]:
    """Some exporters write `null` for a field that they should leave out."""
    return {key: value for key, value in part.items() if value is not None}


def _check_buffers(document: dict[str, Any], held: int) -> None:
    for index, buffer in enumerate(document.get("buffers", [])):
        if (uri := buffer.get("uri")) and not uri.startswith("data:"):
            raise FileError(f"its data is in another file, {uri[:80]!r}: export it as one file")
        if index == 0 and not uri and not buffer.get("extensions"):
            if buffer.get("byteLength", 0) > held + _PADDING_BYTES:
                raise FileError("the file is cut short: some of its data is missing")
            buffer["byteLength"] = held  # the viewer reads the whole chunk, whatever is declared


def clip_info(file: IO[bytes]) -> ClipInfo:
    document, data = read(file)
    info = _clip_info(file, document, data)
    return replace(info, fault=info.fault or parts_fault(document, with_meshes=False))


def _clip_info(file: IO[bytes], document: dict[str, Any], data: range) -> ClipInfo:
    if not document.get("animations"):
        kind = "this is a model: " if document.get("meshes") else ""
        raise FileError(f"{kind}it holds no animation")
    try:
        last_time = cache(partial(_last_time, file, document, data=data))
        names, parents = skeleton(document)
        read_take = _take if names else _length_alone
        takes = [read_take(animation, last_time) for animation in document["animations"]]
        if (vrma := document.get("extensions", {}).get("VRMC_vrm_animation")) is None:
            return recognised_clip("glb", names, parents, takes)
        bones = declared_bones(document, vrma)
        if not bones:
            return replace(recognised_clip("vrma", names, parents, takes), bones=())
        body = {node for bone, node in bones.items() if bone not in _OF_THE_FACE}
        humanoid = {bone: names[node] for bone, node in bones.items()}
        return chosen_take("vrma", list(bones), takes, body, humanoid)
    except MALFORMED:
        raise FileError("its animation is damaged") from None


def skeleton(document: dict[str, Any]) -> tuple[list[str], dict[int, int]]:
    """Each node's name, and the parent of each node that has one."""
    nodes = document.get("nodes", [])
    parents = {child: at for at, node in enumerate(nodes) for child in node.get("children", [])}
    return [str(node.get("name", "")) for node in nodes], parents


def declared_bones(document: dict[str, Any], extension: dict[str, Any]) -> dict[str, int]:
    """The humanoid bones of a VRM or VRMA, less those whose node does not exist."""
    declared = (extension.get("humanoid") or {}).get("humanBones") or {}
    if isinstance(declared, list):  # VRM 0.x
        declared = {entry.get("bone"): entry for entry in reversed(declared) if entry}
    nodes = range(len(document.get("nodes", [])))
    entries = ((bone, entry.get("node")) for bone, entry in declared.items() if entry)
    return {str(bone): node for bone, node in entries if type(node) is int and node in nodes}


def _length_alone(animation: dict[str, Any], last_time: Callable[[int], float]) -> Take:
    """A take of a file that has no nodes."""
    if animation.get("channels"):
        return _take(animation, last_time)
    seconds = max(last_time(sampler["input"]) for sampler in animation["samplers"])
    return Take(str(animation.get("name", "")), seconds, None)


def _take(animation: dict[str, Any], last_time: Callable[[int], float]) -> Take:
    """The viewer drops morph tracks, so they do not count towards a take's length."""
    name, channels = str(animation.get("name", "")), animation.get("channels") or ()
    kept = [channel for channel in channels if channel["target"]["path"] in _OF_BONES]
    ends = (last_time(animation["samplers"][channel["sampler"]]["input"]) for channel in kept)
    targets = (channel["target"] for channel in kept)
    turned = {target.get("node") for target in targets if target["path"] == "rotation"}
    return Take(name, max(ends, default=0.0), turned)


def _last_time(file: IO[bytes], document: dict[str, Any], index: int, data: range) -> float:
    # An accessor's `max` is often missing or wrong, so it serves only for data that is encoded.
    accessor = document["accessors"][index]
    view = document["bufferViews"][accessor["bufferView"]]
    if view.get("extensions") or document["buffers"][view["buffer"]].get("uri"):
        return float(accessor["max"][0])
    start = int(view.get("byteOffset", 0)) + int(accessor.get("byteOffset", 0))
    offset = start + (int(accessor["count"]) - 1) * int(view.get("byteStride", 4))
    if offset < 0:
        raise ValueError(offset)
    file.seek(data[offset])
    return float(struct.unpack("<f", file.read(4))[0])
