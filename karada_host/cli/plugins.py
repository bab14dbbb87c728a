"""`karada plugins`."""

import json
from typing import Any

import click

from karada_host import hookspecs
from karada_host.cli.options import config_options, configured
from karada_host.hooks.discovery import installed, load_enabled
from karada_host.hooks.manager import PluginManager


@click.command("plugins")
@config_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool, **how: Any) -> None:
    """List the installed plugins, and the hooks of those that are on."""
    plugins = PluginManager(load_enabled(configured(**how), {}), hookspecs)
    rows: list[dict[str, Any]] = [
        {
            "name": name,
            "enabled": name in plugins.names,
            "distribution": entry.dist.name if entry.dist else "",
            "version": entry.dist.version if entry.dist else "",
            "hooks": plugins.hooks(name),
        }
        for name, entries in installed().items()
        for entry in entries
    ]
    rows.sort(key=lambda row: (not row["enabled"], row["name"]))
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    for row in rows:
        switch = click.style("on ", fg="green") if row["enabled"] else click.style("off", dim=True)
        hooks = ", ".join(row["hooks"])
        package = f"{row['distribution']} {row['version']}"
        click.echo(f"{switch} {row['name']:<14} {package:<20} {hooks}".rstrip())
