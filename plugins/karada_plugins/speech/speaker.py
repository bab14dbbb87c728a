"""One avatar's speech on this node: utterances are recorded in order, and played in order.

An utterance joins the order with its first sentence, so a model that is still thinking holds
nobody up. Recording runs one request at a time, and only a little ahead of what is heard.
"""

import asyncio
from contextlib import suppress
from functools import partial

from karada_host import Context, KaradaError, KaradaStateServer, Message
from karada_plugins.speech.audio_store import AudioStore
from karada_plugins.speech.messages import TtsPreload
from karada_plugins.speech.settings import Settings
from karada_plugins.speech.speaking_lock import SpeakingLock
from karada_plugins.speech.spoken_sentence import SpokenSentence
from karada_plugins.speech.synthesizer import Synthesizer
from karada_plugins.speech.utterance import QueuedUtterance

INTERRUPT = "speech-interrupt"
LINES_AHEAD = 2

Lines = asyncio.Queue[SpokenSentence | None]


class Speaker:
    def __init__(
        self,
        ctx: Context[Settings],
        server: KaradaStateServer,
        synthesizer: Synthesizer,
        audio_store: AudioStore,
    ) -> None:
        self._ctx, self._server, self._synthesizer, self._audio_store = (
            ctx,
            server,
            synthesizer,
            audio_store,
        )
        self._speaking_lock = SpeakingLock(server, ctx.clock)
        self._recording = asyncio.Lock()
        self._utterances: dict[QueuedUtterance, asyncio.Task[None] | None] = {}
        server.listen(self._hear)

    def begin(self) -> QueuedUtterance:
        if len(self._utterances) >= (limit := self._ctx.settings.max_queue):
            cause = f"the avatar already has {limit} things to say (plugins.speech.max_queue)"
            raise KaradaError(cause, 429)
        utterance = QueuedUtterance(self._ctx.clock, self._attend)
        self._utterances[utterance] = None
        return utterance

    async def interrupt(self) -> None:
        tasks = [task for task in self._utterances.values() if task]
        self._server.stop_audio()
        await self._server.publish({"type": INTERRUPT}, to="plugins")
        if tasks:
            await asyncio.wait(tasks, timeout=1)

    def drop_all(self) -> None:
        for utterance in list(self._utterances):
            utterance.cancel()

    def _hear(self, message: Message) -> None:
        if message.type == INTERRUPT:
            self.drop_all()

    def _attend(self, utterance: QueuedUtterance) -> None:
        if utterance not in self._utterances:
            return
        if task := self._utterances[utterance]:
            if utterance.cancelled and not task.cancelling():
                task.cancel()
        elif utterance.cancelled or (utterance.ended and not utterance.pending):
            del self._utterances[utterance]
            for part in utterance.pending:
                if isinstance(part, SpokenSentence):
                    self._audio_store.release(part.file)
            utterance.over.set()
        elif utterance.pending:
            task = self._utterances[utterance] = self._ctx.spawn(partial(self._say, utterance))
            task.add_done_callback(partial(self._said, utterance))

    def _said(self, utterance: QueuedUtterance, task: asyncio.Task[None]) -> None:
        self._utterances[utterance] = None
        if task.cancelled():
            utterance.cancel()
        self._attend(utterance)

    async def _say(self, utterance: QueuedUtterance) -> None:
        lines, files = Lines(LINES_AHEAD - 1), set[str | None]()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._record(utterance, lines, files))
                await self._perform(lines, files)
        except* KaradaError as refusals:
            error: BaseException = refusals
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            self._ctx.log.warning("an utterance was dropped: %s", error)
            utterance.refusal = error
            utterance.cancel()
        finally:
            for file in files:
                self._audio_store.release(file)

    async def _record(
        self, utterance: QueuedUtterance, lines: Lines, files: set[str | None]
    ) -> None:
        async with self._recording:
            while part := await utterance.following():
                server = self._server
                line = (
                    part
                    if isinstance(part, SpokenSentence)
                    else await self._synthesizer.record(part, server)
                )
                files.add(line.file)
                await lines.put(line)
            await lines.join()  # the next utterance is recorded during this one's last line
        await lines.put(None)

    async def _perform(self, lines: Lines, files: set[str | None]) -> None:
        line = await lines.get()
        if line is None:
            return
        if not line.duration_s:
            await self._speaking_lock.wait()
            await self._fire(line, self._server.now())
            lines.task_done()
            return
        await self._preload(line)
        async with self._speaking_lock.taken() as context_id:
            ends_at = 0.0
            try:
                async with asyncio.TaskGroup() as cues:
                    while line:
                        starts_at = await self._play(line, context_id, after=ends_at)
                        ends_at = starts_at + line.duration_s
                        cues.create_task(self._fire(line, starts_at))
                        files.discard(line.file)
                        self._audio_store.release(line.file, ends_at - self._server.now())
                        lines.task_done()
                        if line := await lines.get():
                            await self._preload(line)
                    await self._until(ends_at)
            finally:
                if self._server.now() < ends_at - 1e-3:
                    self._server.stop_audio()

    async def _preload(self, line: SpokenSentence) -> None:
        if line.file:
            await self._server.publish(TtsPreload(url=self._audio_store.url(line.file)))

    async def _play(self, line: SpokenSentence, context_id: str, after: float) -> float:
        """Announce a line a little before it starts, so that viewers join it to the last."""
        lead_s = self._ctx.settings.lead_s if line.file else 0
        await self._until(after - lead_s)
        await self._speaking_lock.confirm(context_id)
        now = self._server.now()
        # On time, viewers have had the audio for a while. Otherwise they must fetch it first.
        starts_at = after if now < after + 0.02 - lead_s / 2 else now + lead_s
        if line.duration_s:
            url = line.file and self._audio_store.url(line.file)
            self._server.set_current_audio(
                url, line.duration_s, line.lipsync, text=line.text, starts_at=starts_at
            )
        return starts_at

    async def _fire(self, line: SpokenSentence, starts_at: float) -> None:
        for seconds, cue in line.cues:
            await self._until(starts_at + seconds)
            with suppress(KaradaError):  # the skin may have changed since the tag was read
                await cue.fire(self._server)

    async def _until(self, when: float) -> None:
        if (seconds := when - self._server.now()) > 0:
            await self._ctx.clock.sleep(seconds)
