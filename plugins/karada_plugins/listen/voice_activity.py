"""Whether a step of sound has a voice in it, by the Silero model that faster-whisper runs."""

from typing import Any

import numpy as np

from karada_plugins.listen.sound import STEP, STEP_S, Samples

CONTEXT = 64
"""The samples of the last step that the model reads again."""
LIKELY = 0.5
FADED = 0.035
"""Silero is slow to let a voice go, so one has also ended at this share of its recent peak."""
PEAK_KEPT = 0.98
"""The share of the peak that is remembered a step later."""
LEAST_VOICE_S = 0.09
MARGIN_S = 0.5


def load_silero() -> Any:
    """One model serves every stream. It blocks."""
    from faster_whisper import vad  # it takes a second to import

    return vad.get_vad_model().session


class VoiceDetector:
    """Follows one stream. Its calls block."""

    def __init__(self, silero: Any) -> None:
        self._silero = silero
        self._context = np.zeros(CONTEXT, np.float32)
        self._memory = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._peak = 0.0

    def hears_voice(self, step: Samples) -> bool:
        window = np.concatenate([self._context, step])[None]
        chance, h, c = self._silero.run(None, {"input": window, **self._memory})
        self._context, self._memory = step[-CONTEXT:], {"h": h, "c": c}
        level = float(step.std()) if chance.item() >= LIKELY else 0
        self._peak = max(level, PEAK_KEPT * self._peak)
        return level > FADED * self._peak


def voiced_parts(silero: Any, samples: Samples) -> Samples:
    """A recording without its long silences, in which a recogniser would make words up."""
    steps = np.pad(samples, (0, -len(samples) % STEP)).reshape(-1, STEP)
    detector = VoiceDetector(silero)
    voiced = np.array([detector.hears_voice(step) for step in steps])
    if voiced.sum() * STEP_S < LEAST_VOICE_S:
        return samples[:0]
    margin = round(MARGIN_S / STEP_S)
    near_voice = np.convolve(voiced, np.ones(2 * margin + 1))[margin:-margin] > 0
    return steps[near_voice].ravel()
