"""The lines that an avatar spoke in the last few seconds, which still move its head and hands.

A viewer that joins is replayed only the newest line. With these it poses as the others do.
"""

from collections import deque
from typing import Any

from pydantic import BaseModel, Field

from karada_host import KaradaStateServer, Message

REMEMBERED_S = 3.0
"""Longer than `MEMORY_S` in the viewer's prosody.ts."""
MOST = 200
LONGEST_S = 60
"""A longer sound is left to the replay, since its timeline is large."""


class SpokenLine(BaseModel):
    """What a `tts-play` told."""

    start: float = Field(description="By the server's clock")
    end: float = Field(description="Sooner than its duration says, if it was interrupted")
    audio_duration_s: float
    text: str | None
    lipsync: Any


class RecentSpeech:
    """One avatar's, on whichever node it spoke."""

    def __init__(self, server: KaradaStateServer) -> None:
        self._server = server
        self._lines: deque[SpokenLine] = deque(maxlen=MOST)
        server.listen(self._hear)

    def lines(self) -> list[SpokenLine]:
        """The oldest first."""
        self._forget()
        return [line for line in self._lines if line.audio_duration_s <= LONGEST_S]

    def _forget(self) -> None:
        since = self._server.now() - REMEMBERED_S
        while self._lines and self._lines[0].end < since:
            self._lines.popleft()

    def _cut(self, time: float) -> None:
        for line in self._lines:
            line.end = min(line.end, time)

    def _hear(self, message: Message) -> None:
        told = message.payload
        if message.type == "tts-stop":
            self._cut(told["server_time"])
        elif message.type == "tts-play":
            start, seconds = told["server_time"] - told["offset_s"], told["audio_duration_s"]
            self._cut(start)
            self._forget()
            self._lines.append(
                SpokenLine(
                    start=start,
                    end=start + seconds,
                    audio_duration_s=seconds,
                    text=told["text"],
                    lipsync=told["lipsync"],
                )
            )
