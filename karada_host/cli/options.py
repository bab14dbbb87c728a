"""The flags that choose a config, shared by the commands that need one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from karada_host.config.model import Config, load_config

F = TypeVar("F", bound=Callable[..., Any])


def config_options(command: F) -> F:
    options = [
        click.option("--config", type=Path, metavar="FILE", help="Instead of ./karada.toml."),
        click.option("--enable", multiple=True, metavar="NAME", help="Turn a plugin on."),
        click.option("--disable", multiple=True, metavar="NAME", help="Turn a plugin off."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def configured(
    config: Path | None, enable: tuple[str, ...], disable: tuple[str, ...], **tables: Any
) -> Config:
    return load_config(config, overrides(enable, disable, **tables))


def overrides(enable: tuple[str, ...], disable: tuple[str, ...], **tables: Any) -> dict[str, Any]:
    """The flags, in the config's shape."""
    return {"plugins": {"enable": enable, "disable": disable}, **tables}
