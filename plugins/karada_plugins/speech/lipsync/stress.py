"""The stressed syllables of a sound: those that its voice marks, or else the loud and high ones."""

from collections.abc import Sequence

import numpy as np

from karada_plugins.contracts import Phoneme
from karada_plugins.speech.lipsync.loudness import PAUSE_DB, STEP_S, Floats
from karada_plugins.speech.lipsync.steps import Shapes, is_vowel, runs
from karada_plugins.speech.lipsync.timeline import Stress

CLOSEST_S = 0.2
"""Of two stresses that are closer than this, the weaker is left out."""
STRESSED_FROM = 0.45
SHORTEST_VOWEL, LONGEST_ONSET = 4, 10
"""In steps. A stress is at the loudest step of its vowel's onset."""
LOWEST_HZ, HIGHEST_HZ, PITCH_WINDOW_S = 70, 450, 0.04
_MARKS = {"ˈ": 1.0, "ˌ": 0.5}


def from_marks(phonemes: Sequence[Phoneme], level: Floats) -> list[Stress]:
    """Voices mark nearly every word, so loudness tells which of them stand out."""
    stresses = []
    for phoneme in phonemes:
        mark = min(1.0, phoneme.stress or _MARKS.get(phoneme.symbol[:1], 0.0))
        start, end = (max(0, round(at / STEP_S)) for at in (phoneme.start_s, phoneme.end_s))
        if mark > 0 and start < len(level):
            peak = start + int(level[start : max(start + 1, end)][:LONGEST_ONSET].argmax())
            strength = mark * float(np.interp(level[peak], [-12, 2], [0.4, 1]))
            stresses.append((peak * STEP_S, strength))
    return _spaced(sorted(stresses))


def from_prominence(samples: Floats, rate: int, shapes: Shapes, level: Floats) -> list[Stress]:
    """A vowel stands out by being loud, long, and higher than the sound's others."""
    vowel = is_vowel(shapes) & (level > PAUSE_DB)
    spans = [(a, b) for a, b in runs(vowel) if vowel[a] and b - a >= SHORTEST_VOWEL]
    if not spans:
        return []
    peaks = [start + int(level[start:end][:LONGEST_ONSET].argmax()) for start, end in spans]
    semitones = 12 * np.log2([_pitch_hz(samples, rate, peak * STEP_S) for peak in peaks])
    strengths = (
        np.interp(level[peaks], [-10, 2], [0, 0.6])
        + np.interp(semitones - np.median(semitones), [-2, 4], [0, 0.25])
        + np.interp([end - start for start, end in spans], [5, 14], [0, 0.15])
    )
    found = zip(peaks, strengths.tolist(), strict=True)
    return _spaced([(at * STEP_S, strength) for at, strength in found if strength > STRESSED_FROM])


def _pitch_hz(samples: Floats, rate: int, seconds: float) -> float:
    """By autocorrelation."""
    start, width = round(seconds * rate), round(PITCH_WINDOW_S * rate)
    size = 2 << width.bit_length()
    alike = np.fft.irfft(np.abs(np.fft.rfft(samples[start : start + width], size)) ** 2)
    shortest = max(1, rate // HIGHEST_HZ)
    return rate / (shortest + int(alike[shortest : shortest + 1 + rate // LOWEST_HZ].argmax()))


def _spaced(stresses: list[Stress]) -> list[Stress]:
    kept: list[Stress] = []
    for at, strength in stresses:
        if not kept or at - kept[-1][0] >= CLOSEST_S:
            kept.append((at, strength))
        elif strength > kept[-1][1]:
            kept[-1] = (at, strength)
    return kept
