"""`karada check`."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from karada_host import Config, KaradaError, admin, files, load_config
from karada_plugins.commands.check import printing, skins
from karada_plugins.commands.check.clips import check_clip, descriptor_beside
from karada_plugins.commands.check.models import check_model
from karada_plugins.commands.check.personas import check_persona
from karada_plugins.commands.check.report import Report
from karada_plugins.kit.file_names import model_suffix

CONFIG = "karada.toml"
_SKIN_PARTS = ("animations", "models", "persona.json")


@click.command("check")
@click.argument("path", type=Path, required=False)
@click.option("--config", type=Path, metavar="FILE", help="Instead of ./karada.toml.")
@click.option("--skins", "skins_dir", type=Path, metavar="DIR", help="The folder of your skins.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(path: Path | None, config: Path | None, skins_dir: Path | None, as_json: bool) -> None:
    """Check a config, a skin, a model or a clip, and say how to mend its faults.

    PATH is one of those, a descriptor, a persona, a folder of skins, or a skin's name. Without
    it, the config and all its skins are checked. An error makes the exit status 1.
    """
    report = Report()
    try:
        _check(report, path, config, skins_dir)
    except OSError as error:
        report.error(error.filename or path or "", error.strerror or str(error))
    except KaradaError as error:  # it names its own file and line
        for line in str(error).splitlines():
            report.error("", line)
    click.echo(report.model_dump_json(indent=2) if as_json else "\n".join(printing.lines(report)))
    sys.exit(not report.ok)


def _check(report: Report, path: Path | None, file: Path | None, skins_dir: Path | None) -> None:
    if path and path.is_file() and path.suffix.lower() != ".toml":
        return _check_file(report, load_config(file), path)
    if path and (path.is_file() or (path / CONFIG).is_file()):
        file = path if path.is_file() else path / CONFIG
        path = None
    elif path and path.is_dir() and not _is_skin(path):
        path, skins_dir = None, path
    config = load_config(file, {"skins": {"dir": skins_dir}})
    file = admin.origins(config).file
    if path is None:
        return skins.check_config(report, config, file)
    if not path.exists() and len(path.parts) == 1:
        named = [*config.skins_dir.glob("*"), *skins.folders(config)]
        path = next((each for each in named if each.name.casefold() == str(path).casefold()), path)
    if not path.is_dir():
        raise KaradaError(f"{path}: there is no such file, folder or skin")
    return skins.check_skin(report, config, path.resolve(), file)


def _is_skin(folder: Path) -> bool:
    names = [each.name.casefold() for each in folder.iterdir() if not each.name.startswith(".")]
    suffixes = (*files.MODEL_SUFFIXES, *files.CLIP_SUFFIXES)
    return any(name in (*_SKIN_PARTS, "idle") or name.endswith(suffixes) for name in names)


def _check_file(report: Report, config: Config, file: Path) -> None:
    if file.name.casefold() == "persona.json":
        try:
            check_persona(report, file, files.read_persona(file.read_bytes(), config.limits))
        except files.FileError as error:
            report.error(file, str(error), "mend that; until then the skin goes without a persona")
    elif file.suffix.lower() == ".json":
        beside = (f for f in file.parent.iterdir() if f.name.casefold() == file.stem.casefold())
        if clip := next(beside, None):
            report.clip = check_clip(report, config, clip, file)
        else:
            mend = "name it after the clip's whole name, as in Wave.fbx.json"
            report.error(file, f"there is no clip {file.stem} beside it", mend)
    elif _is_model(file):
        report.model = check_model(report, file, {})
    else:
        report.clip = check_clip(report, config, file, descriptor_beside(file))


def _is_model(file: Path) -> bool:
    """A GLB with both a mesh and a motion is a clip, unless it is a VRM or is named the model."""
    with suppress(files.FileError):
        document = files.read_model(file)
        vrm = model_suffix(document) == ".vrm"
        return vrm or not document.get("animations") or file.stem.casefold() == "model"
    with suppress(files.FileError):
        return not files.read_clip(file)
    return file.suffix.lower() == ".vrm"
