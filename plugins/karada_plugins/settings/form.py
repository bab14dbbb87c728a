"""What the studio draws the settings from, and the settings in the config's own shape."""

import os
from contextlib import suppress
from importlib.metadata import metadata
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from karada_host import KaradaError, admin, redact
from karada_plugins.settings.built_in import BUILT_IN
from karada_plugins.settings.fields import Kind, Setting, extra_of, settings_of, value_at
from karada_plugins.settings.install import with_install_command
from karada_plugins.settings.snapshot import Snapshot, is_on


class SettingForm(BaseModel):
    key: list[str] = Field(description="Within the plugin's table")
    title: str | None
    description: str
    kind: Kind
    required: bool
    choices: list[Any]
    default: Any = None
    value: Any = Field(None, description="Never that of a secret or of a file-only setting")
    is_set: bool
    locked_by: str | None = Field(description="The flag or variable that sets it")
    file_only: str | None = Field(description="Why only the file may set it")


class PluginForm(BaseModel):
    problem: str | None = Field(None, description="Why the plugin cannot be imported")
    settings: list[SettingForm] = []
    per_name: list[SettingForm] = Field([], description="Those of a table that the user names")


class PluginRow(BaseModel):
    name: str
    title: str
    summary: str
    group: str
    on: bool
    on_by_default: bool
    locked_by: str | None


class PluginList(BaseModel):
    file: str | None
    revision: str | None = Field(description="For `If-Match`")
    read_only: str | None = Field(description="Why nothing can be changed")
    pending: bool = Field(description="Whether the file has edits that are not in effect")
    enable: list[str]
    disable: list[str]
    plugins: list[PluginRow]


def plugin_list(now: Snapshot) -> PluginList:
    """It imports nothing, so it is quick."""
    order = {name: place for place, name in enumerate(BUILT_IN)}
    plugins = sorted(
        now.plugins.values(), key=lambda each: (order.get(each.name, len(order)), each.name)
    )
    file = now.reloader.file if now.reloader else admin.origins(now.running).file
    return PluginList(
        file=file and str(file),
        revision=now.file and now.file.revision,
        read_only=now.read_only and redact(now.read_only),
        pending=now.pending,
        plugins=[_row(now, plugin) for plugin in plugins],
        **_lists(now),
    )


def plugin_form(now: Snapshot, plugin: admin.Plugin) -> PluginForm:
    try:
        found = now.inspect(plugin)
    except KaradaError as error:
        return PluginForm(problem=with_install_command(error))

    def forms(*tables: object) -> list[SettingForm]:
        return [_form(now, plugin, each, found.links) for each in settings_of(found.model, *tables)]

    form = PluginForm(settings=forms(now.table(plugin)))
    if found.model and extra_of(found.model):
        form.per_name = [each for each in forms({"*": {}}) if each.key[0] == "*"]
    return form


def values(now: Snapshot) -> dict[str, Any]:
    """The settings of the plugins that run or have a table, less those that cannot be read."""
    tables: dict[str, Any] = dict(_lists(now))
    lists = now.config.plugins
    for plugin in now.plugins.values():
        if plugin.running or is_on(plugin, lists.enable, lists.disable) or now.table(plugin):
            tables[plugin.name] = {}
            for each in plugin_form(now, plugin).settings:
                if each.kind != "secret" and not each.file_only:
                    table = tables[plugin.name]
                    for name in each.key[:-1]:
                        table = table.setdefault(name, {})
                    table[each.key[-1]] = each.value
    return {"plugins": tables}


def _lists(now: Snapshot) -> dict[str, list[str]]:
    """The file's own, since that is what a PATCH replaces."""
    if now.reloader is None:
        return {"enable": now.config.plugins.enable, "disable": now.config.plugins.disable}
    return {side: now.in_file.get(side, []) for side in ("enable", "disable")}


def _row(now: Snapshot, plugin: admin.Plugin) -> PluginRow:
    package = plugin.distribution
    summary = metadata(package)["Summary"] or "" if package and package != "karada-host" else ""
    group, title, summary = BUILT_IN.get(plugin.name, ("Other plugins", plugin.name, summary))
    return PluginRow(
        name=plugin.name,
        title=title,
        summary=summary,
        group=group,
        on=plugin.running,
        on_by_default=plugin.on_by_default,
        locked_by=now.switch_locked_by(plugin),
    )


def _form(now: Snapshot, plugin: admin.Plugin, setting: Setting, links: bool) -> SettingForm:
    table = now.table(plugin)
    value = setting.value(table)
    form = SettingForm(
        key=list(setting.key),
        title=setting.info.title,
        description=setting.info.description or "",
        kind=setting.kind,
        required=setting.info.is_required(),
        choices=setting.choices,
        is_set=value_at(table, setting.key) is not None or setting.holds_secret(table),
        locked_by=now.locked_by(plugin, setting),
        file_only="It joins this host to others" if links else setting.file_only(value),
    )
    if form.kind != "secret" and not form.file_only:
        if form.locked_by and form.locked_by == setting.declared.get("env"):
            value = os.environ[form.locked_by].strip()
        if isinstance(value, str) and form.kind in ("boolean", "integer", "number"):
            with suppress(ValidationError):  # the environment gives only text
                value = TypeAdapter(setting.type).validate_python(value)
        form.default, form.value = setting.shown(setting.default), setting.shown(value)
    return form
