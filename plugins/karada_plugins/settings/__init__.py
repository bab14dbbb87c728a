"""The `settings` plugin: every plugin's settings in the studio, and the guided first run."""

from pathlib import Path

from quart import Blueprint

from karada_host import Context, hookimpl
from karada_plugins.contracts import Panel
from karada_plugins.settings.routes import settings_routes

_WEB = Path(__file__).with_name("web")


@hookimpl
def karada_services() -> dict[type, object]:
    return {
        Panel: [
            Panel("welcome", "Welcome", _WEB / "welcome.js", order=0, tab="talk"),
            Panel("settings", "Settings", _WEB / "panel.js", order=0, tab="settings"),
        ]
    }


@hookimpl
def karada_routes(ctx: Context) -> Blueprint:
    return settings_routes(ctx, _WEB)
