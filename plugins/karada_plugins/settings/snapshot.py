"""The plugins and their settings at one moment. Building and reading one blocks."""

import copy
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from karada_host import Config, Context, KaradaError, admin
from karada_plugins.settings.config_file import ConfigFile
from karada_plugins.settings.fields import Setting


def folded(name: str) -> str:
    """The core takes a plugin's name in any case, and with `-` for `_`."""
    return name.casefold().replace("-", "_")


def spelling(name: str, table: Mapping[str, Any]) -> str:
    """The plugin's name as this `[plugins]` table spells it."""
    return next((key for key in table if folded(key) == folded(name)), name)


@dataclass(frozen=True)
class Inspection:
    model: type[BaseModel] | None
    links: bool
    """Whether the plugin joins this host to others, as `cluster` does."""


class Snapshot:
    """It shows the file as it is now, which differs from what runs if someone has edited it."""

    def __init__(self, ctx: Context) -> None:
        self.running = ctx.config
        self.plugins = {folded(plugin.name): plugin for plugin in admin.plugins(ctx)}
        self.reloader: admin.Reloader | None = next(iter(ctx.services(admin.Reloader)), None)
        self.config: Config = ctx.config
        self.file: ConfigFile | None = None
        self.read_only: str | None = None
        if self.reloader is None:
            self.read_only = "Karada runs inside another program, which decides its settings."
        elif any(each.running and self.inspect(each).links for each in self.plugins.values()):
            self.read_only = "This is a node of a cluster: edit the config of every node."
        else:
            try:
                file = ConfigFile.read(self.reloader.file)
                self.config, self.file = self.reloader.parse(file.content), file
            except KaradaError as error:
                self.read_only = f"The config file has a fault. Mend it first: {error}"
        if self.file and self.file.content and not os.access(self.file.path, os.W_OK):
            self.read_only = f"{self.file.path} is read-only."

    def after(self, content: bytes, config: Config) -> "Snapshot":
        """What it will be once the file has this content."""
        later = copy.copy(self)
        later.config, later.file = config, self.file and ConfigFile(self.file.path, content)
        vars(later).pop("in_file", None)
        return later

    @cached_property
    def in_file(self) -> dict[str, Any]:
        """`[plugins]` as the file has it, without the flags and the environment."""
        text = self.file.text if self.file else admin.origins(self.running).text
        return dict(tomllib.loads(text).get("plugins", {}))

    @cached_property
    def in_file_at_start(self) -> dict[str, Any]:
        return dict(tomllib.loads(admin.origins(self.running).text).get("plugins", {}))

    @property
    def pending(self) -> bool:
        """Whether the file has edits to `[plugins]` that are not in effect yet."""
        return self.in_file != self.in_file_at_start

    def plugin(self, name: str) -> admin.Plugin:
        if plugin := self.plugins.get(folded(name)):
            return plugin
        known = ", ".join(sorted(each.name for each in self.plugins.values()))
        raise KaradaError(f"unknown plugin {name[:80]!r}. Known: {known}", 404)

    def inspect(self, plugin: admin.Plugin) -> Inspection:
        model, hooks = plugin.inspect()
        return Inspection(model, "karada_link" in hooks)

    def table(self, plugin: admin.Plugin, config: Config | None = None) -> Any:
        """The plugin's table, with the environment's values."""
        tables = (config or self.config).plugins.model_extra or {}
        return tables.get(spelling(plugin.name, tables), {})

    def locked_by(self, plugin: admin.Plugin, setting: Setting) -> str | None:
        """The flag or variable that decides this setting, whatever the file says."""
        key = tuple(map(folded, ("plugins", plugin.name, *setting.key)))
        for at, origin in self._overridden.items():
            if all(folded(a) == b for a, b in zip(at, key, strict=False)):
                return origin
        variable = setting.declared.get("env", "")
        return variable if os.environ.get(variable, "").strip() else None

    def switch_locked_by(self, plugin: admin.Plugin) -> str | None:
        """The flag or variable that decides whether this plugin runs."""
        lists = {"enable": self.config.plugins.enable, "disable": self.config.plugins.disable}
        for side, names in lists.items():
            for index, name in enumerate(names):
                flag = self._overridden.get(("plugins", side, str(index)))
                if flag and folded(name) == folded(plugin.name):
                    return flag
        if variable := self.list_locked_by("disable"):
            named = folded(plugin.name) in map(folded, lists["disable"])
            if named or plugin.on_by_default:
                return variable
        return None if plugin.on_by_default else self.list_locked_by("enable")

    def list_locked_by(self, side: str) -> str | None:
        return self._overridden.get(("plugins", side))

    @property
    def _overridden(self) -> Mapping[tuple[str, ...], str]:
        return admin.origins(self.config).overridden


def is_on(plugin: admin.Plugin, enable: list[str], disable: list[str]) -> bool:
    name = folded(plugin.name)
    wanted = plugin.on_by_default or name in map(folded, enable)
    return wanted and name not in map(folded, disable)
