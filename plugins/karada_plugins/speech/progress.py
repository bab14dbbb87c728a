"""How far an utterance has come: which of its lines are on the clock, and what has been heard."""

from collections import deque
from dataclasses import dataclass, replace

from karada_plugins.contracts import Cue
from karada_plugins.speech.spoken_sentence import SpokenSentence

TICK_S = 1e-4
"""Times this close are the same. A float holds Unix time to under a microsecond."""


@dataclass
class Scheduled:
    """A line that viewers have been told of, and its cues that are still to fire."""

    line: SpokenSentence
    starts_at: float
    cues: deque[tuple[float, Cue]]

    @property
    def ends_at(self) -> float:
        return self.starts_at + self.line.duration_s

    def position(self, now: float) -> float:
        return min(self.line.duration_s, max(self.line.played_s, now - self.starts_at))


class Progress:
    def __init__(self) -> None:
        self.scheduled: deque[Scheduled] = deque()
        self._sentences: list[str] = []
        self._part = ""
        self._played_s = 0.0

    def heard(self, now: float) -> str:
        whole, part = list(self._sentences), self._part
        for each in self.scheduled:
            if each.line.last and each.ends_at <= now + TICK_S:
                whole.append(each.line.sentence.source)
                part = ""
            elif position := each.position(now):
                part = max(part, each.line.heard(position), key=len)
        return "".join(whole) + part

    def played_s(self, now: float) -> float:
        return self._played_s + sum(e.line.played_up_to(e.position(now)) for e in self.scheduled)

    def finish_first(self) -> SpokenSentence:
        """The first scheduled line has been played to its end."""
        line = self.scheduled.popleft().line
        self._count(line, line.duration_s)
        return line

    def stop(self, now: float) -> list[SpokenSentence]:
        """Take every line off the clock, and give them with what is left of each."""
        rests = []
        while self.scheduled:
            each = self.scheduled.popleft()
            position = each.position(now)
            rest = replace(each.line, played_s=position, cues=tuple(each.cues))
            if position and self._count(each.line, position):
                rest = SpokenSentence(0, cues=tuple((0, c) for _, c in each.cues), file=rest.file)
            rests.append(rest)
        return rests

    def _count(self, line: SpokenSentence, position: float) -> bool:
        """Note that the line was played so far, and say whether that is all of it."""
        self._played_s += line.played_up_to(position)
        over = position >= line.duration_s
        if over and line.last and (line.duration_s or line.sentence.source):
            self._sentences.append(line.sentence.source)
            self._part = ""
        else:
            self._part = max(self._part, line.heard(position), key=len)
        return over
