"""The socket that viewers follow an avatar on, at `/ws` and `/api/karada/ws`."""

from karada_plugins.transports.websocket.plugin import WebSocket

__all__ = ["WebSocket"]
