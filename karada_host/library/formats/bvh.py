"""Biovision hierarchy files."""

import io
import re
from collections.abc import Iterator
from typing import IO, Any, cast

from karada_host.library.formats.clip_info import ClipInfo, Take, recognised_clip
from karada_host.library.text import FileError

_LONGEST_LINE = 256 * 1024
_MOST_JOINTS = 10_000


def recognises(head: bytes) -> bool:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().upper().startswith(b"HIERARCHY")


def clip_info(file: IO[bytes]) -> ClipInfo:
    text = io.TextIOWrapper(cast(Any, file), "utf-8-sig", "replace")
    try:
        lines = _lines(text)
        bones, parents, channels = _hierarchy(lines)
        frames, frame_time = _setting(lines, "Frames"), _setting(lines, "Frame Time")
        if not (frames >= 1 and channels):
            raise FileError("it holds no animation")
        found = sum(len(words) >= channels for words in lines)
    finally:
        text.detach()
    if found < frames:
        raise FileError(f"the file is cut short: it has {found} of its {frames:g} frames")
    return recognised_clip("bvh", bones, parents, [Take("", (frames - 1) * frame_time, None)])


def _lines(text: IO[str]) -> Iterator[list[str]]:
    while line := text.readline(_LONGEST_LINE):
        if words := line.split():
            yield words


def _hierarchy(lines: Iterator[list[str]]) -> tuple[list[str], dict[int, int], int]:
    """The joints' names, their parents, and how many numbers make a frame."""
    bones: list[str] = []
    parents: dict[int, int] = {}
    within: list[int] = []
    channels = 0
    for keyword, *rest in _statements(lines):
        match keyword.upper():
            case "MOTION":
                return bones, parents, channels
            case "ROOT" | "JOINT" if len(bones) < _MOST_JOINTS:
                if within:
                    parents[len(bones)] = within[-1]
                bones.append(" ".join(rest)[:200])
            case "{" if bones and len(within) < _MOST_JOINTS:
                within.append(len(bones) - 1)
            case "}" if within:
                within.pop()
            case "CHANNELS":
                channels += len(rest[1:])
    raise FileError("the file is cut short, or has no MOTION part")


def _statements(lines: Iterator[list[str]]) -> Iterator[list[str]]:
    """A brace is a statement of its own, also where it shares its line."""
    for words in lines:
        yield from filter(None, map(str.split, re.split("([{}])", " ".join(words))))


def _setting(lines: Iterator[list[str]], name: str) -> float:
    label, _, value = " ".join(next(lines, [])).partition(":")
    try:
        if label.strip().casefold() == name.casefold():
            return float(value)
    except ValueError:
        pass
    raise FileError(f'the file is cut short or damaged: MOTION lacks "{name}:" and a number')
