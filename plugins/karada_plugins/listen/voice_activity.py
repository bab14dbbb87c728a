"""Whether a step of sound has a voice in it, by the Silero model that faster-whisper runs."""

from typing import Any

import numpy as np

from karada_plugins.listen.sound import STEP, STEP_S, Samples

CONTEXT = 64
"""The samples of the last step that the model reads again."""
STARTS, GOES_ON = 0.5, 0.35
"""The chance of a voice that starts one, and the lower chance that keeps it going."""
LEAST_VOICE_S = 0.09
MARGIN_S = 0.5


def load_silero() -> Any:
    """One model serves every stream. It blocks."""
    from faster_whisper.vad import get_vad_model  # it takes a second to import

    return get_vad_model().session


class VoiceDetector:
    """Follows one stream. Its calls block."""

    def __init__(self, silero: Any) -> None:
        self._silero = silero
        self._context = np.zeros(CONTEXT, np.float32)
        self._memory = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._voiced = False

    def hears_voice(self, step: Samples) -> bool:
        window = np.concatenate([self._context, step])[None]
        chance, h, c = self._silero.run(None, {"input": window, **self._memory})
        self._context, self._memory = step[-CONTEXT:], {"h": h, "c": c}
        self._voiced = bool(chance.item() >= (GOES_ON if self._voiced else STARTS))
        return self._voiced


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
