"""From a mouth shape for each step of a sound to a timeline."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from karada_plugins.speech.lipsync.loudness import PAUSE_DB, STEP_S, Floats, openness
from karada_plugins.speech.lipsync.timeline import (
    CONSONANTS,
    LIPS_MEET_S,
    VISEMES,
    Key,
    Stress,
    Timeline,
    timeline,
)

Shapes = NDArray[np.intp]
"""For each step, an index into `SHAPES`."""

SHAPES = (*VISEMES, "other", *CONSONANTS)
SHUT, CONSONANT, LIPS = 0, SHAPES.index("other"), SHAPES.index("PP")
"""`CONSONANT` is one that has no shape of its own, such as h. Those that have one follow it."""
CONSONANT_OPENS = 0.3
LONGEST_KEY = 12
"""In steps. A held note gets a key this often, so that the mouth follows its swell."""
LONGEST_CLOSURE = 8
"""In steps. A consonant may be silent this far from a sound, as p is before it bursts."""


def runs(values: NDArray[np.intp | np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each stretch of equal values."""
    return list(pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]))


def is_vowel(shapes: Shapes) -> NDArray[np.bool_]:
    return (shapes > SHUT) & (shapes < CONSONANT)


def near_sound(level: Floats) -> NDArray[np.bool_]:
    reach = np.ones(2 * LONGEST_CLOSURE + 1)
    return np.convolve(level > PAUSE_DB, reach)[LONGEST_CLOSURE:-LONGEST_CLOSURE] > 0


def to_timeline(
    shapes: Shapes, level: Floats, stresses: Iterable[Stress], duration_s: float, first: int = 0
) -> Timeline:
    """The steps before `first` only lead up to the timeline."""
    shapes = _with_lips_held(np.where(near_sound(level), shapes, SHUT))[first:]
    names = ((start, SHAPES[shapes[start]]) for start, _ in runs(shapes))
    consonants = ((at * STEP_S, name, CONSONANTS.get(name, 0.0)) for at, name in names)
    return timeline(_visemes(shapes, openness(level[first:])), consonants, stresses, duration_s)


def _with_lips_held(shapes: Shapes) -> Shapes:
    """A brief p, b or m takes up to half of the shape before it, and then of the one after."""
    held, edges = shapes.copy(), [(0, 0), *runs(shapes), (0, 0)]
    for before, (start, end), after in zip(edges, edges[1:], edges[2:], strict=False):
        if shapes[start] == LIPS and (lacking := round(LIPS_MEET_S / STEP_S) - (end - start)) > 0:
            sooner = min(lacking, (before[1] - before[0]) // 2)
            later = min(lacking - sooner, (after[1] - after[0]) // 2)
            held[start - sooner : end + later] = LIPS
    return held


def _visemes(shapes: Shapes, opened: Floats) -> list[Key]:
    """A pause shuts the mouth, whatever the shape. A consonant leans towards the next vowel."""
    shapes = np.where((opened > 0) & (shapes != LIPS), np.minimum(shapes, CONSONANT), SHUT)
    keys: list[Key] = []
    vowel = VISEMES.index("ih")
    for start, end in reversed(runs(shapes)):
        shape = int(shapes[start])
        if shape == SHUT:
            keys.append((start * STEP_S, "sil", 0.0))
            continue
        vowel, share = (vowel, CONSONANT_OPENS) if shape == CONSONANT else (shape, 1.0)
        for at in reversed(range(start, end, LONGEST_KEY)):
            weight = share * float(opened[at : min(end, at + LONGEST_KEY)].max())
            keys.append((at * STEP_S, VISEMES[vowel], weight))
    return keys[::-1]
