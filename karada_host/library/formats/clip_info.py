"""What a clip's file was found to hold, whatever its format, and which of its takes plays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from karada_host.library.formats.humanoid import Fault, Skeleton
from karada_host.library.text import FileError

LONGEST_S = 86_400

Format = Literal["fbx", "vrma", "glb", "bvh"]


@dataclass(frozen=True)
class ClipInfo:
    """`duration` is that of the first of `takes`, the one that plays, in seconds."""

    format: Literal["fbx", "vrma", "glb", "bvh"]
    duration: float
    bones: tuple[str, ...]
    takes: tuple[str, ...]
    humanoid: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The file's own name for each humanoid bone of the trunk and the limbs."""
    fault: Fault | None = None
    """Why the viewer cannot play it, though the file is whole."""

    def __post_init__(self) -> None:
        if not 0 <= self.duration <= LONGEST_S:  # which NaN fails too
            raise FileError("its animation's times are damaged")


class Take(NamedTuple):
    """`turned` holds the nodes that it rotates. It is `None` if the take names no node at all."""

    name: str
    seconds: float
    turned: Collection[int] | None


def recognised_clip(
    format_: Format, names: Sequence[str], parents: Mapping[int, int], takes: Sequence[Take]
) -> ClipInfo:
    """A clip whose humanoid bones must be found by their names."""
    if not names:  # it is a length alone, with no skeleton to judge
        return chosen_take(format_, (), takes, set(), {})
    skeleton = Skeleton(names, parents)
    humanoid = {bone: skeleton.names[node] for bone, node in skeleton.bones.items()}
    return chosen_take(format_, names, takes, skeleton.body(), humanoid, skeleton.fault)


def chosen_take(
    format_: Format,
    bones: Sequence[str],
    takes: Sequence[Take],
    body: set[int],
    humanoid: Mapping[str, str],
    fault: Fault | None = None,
) -> ClipInfo:
    """The first take that turns a node of the `body` plays, here and in the viewer."""
    moving = (take for take in takes if take.turned is None or not body.isdisjoint(take.turned))
    if (chosen := next(moving, None)) is None:
        chosen = takes[0]
        mend = "export it with the animation baked onto its humanoid bones"
        fault = fault or Fault("it moves no bone of the body", mend)
    names = (chosen.name, *(take.name for take in takes if take is not chosen))
    return ClipInfo(format_, chosen.seconds, tuple(bones), names, humanoid, fault)
