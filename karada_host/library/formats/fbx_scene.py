"""The objects of an FBX that bear on its animation, and the takes that they make."""

from dataclasses import dataclass, field

from karada_host.library.formats.clip_info import ClipInfo, Take, recognised_clip
from karada_host.library.text import FileError

_TICKS_A_SECOND = 46_186_158_000
_NEW_TICKS_A_SECOND = 141_120_000
_OLD_TIME_BASE = 127
"""The value of the header's TCDefinition that keeps the old ticks. FBX 2019.5 added the choice."""
_OLDEST_VERSION = 7000
_MOST_ENTRIES = 300_000


def damaged() -> FileError:
    return FileError("the file is cut short or damaged")


def check_version(version: int) -> None:
    if version < _OLDEST_VERSION:
        raise FileError(
            f"this is FBX {version}, which is too old for the viewer: "
            "export it again as FBX 2011 or later"
        )


@dataclass
class FbxScene:
    """Objects go by their ids. A take has layers, a layer curve nodes, and those have curves."""

    bones: dict[int, str] = field(default_factory=dict)
    takes: dict[int, str] = field(default_factory=dict)
    last_keys: dict[int, int] = field(default_factory=dict)
    children: dict[int, list[int]] = field(default_factory=dict)
    moves: dict[int, tuple[int, bool]] = field(default_factory=dict)
    """For a curve node that moves a bone: that bone, and whether it rotates it."""
    ticks_a_second: int = _TICKS_A_SECOND
    _entries: int = 0

    def set_time_base(self, definition: int) -> None:
        old = definition == _OLD_TIME_BASE
        self.ticks_a_second = _TICKS_A_SECOND if old else _NEW_TICKS_A_SECOND

    def add_bone(self, bone: int, name: bytes) -> None:
        self._count()
        self.bones[bone] = _text(name)

    def add_take(self, take: int, name: bytes) -> None:
        self._count()
        self.takes[take] = _text(name)

    def add_curve(self, curve: int, last_key: int) -> None:
        self._count()
        self.last_keys[curve] = last_key

    def connect(self, child: int, parent: int, property_: bytes) -> None:
        self._count()
        self.children.setdefault(parent, []).append(child)
        if property_.startswith(b"Lcl "):
            self.moves[child] = parent, property_.startswith(b"Lcl R")

    def clip_info(self) -> ClipInfo:
        index = {bone: at for at, bone in enumerate(self.bones)}
        parents = {
            index[child]: index[parent]
            for parent in index
            for child in self.children.get(parent, ())
            if child in index
        }
        ends = {
            node: max(keys)
            for node, curves in self.children.items()
            if (keys := [self.last_keys[curve] for curve in curves if curve in self.last_keys])
        }
        # The viewer's loader keeps takes in a JavaScript object, which sorts keys below 2³² - 1.
        order = sorted(self.takes, key=lambda take: take if 0 <= take < 2**32 - 1 else 2**32)
        takes = [take for each in order if (take := self._take(each, ends, index))]
        if not takes:  # Mixamo adds an empty one
            raise FileError("it holds no animation")
        return recognised_clip("fbx", list(self.bones.values()), parents, takes)

    def _take(self, take: int, ends: dict[int, int], index: dict[int, int]) -> Take | None:
        """The viewer plays a take's first layer, and of that only the curves that move bones."""
        layers = self.children.get(take, [])[:1]
        nodes = [node for layer in layers for node in self.children.pop(layer, ()) if node in ends]
        if not nodes:
            return None
        moving = [node for node in nodes if node in self.moves]
        seconds = max(0, *(ends[node] for node in moving or nodes)) / self.ticks_a_second
        targets = (self.moves[node] for node in moving)
        turned = {index[bone] for bone, rotates in targets if rotates and bone in index}
        return Take(self.takes[take], seconds, turned if self.moves else None)

    def _count(self) -> None:
        self._entries += 1
        if self._entries > _MOST_ENTRIES:
            raise FileError("it holds too many objects: export one take, without the scene")


def _text(name: bytes) -> str:
    return name[:200].decode("utf-8", "replace")
