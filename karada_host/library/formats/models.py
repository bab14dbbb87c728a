"""Whether the viewer can show a model. Only what it cannot do without is a fault."""

from typing import Any

from karada_host.library.formats import gltf
from karada_host.library.formats.gltf_parts import MALFORMED, parts_fault
from karada_host.library.formats.humanoid import REQUIRED_BONES, Fault, Skeleton


def model_bones(document: dict[str, Any]) -> dict[str, int]:
    """The node of each humanoid bone: as a VRM declares them, or as they are found in a GLB."""
    if (vrm := _vrm(document)) is None:
        return Skeleton(*gltf.skeleton(document)).bones
    return gltf.declared_bones(document, vrm)


def model_faults(document: dict[str, Any]) -> list[Fault]:
    """Why the viewer cannot show the model that `read_model` gave. Empty if it can."""
    try:
        faults = [_skeleton_fault(document), _texture_fault(document)]
    except MALFORMED:
        return [Fault("its glTF document is damaged", "export the model again")]
    return [fault for fault in (*faults, parts_fault(document, with_meshes=True)) if fault]


def _vrm(document: dict[str, Any]) -> dict[str, Any] | None:
    extensions = document.get("extensions") or {}
    return extensions.get("VRMC_vrm", extensions.get("VRM"))


def _skeleton_fault(document: dict[str, Any]) -> Fault | None:
    if _vrm(document) is None:
        return Skeleton(*gltf.skeleton(document)).fault
    held = model_bones(document)
    if missing := [bone for bone in REQUIRED_BONES if bone not in held]:
        mend = "assign them in the humanoid mapping of your VRM exporter"
        return Fault(f"it lacks the bones {', '.join(missing)}", mend)
    return None


def _texture_fault(document: dict[str, Any]) -> Fault | None:
    if "KHR_texture_basisu" in (document.get("extensionsRequired") or []):
        mend = "export it again with PNG, JPEG or WebP textures"
        return Fault("its textures are KTX2, which the viewer cannot read", mend)
    return None
