"""Several nodes that show the same avatars, through Redis or Valkey."""

from karada_host import Context, hookimpl
from karada_host.link import Link
from karada_plugins.cluster.link import RedisLink
from karada_plugins.cluster.settings import Settings
from karada_plugins.contracts import ClusterRedis


@hookimpl
def karada_settings() -> type[Settings]:
    return Settings


@hookimpl
def karada_services(ctx: Context[Settings]) -> dict[type, object]:
    return {ClusterRedis: ClusterRedis(ctx.settings.url.get_secret_value(), ctx.settings.name)}


@hookimpl
def karada_link(ctx: Context[Settings]) -> Link:
    return RedisLink(ctx.settings, ctx.clock.now())
