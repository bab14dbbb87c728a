"""The audio that viewers fetch. It lies in the skins folder, which a cluster's nodes share."""

import asyncio
import re
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path

from karada_host import Context, KaradaError
from karada_plugins.speech.settings import Settings
from karada_plugins.speech.spoken_sentence import SpokenSentence

ROUTE = "/api/karada/audio"
TYPES = {"wav": "audio/wav", "mp3": "audio/mpeg", "flac": "audio/flac"}
KEEP_S = 60.0
"""After its end, for viewers on slow lines."""
ABANDONED_S = 86_400.0
"""A file this old was left by a crash, and not by another node that is yet to play it."""
SHARING_VIOLATION = 32

_NAME = re.compile(rf"[0-9a-f]{{32}}\.(?:{'|'.join(TYPES)})")


class AudioStore:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx = ctx
        self._own: dict[str, Path] = {}
        self._sizes: dict[str, int] = {}
        self._total = 0
        self._in_use: set[Path] = set()
        """Windows removes no file that is being downloaded, so it is tried again with the next."""
        self._counting = threading.Lock()

    def keep(self, audio: bytes, suffix: str) -> str:
        """Store it, under a name that cannot be guessed. Call it in a thread."""
        name = f"{secrets.token_hex(16)}.{suffix}"
        for folder in (self._shared, self._private):
            self._reserve(name, len(audio))
            self._own[name] = folder / name
            try:
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(audio)
                return name
            except OSError as error:
                cause = f"the audio cannot be stored in {folder}: {error.strerror}"
                self._remove(name)
        raise KaradaError(cause, 507)

    async def keep_in_thread(
        self, work: Callable[[], SpokenSentence], thread: Executor | None = None
    ) -> SpokenSentence:
        """Run `work`, which keeps a line's file. If the caller is cancelled, that is released."""

        def discard(done: asyncio.Future[SpokenSentence]) -> None:
            if not done.cancelled() and not done.exception():
                self.release(done.result().file)

        working = asyncio.get_running_loop().run_in_executor(thread, work)
        try:
            return await asyncio.shield(working)
        except asyncio.CancelledError:
            working.add_done_callback(discard)
            raise

    def release(self, name: str | None) -> None:
        """It has been played, or never will be."""
        if name:
            loop = asyncio.get_running_loop()
            self._ctx.clock.call_later(
                KEEP_S, lambda: loop.run_in_executor(None, self._remove, name)
            )

    def url(self, name: str) -> str:
        return self._ctx.assets.url(f"{ROUTE}/{name}")

    def find(self, name: str) -> Path | None:
        if not _NAME.fullmatch(name):
            return None
        file = self._own.get(name) or self._shared / name
        return file if file.is_file() else None

    def file_at(self, url: str) -> Path | None:
        return self.find(url.rpartition(f"{ROUTE}/")[2])

    def sweep(self) -> None:
        for folder in (self._shared, self._private):
            with suppress(OSError):
                for file in folder.iterdir():
                    if _NAME.fullmatch(file.name) and (
                        time.time() - file.stat().st_mtime > ABANDONED_S
                    ):
                        file.unlink(missing_ok=True)

    def close(self) -> None:
        for name in list(self._own):
            self._remove(name)

    @property
    def _shared(self) -> Path:
        return self._ctx.assets.skins_dir / ".speech"

    @property
    def _private(self) -> Path:
        """For a skins folder that is read-only."""
        return self._ctx.config.server.data_dir / "plugins" / self._ctx.name

    def _reserve(self, name: str, size: int) -> None:
        with self._counting:
            if self._total + size > (limit := self._ctx.settings.total_bytes):
                cause = f"audio may take {limit} bytes in all (plugins.speech.total_bytes)"
                raise KaradaError(f"{cause}, and is kept for a minute after it plays", 413)
            self._sizes[name] = size
            self._total += size

    def _remove(self, name: str) -> None:
        with self._counting:
            self._total -= self._sizes.pop(name, 0)
        if file := self._own.pop(name, None):
            self._in_use.add(file)
        for file in list(self._in_use):
            self._in_use.discard(file)
            try:
                file.unlink()
            except OSError as error:
                if getattr(error, "winerror", None) == SHARING_VIOLATION:
                    self._in_use.add(file)
