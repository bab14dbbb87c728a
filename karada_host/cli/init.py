"""`karada init`."""

from pathlib import Path

import click

from karada_host.errors import KaradaError

TEMPLATE = """\
# Karada's config. All of it is optional; what is commented out shows an example.
version = 1

[server]
host = "127.0.0.1"            # beyond loopback, Karada makes up tokens unless you set one
port = 8420
# token = "a long secret"     # or KARADA_SERVER__TOKEN in the environment
# view_token = "another one"  # only watches: for OBS and audiences
# admin_token = "a third one" # opens the settings in the studio, once others can reach it

[skins]
# dir = "skins"               # relative to this file; by default, in your data folder
# active = "Mika"             # by default, the skin that you chose last

# [states.think]
# priority = 10
# aliases = ["ponder"]
# loop = ["Deep.fbx"]

[plugins]
enable = []                   # `karada plugins` lists them
disable = []
"""


@click.command("init")
@click.argument("file", type=Path, default="karada.toml")
def command(file: Path) -> None:
    """Write a commented karada.toml."""
    from karada_host.config.model import default_file  # pydantic is slow to import

    used_so_far = default_file()
    try:
        with file.open("x", encoding="utf-8") as config:
            config.write(TEMPLATE)
    except FileExistsError:
        raise KaradaError(f"{file} already exists, and is left as it is") from None
    except OSError as error:
        raise KaradaError(f"{file}: {error.strerror}") from None
    click.echo(f"Wrote {file}. Start with: karada serve")
    if used_so_far.exists() and not used_so_far.samefile(default_file()):
        click.echo(f"From this folder, it is used in place of your settings in {used_so_far}")
