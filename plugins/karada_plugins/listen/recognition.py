"""Asking the recogniser for words, within a time limit, and the `Transcriber` service."""

import asyncio

from karada_host import Context, KaradaError
from karada_plugins.listen.models import Models
from karada_plugins.listen.settings import Settings
from karada_plugins.listen.sound import RATE, Samples, decode, to_pcm
from karada_plugins.listen.voice_activity import voiced_parts
from karada_plugins.listen.words import spoken_words

FILES_AT_ONCE = 2
"""More wait their turn, so that memory does not grow with the number of senders."""


class Recognition:
    def __init__(self, ctx: Context[Settings], models: Models) -> None:
        self._ctx, self._models = ctx, models
        self._files = asyncio.Semaphore(FILES_AT_ONCE)

    async def transcribe(self, file: bytes) -> str:
        async with self._files:
            samples = await asyncio.to_thread(decode, file, self._ctx.settings.max_file_s)
            silero = await self._models.silero.get()
            speech = await asyncio.to_thread(voiced_parts, silero, samples)
            return await self.words_in(speech) if len(speech) else ""

    async def words_in(self, samples: Samples) -> str:
        """Any failure raises a `KaradaError`."""
        ctx = self._ctx
        try:
            async with ctx.clock.timeout(ctx.settings.timeout_s + len(samples) / RATE):
                recogniser = await self._models.recogniser.get()
                text = await recogniser.recognise(await asyncio.to_thread(to_pcm, samples))
            return spoken_words(text[: ctx.config.limits.text_chars])
        except KaradaError:
            raise
        except TimeoutError:
            if self._models.recogniser.model is None:
                raise KaradaError("the recogniser is not ready yet: try again soon", 503) from None
            cause = "the recogniser took too long (plugins.listen.timeout_s)"
            raise KaradaError(cause, 504) from None
        except Exception:
            ctx.log.exception("the recogniser failed")
            raise KaradaError("the recogniser failed: the log says why", 502) from None
