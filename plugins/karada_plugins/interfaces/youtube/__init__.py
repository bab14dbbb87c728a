"""The `youtube` plugin: a live stream's chat, read with an API key."""

from karada_host import Context, hookimpl
from karada_plugins.contracts import LiveSource
from karada_plugins.interfaces.youtube.polling import YouTube
from karada_plugins.interfaces.youtube.settings import Settings

karada_requires = ["live"]


@hookimpl
def karada_settings() -> type[Settings]:
    return Settings


@hookimpl
def karada_services(ctx: Context[Settings]) -> dict[type, object]:
    return {LiveSource: YouTube(ctx)}
