"""Bounding what any socket can make Hypercorn hold.

Hypercorn inflates a compressed frame whole before it looks at its size, and goes on collecting a
message that it has refused. It has no setting for either, so this leans on its private attributes,
and `pyproject.toml` caps its version. Where they differ, its own limit on a message still holds.
"""

import logging
from functools import cache
from typing import Any

from karada_host.web.asgi import Send

log = logging.getLogger("karada")


def guard(send: Send) -> None:
    """Call it before the socket is accepted. On another server it does nothing."""
    if not getattr(send, "__module__", "").startswith("hypercorn."):
        return
    for part in (_decline_compression, _stop_collecting):
        try:
            part(send.__self__)  # type: ignore[attr-defined]
        except (AttributeError, TypeError):
            _warn_once(part.__name__.strip("_").replace("_", " "))


def _decline_compression(stream: Any) -> None:
    if stream.handshake.extensions is not None:
        stream.handshake.extensions = None


def _stop_collecting(stream: Any) -> None:
    buffer, extend = stream.buffer, stream.buffer.extend

    def refused() -> bool:
        return bool(buffer.length > buffer.max_length)

    if not refused():  # the call also proves that the attributes are there
        buffer.extend = lambda part: extend(type(part)(part.data[:0]) if refused() else part)


@cache
def _warn_once(job: str) -> None:
    log.warning(
        "this Hypercorn differs from the one that Karada knows, so Karada cannot %s on sockets. "
        "Messages are still held to limits.json_bytes",
        job,
    )
