"""Making a line of a recording. It takes a processor's time, so it is called in a thread."""

import unicodedata
from collections.abc import Mapping

import numpy as np

from karada_plugins.contracts import Recording
from karada_plugins.speech.decoding import Sound, decode
from karada_plugins.speech.lipsync.listening import from_sound
from karada_plugins.speech.lipsync.loudness import PAUSE_DB, STEP_S, Floats, levels
from karada_plugins.speech.lipsync.phonemes import from_phonemes
from karada_plugins.speech.lipsync.steps import to_timeline
from karada_plugins.speech.sentences import Sentence
from karada_plugins.speech.spoken_sentence import SpokenSentence

DIGIT_LETTERS = 4
"""A digit takes as long to say as about this many letters."""


def analyse(recording: Recording, sentence: Sentence, max_s: float) -> tuple[SpokenSentence, Sound]:
    sound = decode(recording.audio, max_s)
    level = levels(sound.samples, sound.rate)
    if recording.phonemes:
        shapes = from_phonemes(recording.phonemes, len(level))
    else:
        shapes = from_sound(sound.samples, sound.rate, level)
    cues = tuple(
        (min(sound.duration_s, _time_of(index, sentence.text, recording.words, level)), cue)
        for index, cue in sentence.cues
    )
    lipsync = to_timeline(shapes, level, sound.duration_s)
    return SpokenSentence(sound.duration_s, lipsync, sentence.text or None, cues), sound


def _time_of(index: int, text: str, words: Mapping[int, float], level: Floats) -> float:
    """When the word at `index` is said. Between known words, letters share the time that sounds."""
    if index in words or index == 0:
        return words.get(index, 0.0)
    sounding = np.cumsum(np.r_[0, (level > PAUSE_DB) + 1e-6])
    times = np.arange(len(sounding)) * STEP_S
    letters = np.cumsum([0, *map(_letters, text)])
    known = sorted({0: 0.0, **words, len(text): times[-1]}.items())
    places = [letters[min(at, len(text))] for at, _ in known]
    sounded = np.interp([seconds for _, seconds in known], times, sounding)
    # A tag after a comma belongs to the end of the pause, and the last one to the sound's end.
    nudge = 0.5 if letters[index] < letters[-1] else -0.5
    return float(np.interp(np.interp(letters[index], places, sounded) + nudge, sounding, times))


def _letters(character: str) -> int:
    if character.isdigit():
        return DIGIT_LETTERS
    return int(unicodedata.category(character)[0] in "LM")
