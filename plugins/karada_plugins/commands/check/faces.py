"""What a model's face can do, by the same rules as the viewer's face/vocabulary.ts."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

PRESETS = (
    *("blink", "aa", "ih", "ou", "ee", "oh"),
    *("happy", "relaxed", "sad", "angry", "surprised"),
)
_VOWELS = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh"}
_VRM_0_PRESETS = {
    **_VOWELS,
    **{"joy": "happy", "fun": "relaxed", "sorrow": "sad"},
    **{"blink_l": "blinkLeft", "blink_r": "blinkRight"},
}
_OF_THE_EYES = {"eyesclosed", "lookleft", "lookright", "lookup", "lookdown"}
_LOOKS_LIKE = {
    "blink": re.compile(r"blink|(eye|lid).{0,12}(clos|shut)|(clos|shut).{0,12}eye"),
    "aa": re.compile(r"(mouth|jaw|lip).{0,12}(open|drop)|open.{0,12}(mouth|jaw)"),
}


def key_of(name: str) -> str:
    """One spelling for `eyeBlinkLeft` and `eyeBlink_L`, without exporters' prefixes."""
    name = re.sub(r"^.*(?=fcl_)|^blendshape\d*\.", "", name.lower(), count=1)
    name = re.sub(r"^(?:h_expressions\.|h_teeth\.t_|t_)(.*)_h$", r"\1", name)
    name = re.sub(r"[_.]r$", "right", re.sub(r"[_.]l$", "left", name))
    return re.sub(r"[\s_.-]", "", name)


@cache
def _recipes() -> dict[str, list[tuple[str, float]]]:
    """For each name, the first ingredient of each way to make it, with its weight."""
    groups = json.loads(files("karada_plugins.kit").joinpath("face_recipes.json").read_bytes())
    return {
        key_of(name): [next(iter(way.items())) for way in ways]
        for group in groups.values()
        for name, ways in group.items()
    }


class Face:
    """A model's expressions and morphs, with a persona's names for them.

    A `binary` expression is off or on, so a recipe that asks for half of it or less shows nothing.
    """

    def __init__(
        self, controls: Iterable[str], persona: dict[str, Any], binary: Iterable[str] = ()
    ) -> None:
        self._binary = {key_of(name) for name in binary}
        self._controls = {key_of(name) for name in controls}
        mapping = persona.get("blendshape_map") or {}
        self._mapped = {key_of(name): _targets(own) for name, own in mapping.items()}
        if isinstance(visemes := mapping.get("visemes"), dict):
            for name, own in visemes.items():
                self._mapped[_VOWELS.get(key_of(name), key_of(name))] = _targets(own)
        passing = (persona.get("facial_expressions") or {}).items()
        defined = {name: each.get("targets") for name, each in passing}
        defined |= persona.get("emotions") or {}
        self._defined = {key_of(name): _targets(own) for name, own in defined.items()}

    def moves(self, name: str) -> bool:
        """Whether asking for this name moves anything."""
        seen, waiting = set(), [key_of(name)]
        while waiting:
            if (key := waiting.pop()) not in seen:
                seen.add(key)
                if any(map(self.on_model, (key, *self._mapped.get(key, ())))):
                    return True
                waiting += map(key_of, self._defined.get(key, ()))
        return False

    def on_model(self, name: str, cooking: tuple[str, ...] = (), weight: float = 1) -> bool:
        """Whether the model has this control, or what a recipe needs to make it."""
        key = key_of(name)
        if key in _OF_THE_EYES and not cooking:
            return True
        if not self._controls.isdisjoint((key, f"{key}left", f"{key}right")):
            return weight > 0.5 or key not in self._binary
        ways = () if key in cooking else _recipes().get(key, ())
        return any(self.on_model(part, (*cooking, key), weight * share) for part, share in ways)


def _targets(meaning: object) -> list[str]:
    if isinstance(meaning, dict):
        return [name for name, weight in meaning.items() if isinstance(weight, int | float)]
    return [meaning] if isinstance(meaning, str) else []


def likely_map(preset: str, controls: Iterable[str]) -> str | None:
    """The `blendshape_map` to write, if some of the model's names look like this preset."""
    found = [name for name in controls if _LOOKS_LIKE[preset].search(key_of(name))]
    if not (weights := dict.fromkeys(found[:4], 1)):
        return None
    return f'"blendshape_map": {json.dumps({preset: weights}, ensure_ascii=False)}'


def morphs(document: dict[str, Any]) -> Iterator[str]:
    """The names of a model's morph targets."""
    for mesh in document["meshes"]:
        for part in (mesh, *mesh.get("primitives", [])):
            if isinstance(extras := part.get("extras"), dict):
                yield from map(str, extras.get("targetNames") or [])


class Expression(NamedTuple):
    name: str
    binds: list[bool]
    """For each of its binds, whether it leads to a morph or a material."""
    binary: bool


def expressions(document: dict[str, Any], vrm: dict[str, Any]) -> Iterator[Expression]:
    """A VRM's expressions, of either version."""
    nodes, meshes = _by_index(document, "nodes"), _by_index(document, "meshes")
    materials = _by_index(document, "materials")

    def has_morph(mesh: Any, index: object) -> bool:
        parts = meshes.get(mesh, {}).get("primitives") or [{}]
        return all(index in range(len(part.get("targets", []))) for part in parts)

    for group in ("preset", "custom"):
        for name, expression in ((vrm.get("expressions") or {}).get(group) or {}).items():
            binds = [
                has_morph(nodes.get(bind.get("node"), {}).get("mesh"), bind.get("index"))
                if kind == "morphTargetBinds"
                else bind.get("material") in materials
                for kind in ("morphTargetBinds", "materialColorBinds", "textureTransformBinds")
                for bind in (expression or {}).get(kind) or []
            ]
            yield Expression(name, binds, bool((expression or {}).get("isBinary")))

    named = {material.get("name") for material in materials.values()}
    for old in (vrm.get("blendShapeMaster") or {}).get("blendShapeGroups") or []:
        binds = [has_morph(each.get("mesh"), each.get("index")) for each in old.get("binds") or []]
        binds += [each.get("materialName") in named for each in old.get("materialValues") or []]
        preset = old.get("presetName") or "unknown"
        name = old.get("name", "") if preset == "unknown" else _VRM_0_PRESETS.get(preset, preset)
        yield Expression(str(name), binds, bool(old.get("isBinary")))


def _by_index(document: dict[str, Any], kind: str) -> dict[Any, dict[str, Any]]:
    return dict(enumerate(document.get(kind, [])))
