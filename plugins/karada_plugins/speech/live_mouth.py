"""Lip-sync for a sound that arrives in pieces. It takes a processor's time: use a thread.

The analysis of a whole file judges each step against the file's loud parts. So a piece is analysed
with the sound just before and after it, and with a sample of the stream's loud parts so far.
"""

import numpy as np

from karada_plugins.speech.lipsync.listening import from_sound
from karada_plugins.speech.lipsync.loudness import STEP_S, Floats, levels
from karada_plugins.speech.lipsync.steps import to_timeline
from karada_plugins.speech.lipsync.stress import CLOSEST_S, from_prominence
from karada_plugins.speech.lipsync.timeline import Stress, Timeline

HISTORY_STEPS = 60
REFERENCE_STEPS = 50
FORGETTING_DB_PER_S = 1.0
"""The sample of loud parts gives way to quieter ones at this pace, as when the speaker changes."""
QUIETEST_VOICE_DB = -36.0
"""Below full scale. A stream that has not been this loud yet may be only noise so far."""
LATEST_STRESS_S = 0.1
"""A stress that shows only once more of its vowel has come is still sent, if it is this recent."""


class LiveMouth:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._history = np.zeros(self._samples(HISTORY_STEPS), np.float32)
        self._reference = np.zeros(self._samples(REFERENCE_STEPS), np.float32)
        self._reference_db = self._peak_db = -120.0
        self._next_stress_s = 0.0
        """The soonest that one may come, from the start of the next piece."""

    def follow(self, pcm: bytes, ahead: bytes) -> Timeline:
        """The timeline of the next piece. `ahead` is as much as is known of what follows it."""
        piece, duration_s = _floats(pcm), len(pcm) / 2 / self._rate
        known = np.concatenate([self._history, piece, _floats(ahead)])
        # A sound that broke off would look like a closing mouth, so it is mirrored to go on.
        window = np.concatenate([self._reference, known, known[: -self._samples(6) : -1]])
        level = levels(window, self._rate)
        shapes = from_sound(window, self._rate, level)
        self._peak_db = max(self._peak_db, _decibels(np.abs(known).max()))
        level -= max(0, QUIETEST_VOICE_DB - self._peak_db) * 4
        first = REFERENCE_STEPS + HISTORY_STEPS
        found = from_prominence(window, self._rate, shapes, level)
        stresses = self._new([(at - first * STEP_S, each) for at, each in found], duration_s)
        self._remember(piece, duration_s)
        return to_timeline(shapes, level, stresses, duration_s, first)

    def _new(self, stresses: list[Stress], duration_s: float) -> list[Stress]:
        """Those that belong to this piece, and that no earlier piece has sent."""
        new = []
        for at, strength in stresses:
            if max(self._next_stress_s, -LATEST_STRESS_S) <= at < duration_s:
                new.append((max(0.0, at), strength))
                self._next_stress_s = new[-1][0] + CLOSEST_S
        self._next_stress_s -= duration_s
        return new

    def _remember(self, piece: Floats, duration_s: float) -> None:
        recent = np.concatenate([self._history, piece])
        self._history = recent[len(piece) :]
        self._reference_db -= FORGETTING_DB_PER_S * duration_s
        size = len(self._reference)
        for end in range(len(recent), len(self._history), -size // 2):
            if (loudness := _decibels(recent[end - size : end].std())) > max(
                self._reference_db, QUIETEST_VOICE_DB - 12
            ):
                self._reference, self._reference_db = recent[end - size : end], loudness

    def _samples(self, steps: int) -> int:
        return round(steps * STEP_S * self._rate)


def _floats(pcm: bytes) -> Floats:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def _decibels(amplitude: float) -> float:
    return float(20 * np.log10(amplitude + 1e-6))
