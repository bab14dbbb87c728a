"""The `twitch` plugin: a channel's chat, read over Twitch's IRC WebSocket."""

from karada_host import Context, hookimpl
from karada_plugins.contracts import LiveSource
from karada_plugins.interfaces.twitch.connection import Twitch
from karada_plugins.interfaces.twitch.settings import Settings

karada_requires = ["live"]


@hookimpl
def karada_settings() -> type[Settings]:
    return Settings


@hookimpl
def karada_services(ctx: Context[Settings]) -> dict[type, object]:
    return {LiveSource: Twitch(ctx)}
