"""Checking a model: its bones, its face, its textures and its licence."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from karada_host import files
from karada_plugins.commands.check import faces, licences
from karada_plugins.commands.check.report import ModelFacts, Report, text

T = TypeVar("T")

_MALFORMED = (AttributeError, TypeError, LookupError, ValueError)
_OPTIONAL_PARTS = {
    "chest": ("chest",),
    "neck": ("neck",),
    "shoulders": ("leftShoulder", "rightShoulder"),
    "toes": ("leftToes", "rightToes"),
    "eyes": ("leftEye", "rightEye"),
    "fingers": ("leftIndexProximal", "rightIndexProximal"),
}
"""The parts that clips play without, each with the bones by which it is known."""
"""Any part of a document may have any shape."""
_NEEDED_FOR = {"blink": "it will not blink", "aa": "its mouth will not move with speech"}
_MAP_IT = "add it to the model, or name one of the model's own in persona.json's blendshape_map"
_VRM_LICENCE = "https://vrm.dev/licenses/1.0/"


def check_model(report: Report, file: Path, persona: dict[str, Any]) -> ModelFacts | None:
    """What keeps the model from showing is an error. A flaw in any other part is a warning."""
    try:
        document = files.read_model(file)
    except files.FileError as error:
        report.error(file, str(error), "download or export the model again")
        return None
    for fault in files.model_faults(document):
        report.error(file, *fault)
    with suppress(*_MALFORMED):  # which `model_faults` has told
        return _examine(report, file, document, persona)
    return None


def _examine(
    report: Report, file: Path, document: dict[str, Any], persona: dict[str, Any]
) -> ModelFacts:
    def optional(part: str, examine: Callable[[], T], otherwise: T) -> T:
        try:
            return examine()
        except _MALFORMED:
            report.warn(file, f"its list of {part} is damaged", "export the model again")
            return otherwise

    extensions = document.get("extensions") or {}
    vrm_1 = "VRMC_vrm" in extensions
    vrm = extensions.get("VRMC_vrm" if vrm_1 else "VRM")
    joints = optional("joints", lambda: _count_joints(document), 0)
    bones, missing_bones = _check_bones(report, file, document, vrm is not None)
    morphs: list[str] = optional("morphs", lambda: [*faces.morphs(document)], [])
    bound: list[faces.Expression] = []
    if vrm:
        bound = optional("expressions", lambda: _bound(report, file, document, vrm), [])
    expressions = [each.name for each in bound] if vrm else morphs
    controls = [*expressions, *morphs]
    face = faces.Face(controls, persona, (each.name for each in bound if each.binary))
    missing_expressions = _check_face(report, file, face, controls, persona)
    optional("textures", lambda: _check_textures(report, file, document), None)
    licence: dict[str, str] = optional(
        "terms", lambda: _check_licence(report, file, document, vrm, vrm_1), {}
    )
    return ModelFacts(
        file=text(file),
        format="GLB" if vrm is None else "VRM 1.0" if vrm_1 else "VRM 0.x",
        bones=joints if vrm is None else bones,
        missing_bones=missing_bones,
        expressions=[text(name) for name in dict.fromkeys(expressions)],
        missing_expressions=missing_expressions,
        licence=licence,
    )


def _count_joints(document: dict[str, Any]) -> int:
    return len({joint for skin in document.get("skins", []) for joint in skin["joints"]})


def _check_bones(
    report: Report, file: Path, document: dict[str, Any], is_vrm: bool
) -> tuple[int, list[str]]:
    held = set(files.model_bones(document))
    if not is_vrm:
        names = (str(node.get("name", "")) for node in document.get("nodes", []))
        return len(held), files.missing_landmarks(names)
    lacking = {part: bones for part, bones in _OPTIONAL_PARTS.items() if held.isdisjoint(bones)}
    if lacking:
        report.note(file, f"it has no bones for: {', '.join(lacking)}. Clips play without them")
    missing = [bone for bone in files.REQUIRED_BONES if bone not in held]
    return len(held), missing + [bone for bones in lacking.values() for bone in bones]


def _bound(
    report: Report, file: Path, document: dict[str, Any], vrm: dict[str, Any]
) -> list[faces.Expression]:
    """The expressions that move something. Exporters list every preset, bound or not."""
    found = list(faces.expressions(document, vrm))
    if broken := [each.name for each in found if not all(each.binds)]:
        problem = "these expressions are bound to a morph or material that it does not have"
        mend = "bind them again in your VRM exporter"
        report.warn(file, f"{problem}: {', '.join(broken[:40])}", mend)
    return [each for each in found if any(each.binds)]


def _check_face(
    report: Report, file: Path, face: faces.Face, controls: list[str], persona: dict[str, Any]
) -> list[str]:
    missing = [name for name in faces.PRESETS if not face.moves(name)]
    for name, effect in _NEEDED_FOR.items():
        if name in missing:
            likely = faces.likely_map(name, controls)
            mend = text(f"try this in persona.json: {likely}") if likely else _MAP_IT
            report.warn(file, f"it has no expression {name}, so {effect}", mend)
    if others := [name for name in missing if name not in _NEEDED_FOR]:
        report.note(file, f"it has no expression for: {', '.join(others)}", _MAP_IT)
    for logical, own in (persona.get("blendshape_map") or {}).items():
        if isinstance(own, str) and not face.on_model(own):
            problem = f"persona.json maps {logical!r} to {own!r}, which the model does not have"
            report.warn(file, problem, "use one of the expressions that `karada check MODEL` lists")
    return missing


def _check_textures(report: Report, file: Path, document: dict[str, Any]) -> None:
    uris = (image.get("uri") or "data:" for image in document.get("images", []))
    if outside := next((uri for uri in uris if not uri.startswith("data:")), None):
        problem = f"a texture is in another file, {outside[:80]!r}, and will not load"
        report.warn(file, problem, "export it again with its textures embedded")
    if "KHR_materials_pbrSpecularGlossiness" in document.get("extensionsUsed", []):
        problem = "its materials are specular-glossiness, of which only the diffuse colours show"
        report.note(file, problem, "export it with metallic-roughness materials")


def _check_licence(
    report: Report, file: Path, document: dict[str, Any], vrm: dict[str, Any] | None, vrm_1: bool
) -> dict[str, str]:
    if vrm is None:
        owner = document.get("asset", {}).get("copyright")
        return {"copyright": text(owner)} if owner else {}
    meta = vrm.get("meta") or {}
    if vrm_1 and (url := meta.get("licenseUrl")) != _VRM_LICENCE:
        problem = (
            f"its licenseUrl is {str(url)[:200]!r}, not VRM's" if url else "it has no licenseUrl"
        )
        report.warn(file, f"{problem}, so its terms may be others", "ask its author for the terms")
    licence = licences.terms(meta, vrm_1)
    for caution in licences.cautions(licence):
        report.warn(file, caution, "get its author's leave, or keep the host to yourself")
    return licence
