"""Checking a clip and its descriptor."""

import difflib
from pathlib import Path
from typing import Any

from karada_host import Clip, Config, files
from karada_plugins.commands.check import shapes
from karada_plugins.commands.check.report import ClipFacts, Report, text

NOTICEABLE_S = 0.5
"""A section that overruns by more holds the last frame for long enough to look broken."""

_KEYS = (
    *("fps", "intro", "loop", "outro", "play_once", "mask"),
    *("expressions", "blink", "eye_movement", "lipsync", "description", "fallback", "arms"),
)
_SECTION_KEYS = ("start_frame", "end_frame", "crossfade_frames")


def facts_of(clip: Clip, info: files.ClipInfo | None = None) -> ClipFacts:
    return ClipFacts(
        name=text(clip.name),
        seconds=clip.duration and round(clip.duration, 4),
        sections={name: (round(a, 4), round(b, 4)) for name, (a, b) in clip.sections.in_order()},
        format=info and info.format.upper(),
        bones=info and len(info.bones),
        take=info and text(info.takes[0]),
    )


def descriptor_beside(file: Path) -> Path | None:
    if (exact := file.with_name(f"{file.name}.json")).is_file():
        return exact
    wanted = exact.name.casefold()
    return next((each for each in file.parent.iterdir() if each.name.casefold() == wanted), None)


def check_clip(
    report: Report, config: Config, file: Path, descriptor: Path | None
) -> ClipFacts | None:
    try:
        info = files.read_clip(file)
    except files.FileError as error:
        report.error(file, str(error), "download or export the clip again")
        return None
    if info.fault:
        report.error(file, *info.fault)
    if len(takes := info.takes) > 1:
        problem = f"it has {len(takes)} takes, and only {takes[0]!r} plays"
        report.warn(file, problem, "export each take to a file of its own")

    clip = Clip(file.name, "", duration=info.duration)
    if descriptor:
        try:
            clip = files.read_descriptor(clip, descriptor.read_bytes(), config.limits)
        except files.FileError as error:
            report.error(descriptor, str(error), "mend that; until then the clip plays without it")
        else:
            _check_sections(report, descriptor, clip, info.duration)
            _check_keys(report, descriptor, clip.descriptor or {})
    return facts_of(clip, info)


def _check_sections(report: Report, file: Path, clip: Clip, duration: float) -> None:
    fps, frame = clip.fps, 1.001 / clip.fps
    last = round(duration * fps)
    before: tuple[str, float] | None = None
    for name, (start, end) in clip.sections.in_order():
        if end > duration + frame:
            say = report.error if end > duration + NOTICEABLE_S else report.warn
            say(
                file,
                f"{name} ends at frame {end * fps:g}, past the clip's end at frame {last} "
                f"({duration:.2f} s at {fps:g} fps)",
                f"set {name}.end_frame to {last} or less, or fps to the rate that you counted at",
            )
        if before and start < before[1] - frame:
            report.warn(
                file,
                f"{name} starts at frame {start * fps:g}, before the end of {before[0]}",
                f"set {name}.start_frame to {before[1] * fps:g} or more",
            )
        before = name, end


def _check_keys(report: Report, file: Path, content: dict[str, Any]) -> None:
    check_spelling(report, file, content, _KEYS)
    shapes.check_shape(report, file, content, shapes.Descriptor)
    for name in ("intro", "loop", "outro"):
        check_spelling(report, file, content.get(name) or {}, _SECTION_KEYS, cutoff=0.5)


def check_spelling(
    report: Report, file: Path, content: dict[str, Any], known: tuple[str, ...], cutoff: float = 0.8
) -> None:
    """Unknown keys pass through, so a misspelt one would otherwise be ignored in silence."""
    for key in content:
        near = difflib.get_close_matches(key[:80].strip().lower(), known, 1, cutoff)
        if near and key not in known and near[0] not in content:
            report.warn(file, f"the key {key!r} has no effect", f"did you mean {near[0]!r}?")
