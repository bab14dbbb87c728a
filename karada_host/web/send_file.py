"""Answering a request with a file."""

import asyncio
import gzip
import hashlib
import os
from functools import lru_cache
from pathlib import Path

from quart import Response, request
from quart.wrappers.response import FileBody

from karada_host.library.folders import version_of

CHUNK_BYTES = 256 * 1024
LARGEST_COMPRESSED = 4 * 1024 * 1024

# Not the system's table, which on some Windows machines calls a script plain text.
_COMPRESSED_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}
_TYPES = _COMPRESSED_TYPES | {
    ".flac": "audio/flac",
    ".glb": "model/gltf-binary",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".png": "image/png",
    ".vrm": "model/gltf-binary",
    ".vrma": "model/gltf-binary",
    ".wav": "audio/wav",
    ".webp": "image/webp",
}


async def send_file(path: str | os.PathLike[str], *, mimetype: str | None = None) -> Response:
    """A route's response with this file, read off the event loop. It raises `OSError` if it cannot.

    It serves ranges, and lets a browser keep its copy for as long as the file is unchanged. Pages,
    scripts and styles of up to 4 MiB are compressed. `mimetype` replaces the one of the suffix.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    mimetype = mimetype or _TYPES.get(suffix, "application/octet-stream")
    stat, body = await asyncio.to_thread(_open, file)
    ranges = request.headers.get("range", "")
    compressible = suffix in _COMPRESSED_TYPES and stat.st_size <= LARGEST_COMPRESSED
    if compressible and request.accept_encodings["gzip"] and not ranges:
        content, tag = await asyncio.to_thread(_compressed, file, version_of(stat))
        response = Response(content, mimetype=mimetype)
        response.content_encoding = "gzip"
        response.set_etag(tag, weak=True)
    else:
        response = Response(body, mimetype=mimetype)
        response.content_length = stat.st_size
        response.set_etag(version_of(stat))
    if compressible:
        response.vary.add("Accept-Encoding")
    response.cache_control.no_cache = True
    several = "," in ranges  # Quart would refuse them, so the whole file is sent
    return await response.make_conditional(request, True, None if several else stat.st_size)


class _RangedFile(FileBody):
    async def make_conditional(self, begin: int, end: int | None) -> int:
        """Quart takes `bytes=-8`, the last eight, for a start before the file's."""
        return await super().make_conditional(
            begin if begin >= 0 else max(self.size + begin, 0), end
        )


def _open(file: Path) -> tuple[os.stat_result, _RangedFile]:
    """A folder or an unreadable file fails here, before the response has begun."""
    with file.open("rb"):
        return file.stat(), _RangedFile(file, buffer_size=CHUNK_BYTES)


@lru_cache(maxsize=64)
def _compressed(file: Path, _version: str) -> tuple[bytes, str]:
    content = file.read_bytes()
    return gzip.compress(content, mtime=0), hashlib.sha256(content).hexdigest()[:20]
