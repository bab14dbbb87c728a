"""The sounds that an avatar has just played, which may come back through a microphone."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from karada_host import Context, KaradaError, KaradaStateServer, Message
from karada_plugins.contracts import SpeechFiles
from karada_plugins.listen.echo import PlayedSound, spectra
from karada_plugins.listen.sound import Samples, decode

KEPT_S = 10.0
"""After its end, for a microphone whose sound is late."""
LONGEST_AWAITED_S = 30.0
"""A longer sound takes too long to analyse for the microphone to wait."""
LONGEST_S = 600.0
"""A longer sound is not suppressed."""


class PlayedSounds:
    def __init__(self, ctx: Context, server: KaradaStateServer) -> None:
        self._ctx, self._server = ctx, server
        self._sounds: list[PlayedSound] = []
        self._analyses: set[asyncio.Task[None]] = set()

    @contextmanager
    def following(self) -> Iterator[None]:
        if playing := self._server.get_current_audio():
            self._add(playing, self._server.now())
        stop = self._server.listen(self._on_message)
        try:
            yield
        finally:
            stop()

    async def ready(self) -> list[PlayedSound]:
        """The recent sounds, once they are analysed, so that no echo is heard before its sound."""
        if self._analyses:
            await asyncio.wait(self._analyses)
        return self._recent()

    def _recent(self) -> list[PlayedSound]:
        since = self._server.now() - KEPT_S
        self._sounds = [sound for sound in self._sounds if sound.ends_at > since]
        return list(self._sounds)

    def _on_message(self, message: Message) -> None:
        if message.type == "tts-play":
            self._add(message.payload, message.payload["server_time"])
        elif message.type == "tts-stop":
            for sound in self._sounds:
                sound.ends_at = min(sound.ends_at, self._server.now())

    def _add(self, audio: Mapping[str, Any], now: float) -> None:
        if audio["url"] and audio["audio_duration_s"] <= LONGEST_S:
            starts_at = now - audio["offset_s"]
            sound = PlayedSound(starts_at, starts_at + audio["audio_duration_s"])
            self._sounds = [*self._recent(), sound]
            task = self._ctx.spawn(partial(self._analyse, sound, audio["url"]))
            if audio["audio_duration_s"] <= LONGEST_AWAITED_S:
                self._analyses.add(task)
                task.add_done_callback(self._analyses.discard)

    async def _analyse(self, sound: PlayedSound, url: str) -> None:
        sound.spectra = await asyncio.to_thread(self._spectra, url)

    def _spectra(self, url: str) -> Samples | None:
        """`None` for a sound that lies elsewhere. Its words may still give it away."""
        for files in self._ctx.services(SpeechFiles):
            with suppress(OSError, KaradaError):
                if file := files.file_at(url):
                    return spectra(decode(file.read_bytes(), LONGEST_S + 1))
        return None
