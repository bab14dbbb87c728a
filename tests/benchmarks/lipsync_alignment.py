"""Moves a recording's rough phone times to where a trained network hears those phones."""

import numpy as np

from karada_plugins.speech.lipsync.loudness import PAUSE_DB, STEP_S
from karada_plugins.speech.lipsync.phonemes import from_phonemes
from karada_plugins.speech.lipsync.steps import CONSONANT, SHUT, is_vowel, runs

SHORTEST = 3
"""In steps, for any phone."""
EARLIER_S, LATER_S = 0.16, 0.08
"""How far a phone may move. Neural voices report their phones late."""
PAUSE_COST = 6


def aligned(odds, phonemes, level):
    """A shape for each step, by Viterbi's algorithm. A pause may come before any phone."""
    rough, steps = from_phonemes(phonemes, len(odds) + 50), len(odds)
    states = []
    for start, end in runs(rough):
        if rough[start] != SHUT:
            states += [(SHUT, -np.inf, np.inf), *[(rough[start], start, end)] * SHORTEST]
    shapes, starts, ends = map(np.array, zip(*states, (SHUT, -np.inf, np.inf), strict=True))

    # A phone earns some credit for a sound of its own kind, since the network confuses vowels.
    every, odds = np.arange(odds.shape[1]), odds.copy()
    for kind in (is_vowel(every), every >= CONSONANT):
        odds[:, kind] += 0.2 * odds[:, kind].sum(axis=1, keepdims=True)
    odds[level < PAUSE_DB - 12, SHUT] += 0.5
    fit, at = np.log(odds + 1e-4)[:, shapes], np.arange(steps)[:, None]
    fit -= 20 * ((at < starts - EARLIER_S / STEP_S) | (at > ends + LATER_S / STEP_S))

    pause, best = shapes == SHUT, np.full(len(shapes), -np.inf)
    best[:2], moves = 0, np.zeros(fit.shape, int)
    for step in range(steps):
        ways = np.full((3, len(shapes)), -np.inf)
        ways[0], ways[1, 1:] = best, best[:-1] - PAUSE_COST * pause[1:]
        ways[2, 2:] = np.where(pause[1:-1], best[:-2], -np.inf)
        moves[step], best = ways.argmax(axis=0), ways.max(axis=0) + fit[step]
    state, path = len(shapes) - 2 + best[-2:].argmax(), []
    for step in reversed(range(steps)):
        path.append(state)
        state -= moves[step, state]
    return shapes[path[::-1]].astype(np.intp)
