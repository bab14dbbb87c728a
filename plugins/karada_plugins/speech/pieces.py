"""Making a line of each piece of a live sound: its file, and its mouth."""

from dataclasses import replace
from typing import TYPE_CHECKING

from karada_plugins.speech.audio_store import AudioStore
from karada_plugins.speech.lipsync.punctuation import sentence_marks
from karada_plugins.speech.live_sound import FIRST_S, LiveSound, Piece
from karada_plugins.speech.spoken_sentence import SpokenSentence
from karada_plugins.speech.wav import wav_file

if TYPE_CHECKING:
    from karada_plugins.speech.live_mouth import LiveMouth


class PieceMaker:
    def __init__(self, audio_store: AudioStore) -> None:
        self._audio_store = audio_store
        self._mouths: dict[int, LiveMouth] = {}
        self.latest: SpokenSentence | None = None

    async def cut(self, sound: LiveSound, from_silence: bool) -> SpokenSentence:
        piece = sound.cut(from_silence)
        if not piece.pcm:
            return piece.line
        self.latest = await self._audio_store.keep_in_thread(lambda: self._line(piece, sound))
        return self.latest

    def _line(self, piece: Piece, sound: LiveSound) -> SpokenSentence:
        from karada_plugins.speech.live_mouth import LiveMouth  # NumPy is slow to import

        if sound.rate not in self._mouths:
            self._mouths[sound.rate] = LiveMouth(sound.rate)
        lipsync = self._mouths[sound.rate].follow(piece.pcm, piece.ahead)
        marks = sentence_marks(piece.line.text or "", piece.line.last and piece.line.sentence.whole)
        line = replace(piece.line, lipsync={**lipsync, **marks, "stream": True})
        if sound.muted:
            return line
        wav = wav_file(piece.pcm, sound.rate)
        inline = wav if line.duration_s <= FIRST_S + 1e-3 else None
        return replace(line, file=self._audio_store.keep(wav, "wav"), inline=inline)
