"""`karada new-skin`."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from karada_host import KaradaError, files, load_config
from karada_plugins.commands.check import printing
from karada_plugins.commands.check.clips import check_clip, descriptor_beside
from karada_plugins.commands.check.models import check_model
from karada_plugins.commands.check.report import Report
from karada_plugins.kit.file_names import check_name, clip_file_name, model_suffix, tidy_name
from karada_plugins.kit.skin_writing import Draft, changing, start_skin


@click.command("new-skin")
@click.argument("name")
@click.argument("model", type=Path)
@click.argument("clips", nargs=-1, metavar="[STATE=CLIP]...")
@click.option("--config", type=Path, metavar="FILE", help="Instead of ./karada.toml.")
@click.option("--skins", type=Path, metavar="DIR", help="The folder that holds your skins.")
def new_skin(
    name: str, model: Path, clips: tuple[str, ...], config: Path | None, skins: Path | None
) -> None:
    """Make a skin from one model file, and clips if you have any.

    A state without a clip plays the fallback skin's. A descriptor beside a clip is copied with it.
    """
    name = check_name("NAME", name)
    settings = load_config(config, {"skins": {"dir": skins}})
    pairs = [_pair(argument) for argument in clips]

    report = Report()
    with _naming_the_file():
        check_model(report, model, {})
        for _, clip in pairs:
            check_clip(report, settings, clip, descriptor_beside(clip) if clip.exists() else None)
    for line in printing.findings(report):
        click.echo(line, err=not report.ok)
    if not report.ok:
        raise KaradaError("no skin was made: mend the errors above")

    with changing(settings.skins_dir) as draft:
        with model.open("rb") as content:
            suffix = model_suffix(files.read_model(model))
            folder = start_skin(draft, name, content, suffix)
        persona = json.dumps({"version": 1, "name": name}, ensure_ascii=False, indent=2)
        draft.write(name, "persona.json", content=f"{persona}\n".encode())
        for state, clip in pairs:
            _add_clip(draft, (name, "animations", state), clip)

    flags = {"--config": config, "--skins": skins, "--skin": name}
    serve = ["karada", "serve", *(str(x) for pair in flags.items() if pair[1] for x in pair)]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    click.echo(f"Made {folder}\nShow it with: {quoted(serve)}")


def _pair(argument: str) -> tuple[str, Path]:
    state, equals, clip = argument.partition("=")
    if not (equals and clip):
        raise KaradaError(f"{argument!r}: give a clip as STATE=CLIP, like think=Thinking.fbx")
    return check_name("STATE", state.casefold()), Path(clip).expanduser()


def _add_clip(draft: Draft, place: tuple[str, ...], clip: Path) -> None:
    name = clip_file_name(tidy_name(clip.name, "clip"), files.read_clip(clip))
    if draft.exists(*place, name):
        raise KaradaError(f"{place[-1]} has two clips named {name}: rename one")
    with clip.open("rb") as content:
        draft.write(*place, name, content=content)
    if descriptor := descriptor_beside(clip):
        draft.write(*place, f"{name}.json", content=descriptor.read_bytes())


@contextmanager
def _naming_the_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KaradaError(f"{error.filename}: {error.strerror}") from None
