"""Text FBX: a record a line, with children between braces. An array's line may be megabytes."""

import re
from collections.abc import Iterator
from typing import IO

from karada_host.library.formats.fbx_scene import FbxScene, check_version, damaged

_PIECE_BYTES = 64 * 1024
_TAIL_BYTES = 64
_DEEPEST = 64
_VERSION = re.compile(rb"FBXVersion:\s*(\d{1,9})")
_IDENTITY = re.compile(rb'\w+:\s*(-?\d{1,20})\s*,\s*"(?:\w+::)?([^"]*)"')
_CONNECTION = re.compile(rb'C:\s*"\w+"\s*,\s*(-?\d{1,20})\s*,\s*(-?\d{1,20})[\s,"]*(.{0,16})')
_TIME_BASE = re.compile(rb"TCDefinition:\s*(\d{1,9})")
_LAST_NUMBER = re.compile(rb"(-?\d{1,20})[\s,]*$")
_KEY_TIMES = [b"Objects", b"AnimationCurve", b"KeyTime"]


def read(file: IO[bytes]) -> FbxScene:
    scene = FbxScene()
    within: list[bytes] = []
    curve, times, connected = 0, b"", False
    for line in _lines(file):
        if line == b"}":
            if not within:
                raise damaged()
            if within == _KEY_TIMES and (last := _LAST_NUMBER.search(times)):
                scene.add_curve(curve, int(last[1]))
            connected |= within == [b"Connections"]
            times = b""
            within.pop()
        elif line.endswith(b"{"):
            name = line.partition(b":")[0]
            if within == [b"Objects"] and (identity := _IDENTITY.match(line)):
                curve = int(identity[1])
                if name == b"Model":
                    scene.add_bone(int(identity[1]), identity[2])
                elif name == b"AnimationStack":
                    scene.add_take(int(identity[1]), identity[2])
            within.append(name)
            if len(within) > _DEEPEST:
                raise damaged()
        elif within == _KEY_TIMES:
            times = (times + line)[-_TAIL_BYTES:]
        elif within == [b"Connections"] and (connection := _CONNECTION.match(line)):
            scene.connect(int(connection[1]), int(connection[2]), connection[3])
        elif within[1:] == [b"OtherFlags"] and (time_base := _TIME_BASE.match(line)):
            scene.set_time_base(int(time_base[1]))
        elif len(within) == 1 and (version := _VERSION.match(line)):
            check_version(int(version[1]))
    if within or not connected:
        raise damaged()
    return scene


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Without comments. Of a long line, only the start and the end."""
    while line := file.readline(_PIECE_BYTES):
        while not line.endswith(b"\n") and (more := file.readline(_PIECE_BYTES)):
            line = line[:_TAIL_BYTES] + line[_TAIL_BYTES:][-_TAIL_BYTES:] + more
        if (line := line.strip()) and not line.startswith(b";"):
            yield line
