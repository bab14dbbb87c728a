"""A report, for people."""

import os
import textwrap
from collections.abc import Iterator
from shutil import get_terminal_size

from click import style

from karada_plugins.commands.check.report import ClipFacts, Finding, ModelFacts, Report, SkinFacts

CLIPS_LISTED = 4
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def lines(report: Report) -> Iterator[str]:
    if config := report.config:
        yield _heading("Config", config.file or "none: the defaults")
        yield from _rows({"skins folder": config.skins_dir, **_avatars(config.avatars)})
        yield ""
    for skin in report.skins:
        yield from _skin(skin)
    if report.model:
        yield _heading("Model", report.model.file)
        yield from _model(report.model, every_expression=True)
    if clip := report.clip:
        yield _heading("Clip", clip.name)
        spans = {name: f"{a:.2f} to {b:.2f} s" for name, (a, b) in clip.sections.items()}
        facts = f"{clip.format}, {clip.bones} bones"
        yield from _rows({"format": facts, "length": f"{clip.seconds:.2f} s", **spans})
        yield ""
    yield from findings(report)
    counts = {
        level: sum(f.level == level for f in report.findings) for level in ("error", "warning")
    }
    total = ", ".join(f"{n or 'no'} {level}{'' if n == 1 else 's'}" for level, n in counts.items())
    yield style(f"{total.capitalize()}.", fg="green" if report.ok else "red", bold=True)


def findings(report: Report) -> Iterator[str]:
    for finding in sorted(report.findings, key=lambda each: list(_COLOURS).index(each.level)):
        yield from _finding(finding)
    if report.findings:
        yield ""


def _avatars(avatars: dict[str, str]) -> dict[str, str]:
    return {f"avatar {name}": f"wears {skin}" for name, skin in avatars.items()}


def _skin(skin: SkinFacts) -> Iterator[str]:
    yield _heading(f"Skin {skin.name}", skin.folder)
    if skin.model:
        yield from _model(skin.model, every_expression=False)
    table = [("state", "priority", "plays", "from", "clips")]
    for state in skin.states:
        plays = "loops" if state.loops else "once"
        table.append((state.name, str(state.priority), plays, state.source, _clips(state.clips)))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield "  " + style(line.rstrip(), dim=number == 0)
    yield ""


def _clips(clips: list[ClipFacts]) -> str:
    if len(clips) == 1:
        return ", ".join([f"{clips[0].name} ({clips[0].seconds:.1f} s", *clips[0].sections]) + ")"
    more = f" and {len(clips) - CLIPS_LISTED} more" if len(clips) > CLIPS_LISTED else ""
    return ", ".join(clip.name for clip in clips[:CLIPS_LISTED]) + more


def _model(model: ModelFacts, every_expression: bool) -> Iterator[str]:
    rows = {"model": f"{model.format}, {model.bones} bones, {len(model.expressions)} expressions"}
    if every_expression and model.expressions:
        rows["expressions"] = ", ".join(model.expressions)
    yield from _rows(rows | (model.licence or {"licence": "the file states none"}))
    yield ""


def _finding(finding: Finding) -> Iterator[str]:
    level = style(finding.level.ljust(8), fg=_COLOURS[finding.level], bold=True)
    place = f"{_short(finding.file)}: " if finding.file else ""
    yield f"{level}{place}{finding.problem}"
    if finding.mend:
        yield f"{'':8}{style('mend:', dim=True)} {finding.mend}"


def _heading(title: str, path: str) -> str:
    return f"{style(title, bold=True)}  {_short(path)}"


def _rows(rows: dict[str, str]) -> Iterator[str]:
    width = max(map(len, rows))
    room = max(get_terminal_size((100, 24)).columns - width - 4, 30)
    for label, value in rows.items():
        wrapped = textwrap.wrap(value, room, break_long_words=False, break_on_hyphens=False)
        for number, line in enumerate(wrapped):
            yield f"  {style(('' if number else label).ljust(width), dim=True)}  {line}"


def _short(path: str) -> str:
    return path.removeprefix(os.getcwd().rstrip(os.sep) + os.sep)  # noqa: PTH109
