"""The `karada` command. Plugins add to it through the entry-point group `karada.commands`."""

import io
import os
import sys
from importlib.metadata import entry_points
from typing import Any

import click

from karada_host.errors import KaradaError, describe

GROUP = "karada.commands"


class _Commands(click.Group):
    """Each command is imported only when it is used, so that the short ones start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (entry := next(iter(entry_points(group=GROUP, name=cmd_name)), None)) is None:
            return None
        try:
            command: click.Command = entry.load()
        except Exception as error:
            cause = f"{cmd_name} cannot be loaded: {describe(error)}"
            extras = (entry.dist and entry.dist.metadata.get_all("Provides-Extra")) or []
            if isinstance(error, ModuleNotFoundError) and entry.dist and cmd_name in extras:
                cause = f'Needs an extra: pip install "{entry.dist.name}[{cmd_name}]"'
            return click.Command(
                cmd_name,
                help=cause,
                callback=lambda: sys.exit(cause),
                context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
            )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KaradaError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="karada-host")
def karada() -> None:
    """A body for AI agents."""


def main() -> None:
    if os.name == "posix" and sys.getfilesystemencoding() != "utf-8":
        # In a locale without UTF-8, names in other scripts could be neither opened nor printed.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # On Windows, click would put variables' values and file names into a text to say.
    karada(prog_name="karada", windows_expand_args=False)
