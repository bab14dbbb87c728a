"""Where sentences become lines: by the avatar's voice if it has one that works, else mouthed."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module

from karada_host import Context, KaradaError, KaradaStateServer
from karada_plugins.contracts import Recording, Voice
from karada_plugins.kit.tags import reading_speed
from karada_plugins.speech.audio_store import AudioStore
from karada_plugins.speech.messages import TtsError
from karada_plugins.speech.sentences import Sentence
from karada_plugins.speech.settings import Settings
from karada_plugins.speech.spoken_sentence import SpokenSentence, mouthed

NO_VOICE = "none"
REST_S = 30.0
"""How long a voice that timed out is left alone, so that not every sentence waits for it."""
REMEMBERED_CAUSES = 100


class Synthesizer:
    def __init__(self, ctx: Context[Settings], audio_store: AudioStore) -> None:
        self._ctx, self._audio_store = ctx, audio_store
        self._told: dict[str, set[str]] = {}
        self._rests_until: dict[str, float] = {}
        self._analysing = asyncio.Semaphore(2)

    @cached_property
    def _voices(self) -> dict[str, Voice]:
        return {voice.name.casefold(): voice for voice in self._ctx.services(Voice)}

    def check_voice(self) -> None:
        if (chosen := self._ctx.settings.voice) and (cause := self._unknown(chosen)):
            raise KaradaError(f"plugins.speech.voice: {cause}")

    async def warm_up(self) -> None:
        if self._voices:
            await asyncio.to_thread(import_module, "karada_plugins.speech.analysis")

    async def record(self, sentence: Sentence, server: KaradaStateServer) -> SpokenSentence:
        clock, timeout_s = self._ctx.clock, self._ctx.settings.timeout_s
        choice = await self._choice(server)
        name, variant = _parts(choice)
        voice = self._voices.get(name)
        if voice and sentence.text and clock.now() >= self._rests_until.get(choice, 0):
            try:
                async with clock.timeout(timeout_s):
                    recording = await voice.speak(sentence.text, variant)
                line = await self.line_of(recording, sentence)
                self._told.pop(choice, None)
                return line
            except TimeoutError:
                self._rests_until[choice] = clock.now() + REST_S
                cause = f"it took over {timeout_s:g} s (plugins.speech.timeout_s)"
            except KaradaError as error:
                cause = str(error)
            except Exception as error:
                self._ctx.log.debug("voice %s raised", choice, exc_info=True)
                cause = f"{type(error).__name__}: {error}"
            await self._tell(server, choice, f"voice {choice} failed, so text is mouthed: {cause}")
        return mouthed(sentence, reading_speed(server))

    async def line_of(self, recording: Recording, sentence: Sentence) -> SpokenSentence:
        def work() -> SpokenSentence:
            from karada_plugins.speech.analysis import analyse  # NumPy is slow to import

            line, sound = analyse(recording, sentence, self._ctx.settings.max_audio_s)
            return replace(line, file=self._audio_store.keep(sound.file, sound.suffix))

        def discard(done: asyncio.Future[SpokenSentence]) -> None:
            if not done.cancelled() and not done.exception():
                self._audio_store.release(done.result().file)

        async with self._analysing:
            working = asyncio.get_running_loop().run_in_executor(None, work)
            try:
                return await asyncio.shield(working)
            except asyncio.CancelledError:
                working.add_done_callback(discard)
                raise

    async def _choice(self, server: KaradaStateServer) -> str:
        """The skin's voice if this host has it, else the configured one, else the first."""
        skin = server.skin
        if wanted := skin.persona.get("voice"):
            cause = self._unknown(wanted) if isinstance(wanted, str) else "it is not a string"
            if cause is None:
                return str(wanted)
            await self._tell(server, "", f"the voice in {skin.name}'s persona.json: {cause}")
        return self._ctx.settings.voice or next(iter(self._voices), NO_VOICE)

    def _unknown(self, choice: str) -> str | None:
        name, _ = _parts(choice)
        if name in (*self._voices, NO_VOICE):
            return None
        known = ", ".join([*self._voices, NO_VOICE])
        return f"no enabled plugin has a voice named {name[:80]!r}. Known: {known}"

    async def _tell(self, server: KaradaStateServer, topic: str, message: str) -> None:
        told = self._told.setdefault(topic, set())
        if message not in told and len(told) < REMEMBERED_CAUSES:
            told.add(message)
            self._ctx.log.warning("%s", message)
            with suppress(KaradaError):
                await server.publish(TtsError(message=message), to="controllers")


def _parts(choice: str) -> tuple[str, str | None]:
    name, _, variant = choice.partition(":")
    return name.strip().casefold(), variant.strip() or None
