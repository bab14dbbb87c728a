"""The `Speech` service: a speaker for each avatar, and what they share."""

from karada_host import Context, KaradaError, KaradaStateServer
from karada_plugins.kit.tags import TagParser
from karada_plugins.speech.audio_store import AudioStore
from karada_plugins.speech.settings import Settings
from karada_plugins.speech.speaker import Speaker
from karada_plugins.speech.synthesizer import Synthesizer
from karada_plugins.speech.utterance import QueuedUtterance


class SpeechService:
    def __init__(self, ctx: Context[Settings]) -> None:
        self.audio_store = AudioStore(ctx)
        self.synthesizer = Synthesizer(ctx, self.audio_store)
        self._ctx = ctx
        self._speakers: dict[str, Speaker] = {}

    def say(self, server: KaradaStateServer, text: str) -> QueuedUtterance:
        if not self.checked(text).strip():
            raise KaradaError("text: give something to say")
        tags = TagParser(server)
        parts = [*tags.feed(text), *tags.finish()]
        utterance = self.begin(server)
        for part in parts:
            utterance.add(part)
        utterance.end()
        return utterance

    def begin(self, server: KaradaStateServer) -> QueuedUtterance:
        return self._speaker(server).begin()

    async def interrupt(self, server: KaradaStateServer) -> None:
        await self._speaker(server).interrupt()

    def checked(self, text: str) -> str:
        if len(text) > (limit := self._ctx.config.limits.text_chars):
            raise KaradaError(f"text: it is over {limit} characters (limits.text_chars)", 413)
        return text

    def close(self) -> None:
        for speaker in self._speakers.values():
            speaker.drop_all()
        self.audio_store.close()

    def _speaker(self, server: KaradaStateServer) -> Speaker:
        if server.avatar not in self._speakers:
            self._speakers[server.avatar] = Speaker(
                self._ctx, server, self.synthesizer, self.audio_store
            )
        return self._speakers[server.avatar]
