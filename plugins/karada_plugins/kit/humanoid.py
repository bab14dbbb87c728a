"""The bones that a body needs, by VRM's names and, where a file declares none, by their own."""

import re
from collections.abc import Iterable

_SIDES = ("left", "right")
_LIMBS = ("UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand")

REQUIRED = ("hips", "spine", "head", *(side + limb for side in _SIDES for limb in _LIMBS))
OPTIONAL = {
    "chest": ("chest",),
    "neck": ("neck",),
    "shoulders": ("leftShoulder", "rightShoulder"),
    "toes": ("leftToes", "rightToes"),
    "eyes": ("leftEye", "rightEye"),
    "fingers": ("leftIndexProximal", "rightIndexProximal"),
}

# The viewer finds these five by name, and the rest by their places between them.
_LANDMARKS = {
    "head": (None, "(head|頭)$"),
    **{f"{side}Hand": (side, "(hand|wrist|手首)$") for side in _SIDES},
    **{f"{side}Foot": (side, "(foot|ankle|足首)$") for side in _SIDES},
}
_SIDE_WORDS = {
    side: rf"{side}|{kanji}|\b{side[0]}(hand|wrist|foot|ankle)?\b"
    for side, kanji in zip(_SIDES, "左右", strict=True)
}
_CONTROLS = {"ik", "fk", "pole", "target", "ctrl", "mch", "end", "nub", "top"}
_FILLERS = {"l", "r", "left", "right", "jnt", "joint", "bone", "bind", "def", "j", "jj", "x"}

RENAME = (
    "use a humanoid rig, such as Mixamo's, or name these bones Head, LeftHand, LeftFoot and so on"
)


def missing_landmarks(names: Iterable[str]) -> list[str]:
    bones = [_side_and_stem(words) for words in map(_words, names) if _CONTROLS.isdisjoint(words)]
    return [
        landmark
        for landmark, (side, pattern) in _LANDMARKS.items()
        if not any(found == side and re.search(pattern, stem) for found, stem in bones)
    ]


def _words(name: str) -> list[str]:
    bare = re.split("[:|]", name[:200])[-1]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return re.findall(r"[^\s\d_.-]+", spaced.lower())


def _side_and_stem(words: list[str]) -> tuple[str | None, str]:
    sides = (side for side, pattern in _SIDE_WORDS.items() if re.search(pattern, " ".join(words)))
    return next(sides, None), "".join(word for word in words if word not in _FILLERS)
