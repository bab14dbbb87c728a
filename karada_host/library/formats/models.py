"""Whether the viewer can show a model. Only what it cannot do without is a fault."""

from typing import Any

from karada_host.library.formats import gltf
from karada_host.library.formats.gltf_parts import MALFORMED, parts_fault, scene_nodes
from karada_host.library.formats.humanoid import REQUIRED_BONES, Fault, Skeleton


def model_bones(document: dict[str, Any]) -> dict[str, int]:
    """The node of each humanoid bone: as a VRM declares them, or as they are found in a GLB."""
    if (vrm := _vrm(document)) is None:
        return _shown_skeleton(document).bones
    return gltf.declared_bones(document, vrm)


def model_faults(document: dict[str, Any]) -> list[Fault]:
    """Why the viewer cannot show the model that `read_model` gave. Empty if it can."""
    try:
        faults = [_skeleton_fault(document), _texture_fault(document)]
        faults.append(parts_fault(document, with_meshes=True) or _mesh_fault(document))
    except MALFORMED:
        return [Fault("its glTF document is damaged", "export the model again")]
    return [fault for fault in faults if fault]


def _vrm(document: dict[str, Any]) -> dict[str, Any] | None:
    extensions = document.get("extensions") or {}
    return extensions.get("VRMC_vrm", extensions.get("VRM"))


def _shown_skeleton(document: dict[str, Any]) -> Skeleton:
    """The viewer looks for a GLB's bones in its scene alone."""
    names, parents = gltf.skeleton(document)
    if (shown := scene_nodes(document)) is not None:
        names = [name if node in shown else "" for node, name in enumerate(names)]
    return Skeleton(names, parents)


def _skeleton_fault(document: dict[str, Any]) -> Fault | None:
    if _vrm(document) is None:
        return _shown_skeleton(document).fault
    held = model_bones(document)
    if missing := [bone for bone in REQUIRED_BONES if bone not in held]:
        mend = "assign them in the humanoid mapping of your VRM exporter"
        return Fault(f"it lacks the bones {', '.join(missing)}", mend)
    shown = scene_nodes(document)
    if shown is not None and not shown.issuperset(held[bone] for bone in REQUIRED_BONES):
        return Fault("its skeleton is not in its scene", "export it again with its armature")
    return None


def _mesh_fault(document: dict[str, Any]) -> Fault | None:
    """Whether the scene draws nothing. An accessor with no data is all zeros, and draws a point."""
    if (shown := scene_nodes(document)) is None:
        return None

    def has_data(accessor: int) -> bool:
        return not {"bufferView", "sparse"}.isdisjoint(document["accessors"][accessor])

    meshes = set()
    for node in (document["nodes"][index] for index in shown):
        skin = document["skins"][node["skin"]] if "skin" in node else {}
        bound = "inverseBindMatrices" not in skin or has_data(skin["inverseBindMatrices"])
        if bound and "mesh" in node:
            meshes.add(node["mesh"])
    primitives = (each for mesh in meshes for each in document["meshes"][mesh]["primitives"])
    # A primitive with an extension, such as Draco, may keep its vertices there.
    if any(
        each.get("extensions") or has_data(each["attributes"]["POSITION"]) for each in primitives
    ):
        return None
    return Fault("it has nothing to draw", "export it again with its meshes")


def _texture_fault(document: dict[str, Any]) -> Fault | None:
    if "KHR_texture_basisu" in (document.get("extensionsRequired") or []):
        mend = "export it again with PNG, JPEG or WebP textures"
        return Fault("its textures are KTX2, which the viewer cannot read", mend)
    return None
