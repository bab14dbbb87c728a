"""The `live` plugin: a co-host that answers the best of a chat which is faster than speech."""

from karada_plugins.live.plugin import Live

__all__ = ["Live"]
