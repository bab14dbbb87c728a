"""The timeline that viewers get. A key is `[seconds, shape, weight]`, and holds until the next."""

from collections.abc import Iterable
from typing import Literal, TypedDict

Key = tuple[float, str, float]
Stress = tuple[float, float]
"""When a stressed syllable is said, and its strength from 0 to 1."""

VISEMES = ("sil", "aa", "ih", "ou", "ee", "oh")
CONSONANTS = {"PP": 1.0, "FF": 1.0} | dict.fromkeys(("TH", "DD", "kk", "CH", "SS", "nn", "RR"), 0.7)
"""Oculus's names, with their weights. What the tongue does shows less than what the lips do."""
LIPS_MEET_S = 0.06
"""The lips stay together this long, which is about two frames at 30 a second."""


class Timeline(TypedDict):
    version: Literal[1]
    visemes: list[Key]
    consonants: list[Key]
    stresses: list[Stress]


def timeline(
    visemes: Iterable[Key], consonants: Iterable[Key], stresses: Iterable[Stress], duration_s: float
) -> Timeline:
    """Rounded, without the keys that change nothing or come too late, and shut at the end."""
    return {
        "version": 1,
        "visemes": _tidy(visemes, duration_s),
        "consonants": _tidy(consonants, duration_s),
        "stresses": [
            (round(at, 3), round(strength, 2)) for at, strength in stresses if at < duration_s
        ],
    }


def _tidy(keys: Iterable[Key], duration_s: float) -> list[Key]:
    kept: list[Key] = []
    in_time = (key for key in keys if key[0] < duration_s - 0.001)
    for at, shape, weight in [*in_time, (duration_s, "sil", 0.0)]:
        at, weight = round(at, 3), 0.0 if shape == "sil" else round(weight, 2)
        key: Key = (at, shape if weight else "sil", weight)
        if kept and kept[-1][0] >= at:
            key = (kept.pop()[0], *key[1:])
        if not kept or kept[-1][1:] != key[1:]:
            kept.append(key)
    return kept
