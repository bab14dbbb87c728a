"""When a Piper voice says each phoneme and each word.

A model's own durations run some tens of milliseconds behind its sound, by an amount that differs
from voice to voice. So they are moved to where vowels best coincide with loudness.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain

import numpy as np
from piper import AudioChunk, PhonemeType, PiperVoice

STEP_S = 0.005
SHIFTS = np.arange(-4, 21)
"""The lags to try, in steps."""
VOWELS = frozenset("aɑæɐʌɶiɪɨᵻyʏuʊʉɯeɛəɜɚɝɘøœɞoɔɒɤɵ")
STRESSES = {"ˈ": 1.0, "ˌ": 0.5}
PAUSES = "^$,.;:!?"

_WORD = re.compile(r"""[$€£]?\w(?:[^\s,;:!?.…"“”\[\]()—]|[.,](?=\d))*""")

Timed = tuple[str, float, float, float]
"""A symbol, its start, its end and its stress."""


class Aligner:
    def __init__(self, voice: PiperVoice) -> None:
        self._voice = voice
        self._fit = np.zeros(len(SHIFTS))
        """How well each shift has suited all that the voice has said."""

    def align(
        self, text: str, chunks: Sequence[AudioChunk]
    ) -> tuple[list[Timed], list[tuple[int, float]]]:
        if not all(chunk.phoneme_alignments for chunk in chunks):
            return [], []
        phonemes = reported(chunks)
        lag_s = self._lag_s(phonemes, chunks)
        phonemes = [
            (symbol, max(0, start - lag_s), max(0, end - lag_s), stress)
            for symbol, start, end, stress in phonemes
        ]
        return phonemes, self._words(text, phonemes)

    def _lag_s(self, phonemes: list[Timed], chunks: Sequence[AudioChunk]) -> float:
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        starts = np.arange(0, len(samples) - 1, STEP_S * chunks[0].sample_rate).astype(int)
        loudness = np.sqrt(np.add.reduceat(samples * samples, starts))
        vowel = np.zeros(len(starts))
        for symbol, start, end, _ in phonemes:
            vowel[round(start / STEP_S) : round(end / STEP_S)] = symbol in VOWELS
        self._fit += [np.roll(vowel, -shift) @ loudness for shift in SHIFTS]
        return float(SHIFTS[self._fit.argmax()] * STEP_S)

    def _words(self, text: str, phonemes: list[Timed]) -> list[tuple[int, float]]:
        """Each word is spelled out alone, and then found among the sentence's phonemes."""
        if self._voice.config.phoneme_type != PhonemeType.ESPEAK:
            return []
        words = list(_WORD.finditer(text))
        listed = self._voice.phonemize(", ".join(word[0] for word in words))
        spellings = "".join(chain.from_iterable(listed)).split(",")
        if len(spellings) != len(words):
            return []
        alone: list[str] = []
        firsts = {}
        for word, spelling in zip(words, spellings, strict=True):
            if sounds := list(filter(_sounds, spelling)):
                firsts[word.start()] = len(alone)
                alone += sounds
        said = [symbol for symbol, *_ in phonemes]
        blocks = SequenceMatcher(None, alone, said, autojunk=False).get_matching_blocks()
        found = {a + i: b + i for a, b, size in blocks for i in range(size)}
        return [(index, phonemes[found[at]][1]) for index, at in firsts.items() if at in found]


def reported(chunks: Sequence[AudioChunk]) -> list[Timed]:
    """The model's own timings. Stress marks go to the next sound, other marks to the last."""
    phonemes: list[Timed] = []
    now, joins = 0.0, False
    for chunk in chunks:
        stressed: tuple[float, float] | None = None
        for each in chunk.phoneme_alignments or ():
            start, now = now, now + int(each.num_samples) / chunk.sample_rate
            if each.phoneme in STRESSES:
                stressed = start, STRESSES[each.phoneme]
            elif _sounds(each.phoneme):
                start, stress = stressed or (start, 0.0)
                phonemes.append((each.phoneme, start, now, stress))
                stressed, joins = None, True
            elif joins := joins and each.phoneme not in PAUSES:
                phonemes[-1] = (*phonemes[-1][:2], now, phonemes[-1][3])
    return phonemes


def _sounds(symbol: str) -> bool:
    return symbol.isalpha() and symbol not in "ˈˌːˑʰʲʷ"
