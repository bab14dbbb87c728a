"""Checking a model: its bones, its face, its textures and its licence."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from karada_host import files
from karada_plugins.commands.check import licences
from karada_plugins.commands.check.report import ModelFacts, Report, text
from karada_plugins.kit import humanoid as humanoid

# Each of VRM's presets, and the controls from which the viewer can make it instead.
_FACES = {
    "blink": ("eyeBlinkLeft", "eyeBlink", "Fcl_EYE_Close", "eyesClosed"),
    "aa": ("viseme_aa", "Fcl_MTH_A", "jawOpen", "mouthOpen"),
    "ih": ("viseme_I", "viseme_ih", "Fcl_MTH_I", "jawOpen"),
    "ou": ("viseme_U", "viseme_ou", "Fcl_MTH_U", "jawOpen"),
    "ee": ("viseme_E", "Fcl_MTH_E", "jawOpen"),
    "oh": ("viseme_O", "viseme_oh", "Fcl_MTH_O", "jawOpen"),
    "happy": ("Fcl_ALL_Joy", "mouthSmile", "mouthSmileLeft"),
    "relaxed": ("Fcl_ALL_Fun", "mouthSmile", "mouthSmileLeft"),
    "sad": ("Fcl_ALL_Sorrow", "browInnerUp"),
    "angry": ("Fcl_ALL_Angry", "browDown", "browDownLeft"),
    "surprised": ("Fcl_ALL_Surprised", "eyeWide", "eyeWideLeft"),
}
_VRM_0_PRESETS = {
    **{"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh"},
    **{"joy": "happy", "fun": "relaxed", "sorrow": "sad"},
}
_NEEDED_FOR = {"blink": "it will not blink", "aa": "its mouth will not move with speech"}
_MAP_IT = "add it to the model, or name one of the model's own in persona.json's blendshape_map"


def check_model(report: Report, file: Path, persona: dict[str, Any]) -> ModelFacts | None:
    try:
        document = files.read_model(file)
        return _examine(report, file, document, persona)
    except files.FileError as error:
        report.error(file, str(error), "download or export the model again")
    except (AttributeError, TypeError, LookupError):  # any part of it may have any shape
        report.error(file, "its glTF document is damaged", "export the model again")
    return None


def _examine(
    report: Report, file: Path, document: dict[str, Any], persona: dict[str, Any]
) -> ModelFacts:
    extensions = document.get("extensions", {})
    vrm_1 = "VRMC_vrm" in extensions
    vrm = extensions.get("VRMC_vrm" if vrm_1 else "VRM")
    bones, missing_bones = _check_bones(report, file, document, vrm)

    expressions = list(dict.fromkeys(_expressions(vrm, vrm_1) if vrm else _morphs(document)))
    controls = {_key(name) for name in (*expressions, *_morphs(document))}
    missing_expressions = _check_face(report, file, controls, persona)
    _check_textures(report, file, document)

    if vrm is not None:
        licence = licences.terms(vrm.get("meta") or {}, vrm_1)
    else:
        owner = document.get("asset", {}).get("copyright")
        licence = {"copyright": text(owner)} if owner else {}
    for caution in licences.cautions(licence):
        report.warn(file, caution, "get its author's leave, or keep the host to yourself")
    return ModelFacts(
        file=text(file),
        format="GLB" if vrm is None else "VRM 1.0" if vrm_1 else "VRM 0.x",
        bones=bones,
        missing_bones=missing_bones,
        expressions=[text(name) for name in expressions],
        missing_expressions=missing_expressions,
        licence=licence,
    )


def _check_bones(
    report: Report, file: Path, document: dict[str, Any], vrm: dict[str, Any] | None
) -> tuple[int, list[str]]:
    nodes = document.get("nodes", [])
    if vrm is None:
        if missing := humanoid.missing_landmarks(str(node.get("name", "")) for node in nodes):
            report.error(
                file, f"it is not humanoid: it lacks {', '.join(missing)}", humanoid.RENAME
            )
        joints = {joint for skin in document.get("skins", []) for joint in skin["joints"]}
        return len(joints), missing

    declared = vrm.get("humanoid", {}).get("humanBones", {})
    if isinstance(declared, list):
        declared = {entry.get("bone"): entry for entry in declared}
    held = {
        bone for bone, entry in declared.items() if entry and entry.get("node") in range(len(nodes))
    }
    if missing := [bone for bone in humanoid.REQUIRED if bone not in held]:
        mend = "assign them in the humanoid mapping of your VRM exporter"
        report.error(file, f"it lacks the bones {', '.join(missing)}", mend)
    lacking = {part: bones for part, bones in humanoid.OPTIONAL.items() if held.isdisjoint(bones)}
    if lacking:
        report.note(file, f"it has no bones for: {', '.join(lacking)}. Clips play without them")
    return len(held), missing + [bone for bones in lacking.values() for bone in bones]


def _expressions(vrm: dict[str, Any], vrm_1: bool) -> Iterator[str]:
    """Those that move something. Exporters list every preset, bound or not."""
    if vrm_1:
        for group in ("preset", "custom"):
            for name, expression in vrm.get("expressions", {}).get(group, {}).items():
                if any(binds for key, binds in expression.items() if key.endswith("Binds")):
                    yield name
        return
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", []):
        if group.get("binds") or group.get("materialValues"):
            preset = group.get("presetName") or "unknown"
            yield (
                group.get("name", "") if preset == "unknown" else _VRM_0_PRESETS.get(preset, preset)
            )


def _morphs(document: dict[str, Any]) -> Iterator[str]:
    for mesh in document["meshes"]:
        for part in (mesh, *mesh.get("primitives", [])):
            if isinstance(extras := part.get("extras"), dict):
                yield from map(str, extras.get("targetNames") or [])


def _check_face(
    report: Report, file: Path, controls: set[str], persona: dict[str, Any]
) -> list[str]:
    mapping = persona.get("blendshape_map") or {}
    visemes = mapping.get("visemes")
    defined = {**mapping, **(visemes if isinstance(visemes, dict) else {})}
    defined |= {**(persona.get("facial_expressions") or {}), **(persona.get("emotions") or {})}
    known = controls | {_key(name) for name in defined}
    known |= {preset for old, preset in _VRM_0_PRESETS.items() if old in map(_key, defined)}
    missing = [name for name, ways in _FACES.items() if known.isdisjoint(map(_key, (name, *ways)))]
    for name, effect in _NEEDED_FOR.items():
        if name in missing:
            report.warn(file, f"it has no expression {name}, so {effect}", _MAP_IT)
    if others := [name for name in missing if name not in _NEEDED_FOR]:
        report.note(file, f"it has no expression for: {', '.join(others)}", _MAP_IT)

    meaningful = controls | {
        *_FACES,
        *_VRM_0_PRESETS,
        *(key.removesuffix("left") for key in controls),
    }
    for logical, own in mapping.items():
        if isinstance(own, str) and _key(own) not in meaningful:
            problem = f"persona.json maps {logical!r} to {own!r}, which the model does not have"
            report.warn(file, problem, "use one of the expressions that `karada check MODEL` lists")
    return missing


def _check_textures(report: Report, file: Path, document: dict[str, Any]) -> None:
    if "KHR_texture_basisu" in document.get("extensionsRequired", []):
        mend = "export it again with PNG, JPEG or WebP textures"
        report.error(file, "its textures are KTX2, which the viewer cannot read", mend)
    uris = (image.get("uri") or "data:" for image in document.get("images", []))
    if outside := next((uri for uri in uris if not uri.startswith("data:")), None):
        problem = f"a texture is in another file, {outside[:80]!r}, and will not load"
        report.warn(file, problem, "export it again with its textures embedded")


def _key(name: str) -> str:
    """One spelling for `eyeBlinkLeft`, `eyeBlink_L` and VRoid's prefixes, as in the viewer."""
    name = re.sub(r"^.*(?=fcl_)|^blendshape\d*\.", "", name.lower())
    name = re.sub(r"[_.]r$", "right", re.sub(r"[_.]l$", "left", name))
    return re.sub(r"[\s_.-]", "", name)
