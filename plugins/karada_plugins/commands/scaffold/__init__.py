"""`karada new-plugin`: a package to start from. It is a command, and needs no enabling."""

import re
import shlex
from importlib.metadata import entry_points
from pathlib import Path
from string import Template

import click

from karada_host import KaradaError

TEMPLATES = Path(__file__).with_name("template")
FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    ".gitignore": "gitignore.in",
    "$module/__init__.py": "plugin.py.in",
    "tests/conftest.py": "conftest.py.in",
    "tests/test_plugin.py": "test_plugin.py.in",
}

# The first three would shadow Karada's own packages; the others are keys of `[plugins]`.
_RESERVED = ("host", "plugins", "skins", "enable", "disable")
_BUILT_IN_STATES = ("idle", "think", "thinking", "write", "writing", "talk", "talking")


@click.command("new-plugin")
@click.argument("name")
@click.argument("folder", type=Path, required=False)
def command(name: str, folder: Path | None) -> None:
    """Start a plugin: a package with a test, in FOLDER or else ./karada-NAME."""
    name = _plugin_name(name)
    folder = folder or Path(f"karada-{name}")
    words = {
        "name": name,
        "module": f"karada_{name.replace('-', '_')}",
        "state": f"{name}-wave" if name in _BUILT_IN_STATES else name,
    }
    try:
        _write(folder, words)
    except OSError as error:
        raise KaradaError(f"{error.filename or folder}: {error.strerror}") from None
    click.echo(f"Wrote {folder}. In the environment that has Karada:\n")
    click.echo(f"  cd {shlex.quote(str(folder))}")
    click.echo(f'  pip install -e ".[test]"\n  pytest\n  karada serve --enable {name} --open')


def _plugin_name(given: str) -> str:
    """`Big Wave`, `big_wave` and `karada-big-wave` are all `big-wave`."""
    name = re.sub(r"[\s._-]+", "-", given.lower()).strip("-").removeprefix("karada-")
    if not re.fullmatch(r"[a-z0-9-]{1,40}", name):
        raise KaradaError(
            f"{given[:80]!r} cannot name a package: use up to 40 ASCII letters, digits and hyphens"
        )
    if name in _RESERVED:
        raise KaradaError(f"Karada itself uses the name {name!r}: pick another")
    if name in (each.lower() for each in entry_points(group="karada").names):
        raise KaradaError(f"a plugin named {name!r} is already installed: pick another name")
    return name


def _write(folder: Path, words: dict[str, str]) -> None:
    files = {
        folder / Template(target).substitute(words): (TEMPLATES / source).read_text("utf-8")
        for target, source in FILES.items()
    }
    for file in files:
        if file.exists():
            raise KaradaError(f"{file} already exists, so nothing was written")
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(Template(text).substitute(words), "utf-8")
