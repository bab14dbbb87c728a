"""The objects of an FBX that bear on its animation, and which take they make the first."""

from dataclasses import dataclass, field

from karada_host.library.formats.clip_info import ClipInfo
from karada_host.library.text import FileError

_TICKS_A_SECOND = 46_186_158_000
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

    bones: list[str] = field(default_factory=list)
    takes: dict[int, str] = field(default_factory=dict)
    last_keys: dict[int, int] = field(default_factory=dict)
    children: dict[int, list[int]] = field(default_factory=dict)
    _entries: int = 0

    def add_bone(self, name: bytes) -> None:
        self._count()
        self.bones.append(_text(name))

    def add_take(self, take: int, name: bytes) -> None:
        self._count()
        self.takes[take] = _text(name)

    def add_curve(self, curve: int, last_key: int) -> None:
        self._count()
        self.last_keys[curve] = last_key

    def connect(self, child: int, parent: int) -> None:
        self._count()
        self.children.setdefault(parent, []).append(child)

    def clip_info(self) -> ClipInfo:
        ticks: dict[int, int] = {}
        if len(self.takes) == 1 and self.last_keys:
            ticks = dict.fromkeys(self.takes, max(self.last_keys.values()))
        elif self.takes:
            ticks = self._ends(self._ends(self._ends(self.last_keys)))
        # The viewer's loader keeps takes in a JavaScript object, which sorts keys below 2³² - 1.
        order = sorted(self.takes, key=lambda take: take if 0 <= take < 2**32 - 1 else 2**32)
        if not (takes := [take for take in order if take in ticks]):  # Mixamo adds an empty one
            raise FileError("it holds no animation")
        seconds = max(ticks[takes[0]], 0) / _TICKS_A_SECOND
        return ClipInfo(
            "fbx", seconds, tuple(self.bones), tuple(map(self.takes.__getitem__, takes))
        )

    def _ends(self, known: dict[int, int]) -> dict[int, int]:
        """The last key under each parent of the `known` objects."""
        return {
            parent: max(ends)
            for parent, children in self.children.items()
            if (ends := [known[child] for child in children if child in known])
        }

    def _count(self) -> None:
        self._entries += 1
        if self._entries > _MOST_ENTRIES:
            raise FileError("it holds too many objects: export one take, without the scene")


def _text(name: bytes) -> str:
    return name[:200].decode("utf-8", "replace")
