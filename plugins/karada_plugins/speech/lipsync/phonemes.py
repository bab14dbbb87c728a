"""The mouth's shapes from a voice's own phoneme timings."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from karada_plugins.contracts import Phoneme
from karada_plugins.speech.lipsync.loudness import STEP_S
from karada_plugins.speech.lipsync.steps import CONSONANT, LIPS, SHAPES, SHUT, Shapes

_SOUNDS = {
    "aa": "aɑæɐʌɶ",
    "ih": "iɪɨᵻyʏj",
    "ou": "uʊʉɯwʍɥ",
    "ee": "eɛəɜɚɝɘøœɞ",
    "oh": "oɔɒɤɵ",
    "PP": "mbpɱɓʙ",
    "FF": "fvʋɸβ",
    "TH": "θð",
    "DD": "tdʈɖɗɾ",
    "kk": "kgɡŋqɢxɣχcɟɠ",
    "CH": "ʃʒʂʐɕʑʧʤʨʥ",
    "SS": "szʦʣ",
    "nn": "nlɲɳɴɫɭʎɬ",
    "RR": "rɹɻɽʀʁ",
}
_SHAPES = {sound: SHAPES.index(shape) for shape, sounds in _SOUNDS.items() for sound in sounds}
_AFFRICATE = re.compile(f"^[td](?=[{_SOUNDS['CH']}{_SOUNDS['SS']}])")


def from_phonemes(phonemes: Sequence[Phoneme], steps: int) -> Shapes:
    """The parts of a diphthong share its time. Where no phoneme is, the mouth is shut."""
    shapes = np.full(steps, SHUT, dtype=np.intp)
    lips = []
    for phoneme in phonemes:
        letters = unicodedata.normalize("NFD", phoneme.symbol.lower())
        sounds = "".join(each for each in letters if unicodedata.category(each) in ("Ll", "Lo"))
        sounds = _AFFRICATE.sub("", sounds)
        start, end = (max(0, round(at / STEP_S)) for at in (phoneme.start_s, phoneme.end_s))
        for index, sound in enumerate(sounds):
            begins = start + (end - start) * index // len(sounds)
            shapes[begins:end] = shape = _SHAPES.get(sound, CONSONANT)
            if shape == LIPS and begins < steps:
                lips.append(begins)
    shapes[lips] = LIPS  # even if it is shorter than a step
    return shapes
