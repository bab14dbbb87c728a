"""The frame processor that sends a pipeline's voice and activity to Karada."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass

import numpy as np
from pipecat.frames import frames
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from karada_host.client import AudioStream
from karada_plugins.agents.presence import Presence

TICK_S = 0.02
SPEAKING_FRAME_S = 0.2
"""How often Pipecat's own outputs send `BotSpeakingFrame`."""
SILENCE_S = 3.0
"""A voice that sends no `TTSStoppedFrame` has stopped once it has been silent for this long."""

_SPOKEN_TEXT = (frames.AggregatedTextFrame, frames.AggregatedTextProgressFrame)


@dataclass
class _Held:
    """A frame that goes on once `sound` has played up to `at_s`, or with `None` to its end."""

    frame: frames.Frame
    sound: AudioStream | None
    at_s: float | None

    @property
    def reached(self) -> bool:
        if self.sound is None or (self.sound.finished.done() and not self.sound.interrupted):
            return True
        played_s = self.sound.played_s
        return self.at_s is not None and played_s > 0 and played_s >= self.at_s


class KaradaAvatar(FrameProcessor):
    """Gives a pipeline a body. Put it after the TTS, and before `transport.output()`.

    With `sound`, Karada plays the voice, and the text reaches the context only as it is played.
    Without, the transport plays it, and Karada only moves the mouth. `url`, `token` and `avatar`
    are those of `karada_host.client.Client`.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        avatar: str | None = None,
        *,
        sound: bool = True,
    ) -> None:
        super().__init__()
        self._presence = Presence("pipecat", url, token, avatar)
        self._plays_sound = sound
        self._sounds: deque[AudioStream] = deque()
        self._writing: AudioStream | None = None
        self._rate = 0
        self._first_pts: int | None = None
        self._early: list[frames.Frame] | None = None
        """From a `TTSStartedFrame` to its first audio: the timed frames that came before that."""
        self._written_at = self._announced_at = 0.0
        self._caption = ""
        self._held: deque[_Held] = deque()
        self._work = asyncio.Event()
        self._follower: asyncio.Task[None] | None = None
        self._user_speaks = self._bot_speaks = self._generating = False
        self._tool_calls: set[str] = set()

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        """Send the voice to Karada, and pass every other frame on."""
        await super().process_frame(frame, direction)
        self._follow_activity(frame)
        if isinstance(frame, frames.StartFrame):
            self._follower = self._follower or self.create_task(self._follow_playback())
        elif isinstance(frame, frames.InterruptionFrame | frames.CancelFrame):
            self._interrupt()

        if direction is FrameDirection.UPSTREAM or isinstance(frame, frames.SystemFrame):
            await self.push_frame(frame, direction)
            return
        self._follow_voice(frame)
        if not self._plays_sound:
            await self.push_frame(frame)
        elif not isinstance(frame, frames.TTSAudioRawFrame):
            self._hold(frame)

    async def cleanup(self) -> None:
        """Stop the sound, and free the body."""
        await super().cleanup()  # type: ignore[no-untyped-call]
        if self._follower:
            await self.cancel_task(self._follower)
        self._interrupt()
        self._presence.close()

    def _follow_activity(self, frame: frames.Frame) -> None:
        match frame:
            case frames.UserStartedSpeakingFrame() | frames.UserStoppedSpeakingFrame():
                self._user_speaks = isinstance(frame, frames.UserStartedSpeakingFrame)
            case frames.BotStartedSpeakingFrame() | frames.BotStoppedSpeakingFrame():
                self._bot_speaks = isinstance(frame, frames.BotStartedSpeakingFrame)
            case frames.LLMFullResponseStartFrame() | frames.LLMFullResponseEndFrame():
                self._generating = isinstance(frame, frames.LLMFullResponseStartFrame)
            case frames.FunctionCallsStartedFrame():
                self._tool_calls |= {call.tool_call_id for call in frame.function_calls}
            case frames.FunctionCallResultFrame() | frames.FunctionCallCancelFrame():
                self._tool_calls.discard(frame.tool_call_id)
            case frames.InterruptionFrame():
                self._generating = False
                self._tool_calls.clear()
            case _:
                return
        self._show_activity()

    def _show_activity(self) -> None:
        if self._bot_speaks:
            self._presence.show("speaking")
        elif self._user_speaks:
            self._presence.show("listening")
        else:
            self._presence.show("thinking" if self._generating or self._tool_calls else "idle")

    def _follow_voice(self, frame: frames.Frame) -> None:
        match frame:
            case frames.TTSAudioRawFrame():
                self._write(frame)
                self._hold_early_frames()
            case frames.TTSStartedFrame() if not self._writing:
                self._early = self._early or []
            case frames.TTSStoppedFrame() | frames.EndFrame() | frames.StopFrame():
                self._hold_early_frames()
                self._end_sound()
            case frames.TTSTextFrame():
                pass  # it follows its sound, so it is too late for a caption
            case frames.AggregatedTextFrame(will_be_spoken=True):
                self._caption = f"{self._caption} {frame.text}".strip()

    def _write(self, frame: frames.TTSAudioRawFrame) -> None:
        if self._writing is None or frame.sample_rate != self._rate:
            self._end_sound()
            self._rate, self._first_pts = frame.sample_rate, None
            self._writing = self._presence.client.stream_audio(
                self._rate, mute=not self._plays_sound
            )
            self._sounds.append(self._writing)
            self._work.set()
        if self._caption:
            self._writing.caption(self._caption)
            self._caption = ""
        pcm = frame.audio
        if frame.num_channels > 1:
            channels = np.frombuffer(pcm, "<i2").reshape(-1, frame.num_channels)
            pcm = channels.mean(axis=1).astype("<i2").tobytes()
        self._writing.write(pcm)
        self._written_at = time.monotonic()

    def _end_sound(self) -> None:
        if self._writing:
            self._writing.end()
            self._writing = None

    def _interrupt(self) -> None:
        while self._sounds:
            self._sounds.pop().clear()
        self._writing, self._early, self._caption = None, None, ""
        kept = [held.frame for held in self._held if not held.frame.interruptible]
        self._held = deque(_Held(frame, None, None) for frame in kept)
        self._work.set()

    def _hold(self, frame: frames.Frame) -> None:
        if frame.pts and self._early is not None:
            self._early.append(frame)
            return
        sound = self._sounds[-1] if self._sounds else None
        pts, frame.pts = frame.pts, None  # it is timed here, so the transport must not wait for it
        at_s = None
        if sound and pts and isinstance(frame, _SPOKEN_TEXT):  # the voice times its words
            if isinstance(frame, frames.TTSTextFrame):
                self._first_pts = self._first_pts or pts
            at_s = (pts - (self._first_pts or pts)) / 1e9
        elif sound and sound is self._writing:
            at_s = sound.written_s
        self._held.append(_Held(frame, sound, at_s))
        self._work.set()

    def _hold_early_frames(self) -> None:
        early, self._early = self._early or [], None
        for frame in early:
            self._hold(frame)

    async def _follow_playback(self) -> None:
        """Do an output transport's work: say when the bot speaks, and pass frames on in time."""
        while True:
            if not (self._sounds or self._held or (self._plays_sound and self._bot_speaks)):
                await self._work.wait()
            self._work.clear()
            if time.monotonic() - self._written_at > SILENCE_S:
                self._end_sound()
            # A sound that Karada has cut short stays while it is written to, and swallows the rest.
            while self._sounds and self._sounds[0].finished.done():
                if self._sounds[0] is self._writing:
                    break
                self._sounds.popleft()
            if self._plays_sound:
                await self._announce_speaking()
                await self._release_frames()
            if self._sounds:
                await asyncio.sleep(TICK_S)

    async def _announce_speaking(self) -> None:
        playing = [sound for sound in self._sounds if not sound.finished.done()]
        speaks = bool(playing) and (self._bot_speaks or playing[0].started.done())
        if speaks != self._bot_speaks:
            self._bot_speaks = speaks
            self._show_activity()
            await self.broadcast_frame(
                frames.BotStartedSpeakingFrame if speaks else frames.BotStoppedSpeakingFrame
            )
        if speaks and time.monotonic() - self._announced_at >= SPEAKING_FRAME_S:
            self._announced_at = time.monotonic()
            await self.broadcast_frame(frames.BotSpeakingFrame)

    async def _release_frames(self) -> None:
        while self._held:
            held = self._held[0]
            over = held.sound is None or held.sound.finished.done()
            reached = held.reached
            if not (reached or over):
                return
            self._held.popleft()
            if reached or not isinstance(held.frame, _SPOKEN_TEXT):  # or it was never heard
                await self.push_frame(held.frame)
