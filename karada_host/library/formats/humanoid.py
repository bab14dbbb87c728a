"""Finds the humanoid bones of a skeleton, by the same rules as the viewer's rig/recognise.ts.

The head, hands and feet are found by name, and the other bones by their place between those.
Fingers, toes and eyes never decide whether a file plays, so they are left to the viewer.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

SIDES = ("left", "right")
_LIMBS = ("UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand")
REQUIRED_BONES = ("hips", "spine", "head", *(side + limb for side in SIDES for limb in _LIMBS))

_RENAME = (
    "use a humanoid rig, such as Mixamo's, or name these bones Head, LeftHand, LeftFoot and so on"
)

_LANDMARKS = {
    "head": (None, ("head", "頭")),
    **{f"{side}Hand": (side, ("hand", "wrist", "手首")) for side in SIDES},
    **{f"{side}Foot": (side, ("foot", "ankle", "足首")) for side in SIDES},
}
_SIDE_WORDS = {
    side: re.compile(rf"{side}|{kanji}|\b{side[0]}(hand|wrist|foot|ankle)?\b", re.ASCII)
    for side, kanji in zip(SIDES, "左右", strict=True)
}
_CONTROLS = {"ik", "fk", "pole", "target", "ctrl", "mch", "end", "nub", "top"}
_FILLERS = {"l", "r", "left", "right", "jnt", "joint", "bone", "bind", "def", "j", "jj", "x"}
_TWIST = re.compile(r"twist|roll|捩|\.[LR]\.\d{3}$", re.I)
_NECK = re.compile("neck|首", re.I)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TOP = -1
"""Stands for the scene, above the nodes that have no parent."""


class Fault(NamedTuple):
    """Why the viewer cannot use a file, and what the user can do about it."""

    problem: str
    mend: str

    def __str__(self) -> str:
        return f"{self.problem}; {self.mend}"


class Skeleton:
    """A file's nodes, by their index. `bones` is empty if there is a `fault`."""

    def __init__(self, names: Sequence[str], parents: Mapping[int, int]) -> None:
        self.names = [re.split("[:|]", name[:200])[-1] for name in names]
        self._parents = parents
        self._children: dict[int, list[int]] = {}
        for node in range(len(names)):
            self._children.setdefault(parents.get(node, _TOP), []).append(node)
        self.bones: dict[str, int] = {}
        self.fault: Fault | None = None

        ends = self._find_landmarks()
        if missing := [landmark for landmark in _LANDMARKS if landmark not in ends]:
            self.fault = Fault(f"it is not humanoid: it lacks {', '.join(missing)}", _RENAME)
        elif not parents:  # a bare list of names has no limbs to judge
            self.bones = ends
        else:
            self._find_limbs(ends)

    def body(self) -> set[int]:
        """The nodes whose turning moves the body: the bones, and all below the hands and feet."""
        nodes = set(self.bones.values())
        below = [node for bone, node in self.bones.items() if bone.endswith(("Hand", "Foot"))]
        while below:
            nodes.add(node := below.pop())
            below += self._children.get(node, ())
        return nodes

    def _find_landmarks(self) -> dict[str, int]:
        """The deepest match outside any other match: controls and meshes sit near the root."""
        best: dict[str, tuple[int, int]] = {}
        stack: list[tuple[int, int, frozenset[str | None]]] = [(_TOP, 0, frozenset())]
        while stack:
            node, depth, above = stack.pop()
            landmark = None if node == _TOP else _landmark(self.names[node])
            if landmark and landmark not in above:
                above |= {landmark}
                if depth > best.get(landmark, (0, 0))[0]:
                    best[landmark] = depth, node
            stack += ((child, depth + 1, above) for child in reversed(self._children.get(node, ())))
        return {landmark: node for landmark, (_, node) in best.items()}

    def _find_limbs(self, ends: dict[str, int]) -> None:
        hips = self._fork(ends["head"], ends["leftFoot"], ends["rightFoot"])
        collar = self._fork(ends["leftHand"], ends["rightHand"])
        back = self._between(hips, ends["head"])
        named = (place for place, node in enumerate(back) if _NECK.search(self.names[node]))
        neck = next(named, back.index(collar) + 1 if collar in back else 0)
        spine = back[:neck] if neck <= 3 else [back[0], *back[neck - 2 : neck]]
        bones = {**ends, "hips": hips}
        bones |= zip(("spine", "chest", "upperChest"), spine, strict=False)
        bones |= zip(("neck",), back[neck:], strict=False)
        for side in SIDES:
            for top, end, names in (
                (collar, ends[f"{side}Hand"], ("LowerArm", "UpperArm", "Shoulder")),
                (hips, ends[f"{side}Foot"], ("LowerLeg", "UpperLeg")),
            ):
                if len(limb := self._between(top, end)) < 2:
                    problem = f"its bone {self.names[end]} does not hang from a limb"
                    self.fault = Fault(problem, "export it without IK controls")
                    return
                bones |= zip((side + name for name in names), reversed(limb), strict=False)
        self.bones = {bone: node for bone, node in bones.items() if node != _TOP}

    def _lineage(self, node: int) -> list[int]:
        line = [node]
        while line[-1] != _TOP:
            line.append(self._parents.get(line[-1], _TOP))
        return line[::-1]

    def _fork(self, *nodes: int) -> int:
        levels = zip(*map(self._lineage, nodes), strict=False)
        shared: list[int] = [level[0] for level in levels if len(set(level)) == 1]
        return shared[-1]

    def _between(self, top: int, end: int) -> list[int]:
        line = self._lineage(end)
        inner = line[line.index(top) + 1 : -1]
        return [node for node in inner if not _TWIST.search(self.names[node])]


def missing_landmarks(names: Iterable[str]) -> list[str]:
    """Which of the head, the hands and the feet have no bone among these names."""
    found = {_landmark(re.split("[:|]", name[:200])[-1]) for name in names}
    return [landmark for landmark in _LANDMARKS if landmark not in found]


def _landmark(name: str) -> str | None:
    words = re.findall(r"[^\s\d_.-]+", _CAMEL_CASE.sub(" ", name).lower())
    stem = "".join(word for word in words if word not in _FILLERS)
    for landmark, (wanted, endings) in _LANDMARKS.items():
        if stem.endswith(endings) and _CONTROLS.isdisjoint(words):
            sides = (side for side, word in _SIDE_WORDS.items() if word.search(" ".join(words)))
            if next(sides, None) == wanted:
                return landmark
    return None
