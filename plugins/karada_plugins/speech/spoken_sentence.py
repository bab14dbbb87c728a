"""A line: one sentence or sound, ready to be played, with its mouth and the times of its cues."""

from dataclasses import dataclass

from karada_plugins.contracts import Cue
from karada_plugins.speech.lipsync.spelling import from_spelling
from karada_plugins.speech.lipsync.timeline import Timeline
from karada_plugins.speech.sentences import Sentence

SHORTEST_S = 0.4


@dataclass(frozen=True)
class SpokenSentence:
    """One that lasts no time is only cues. `file` is its name in the audio store."""

    duration_s: float
    lipsync: Timeline | None = None
    text: str | None = None
    cues: tuple[tuple[float, Cue], ...] = ()
    file: str | None = None


def mouthed(sentence: Sentence, chars_per_s: float) -> SpokenSentence:
    text = sentence.text
    cues = tuple((index / chars_per_s, cue) for index, cue in sentence.cues)
    if not text:
        return SpokenSentence(0, cues=cues)
    duration_s = max(SHORTEST_S, len(text) / chars_per_s)
    return SpokenSentence(duration_s, from_spelling(text, chars_per_s, duration_s), text, cues)
