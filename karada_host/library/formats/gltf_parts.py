"""Whether the parts of a glTF document that the viewer loads are all there, and fit their data.

A part that no scene or animation uses is not loaded, and the viewer does without a broken material
or texture. So neither is looked at here.
"""

import struct
from collections.abc import Callable, Iterator
from typing import Any

from karada_host.library.formats.humanoid import Fault

MALFORMED = (LookupError, TypeError, ValueError, OverflowError, AttributeError, struct.error)

_COMPONENT_BYTES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}

Part = dict[str, Any]
References = Iterator[tuple[str, Any]]
"""The list and the index of each part that another one needs."""


def parts_fault(document: Part, *, with_meshes: bool) -> Fault | None:
    """The first part that is missing or damaged. Of a clip, the viewer loads no mesh."""
    seen = set()
    where = "asset.version"
    try:
        if not document["asset"]["version"]:
            raise ValueError(where)
        where = "extensionsUsed"
        used = document.get("extensionsUsed", [])
        if not isinstance(used, list) or not all(isinstance(name, str) for name in used):
            raise TypeError(where)
        where = "scenes"
        roots = ("scenes" if _has_scene(document) else "nodes", "animations")
        waiting = [(kind, index) for kind in roots for index in range(len(document.get(kind, ())))]
        while waiting:
            kind, index = reference = waiting.pop()
            where = f"{kind}[{str(index)[:20]}]"
            if reference not in seen and (with_meshes or kind != "meshes"):
                seen.add(reference)
                waiting += _NEEDS[kind](_part(document, kind, index), document)
    except MALFORMED:
        return Fault(f"{where} of its glTF document is missing or damaged", "export it again")
    return None


def scene_nodes(document: Part) -> set[int] | None:
    """The nodes of the scene that the viewer shows. `None` if there is no such scene."""
    if not _has_scene(document):
        return None
    nodes, found = document.get("nodes", []), set()
    waiting = list(document["scenes"][document.get("scene", 0)]["nodes"])
    while waiting:
        if type(node := waiting.pop()) is int and 0 <= node < len(nodes) and node not in found:
            found.add(node)
            waiting += nodes[node].get("children") or ()
    return found


def _has_scene(document: Part) -> bool:
    """Without a scene that has nodes, the viewer loads all the nodes."""
    try:
        return bool(_part(document, "scenes", document.get("scene", 0))["nodes"])
    except MALFORMED:
        return False


def _part(document: Part, kind: str, index: int) -> Part:
    if index < 0:
        raise IndexError(index)
    part: Part = document[kind][index]
    return part


def _optional(part: Part, **kinds: str) -> References:
    return ((kind, part[key]) for key, kind in kinds.items() if key in part)


def _scene(scene: Part, document: Part) -> References:
    return (("nodes", node) for node in scene.get("nodes") or ())


def _node(node: Part, document: Part) -> References:
    yield from (("nodes", child) for child in node.get("children") or ())
    yield from _optional(node, mesh="meshes", skin="skins")


def _mesh(mesh: Part, document: Part) -> References:
    for primitive in mesh["primitives"]:
        yield "accessors", primitive["attributes"]["POSITION"]
        yield from _optional(primitive, indices="accessors")
        yield from (("accessors", index) for index in primitive["attributes"].values())
        for morph in primitive.get("targets") or ():  # old exporters put other things here too
            yield from _optional(morph, POSITION="accessors", NORMAL="accessors")


def _skin(skin: Part, document: Part) -> References:
    yield from (("nodes", joint) for joint in skin["joints"])
    yield from _optional(skin, inverseBindMatrices="accessors")


def _animation(animation: Part, document: Part) -> References:
    for channel in animation.get("channels") or ():
        if "node" in channel["target"]:
            sampler = _part(animation, "samplers", channel["sampler"])
            yield "nodes", channel["target"]["node"]
            yield from (("accessors", sampler[end]) for end in ("input", "output"))


def _accessor(accessor: Part, document: Part) -> References:
    item_bytes = _COMPONENT_BYTES[accessor["componentType"]] * _COMPONENTS[accessor["type"]]
    arrays = [(accessor, accessor["count"] * item_bytes)] if "bufferView" in accessor else []
    if sparse := accessor.get("sparse"):
        index_bytes = _COMPONENT_BYTES[sparse["indices"]["componentType"]]
        arrays.append((sparse["indices"], sparse["count"] * index_bytes))
        arrays.append((sparse["values"], sparse["count"] * item_bytes))
    for array, size in arrays:
        view = _part(document, "bufferViews", array["bufferView"])
        if array.get("byteOffset", 0) + size > view["byteLength"]:
            raise ValueError("it runs past its data")
        yield "bufferViews", array["bufferView"]


def _buffer_view(view: Part, document: Part) -> References:
    if view.get("byteOffset", 0) > _part(document, "buffers", view["buffer"])["byteLength"]:
        raise ValueError("it starts past its data")
    return iter(())


_NEEDS: dict[str, Callable[[Part, Part], References]] = {
    "scenes": _scene,
    "nodes": _node,
    "meshes": _mesh,
    "skins": _skin,
    "animations": _animation,
    "accessors": _accessor,
    "bufferViews": _buffer_view,
}
