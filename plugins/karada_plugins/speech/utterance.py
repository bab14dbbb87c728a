"""An utterance: text that comes in pieces, and leaves as sentences."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from karada_host import Clock
from karada_plugins.contracts import Cue
from karada_plugins.speech.sentences import Sentence, Splitter
from karada_plugins.speech.spoken_sentence import SpokenSentence

HESITATION_S = 0.5
"""A full stop ends a sentence once a space follows it, or nothing does for this long."""
STALL_S = 30.0
"""An utterance that has had nothing to say for this long lets others speak meanwhile."""


class QueuedUtterance:
    """`stirred` is called when it has something new to say, has ended, or is cancelled."""

    def __init__(self, clock: Clock, stirred: Callable[["QueuedUtterance"], None]) -> None:
        self.pending: deque[Sentence | SpokenSentence] = deque()
        self.ended = self.cancelled = False
        self.refusal: BaseException | None = None
        self.over = asyncio.Event()
        self._clock, self._stirred = clock, stirred
        self._splitter = Splitter()
        self._more = asyncio.Event()
        self._stop_hesitating: Callable[[], None] = lambda: None

    def add(self, part: str | Cue) -> None:
        if self.ended:
            return
        self._stop_hesitating()
        if sentences := self._splitter.feed(part):
            self._offer(sentences)
        if self._splitter.seems_whole:
            timer = self._clock.call_later(HESITATION_S, lambda: self.add(" "))
            self._stop_hesitating = timer.cancel

    def end(self, *lines: SpokenSentence) -> None:
        if not self.ended:
            self.ended = True
            self._offer([*self._splitter.finish(), *lines])

    def cancel(self) -> None:
        self.ended = self.cancelled = True
        self._stirred(self)

    async def wait(self) -> None:
        await self.over.wait()

    async def following(self) -> Sentence | SpokenSentence | None:
        """What it says next, or `None` once it has ended or stalled."""
        if not self.pending and not self.ended:
            self._more.clear()
            with suppress(TimeoutError):
                async with self._clock.timeout(STALL_S):
                    await self._more.wait()
        return self.pending.popleft() if self.pending else None

    def _offer(self, parts: Iterable[Sentence | SpokenSentence]) -> None:
        self.pending += parts
        self._more.set()
        self._stirred(self)
