"""An utterance: text that comes in pieces, passes the filters, and leaves as sentences."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import chain

from karada_host import Context, KaradaStateServer
from karada_plugins.contracts import Cue
from karada_plugins.kit.filters import Filtered, SentenceFilter
from karada_plugins.speech.live_sound import LiveSound
from karada_plugins.speech.progress import Progress
from karada_plugins.speech.sentences import Sentence, Splitter, seems_whole
from karada_plugins.speech.spoken_sentence import SpokenSentence

HESITATION_S = 0.5
"""A full stop ends a sentence once a space follows it, or nothing does for this long."""
STALL_S = 30.0
"""An utterance that has had nothing to say for this long lets others speak meanwhile."""
SLICE = 128
"""Text is read this many characters at a time, and other tasks get a turn in between."""
PART_COST = 8
"""A cue or a tiny chunk counts as this many characters of a slice."""

Part = Sentence | SpokenSentence | LiveSound


class _Mark(Enum):
    HESITATION = auto()
    END = auto()


class QueuedUtterance:
    """`on_change` is called when it has something new to say, ends, pauses or is cancelled."""

    def __init__(
        self,
        ctx: Context,
        server: KaradaStateServer,
        splitter: Splitter,
        priority: int,
        on_change: Callable[["QueuedUtterance"], None],
    ) -> None:
        self.priority = priority
        self.stall_s = STALL_S
        self.pending: deque[Part] = deque()
        self.progress = Progress()
        self.ended = self.cancelled = self.paused = self.started = False
        self.refusal: BaseException | None = None
        self._ctx, self._server, self._on_change = ctx, server, on_change
        self._filter, self._splitter = SentenceFilter(ctx), splitter
        self._unread: deque[Iterable[str | Cue] | _Mark] = deque()
        self._reader: asyncio.Task[None] | None = None
        self._read_text: list[str] = []
        self._tail = ""
        self._work = 0
        self._more, self._started_or_over, self._over = (asyncio.Event() for _ in range(3))
        self._stop_hesitating: Callable[[], None] = lambda: None

    def add(self, part: str | Cue) -> None:
        if self.ended:
            return
        self._take([part])
        if isinstance(part, str) and part:
            self._stop_hesitating()
            self._tail = (self._tail + part[-SLICE:])[-SLICE:]
            if seems_whole(self._tail):
                self._stop_hesitating = self._ctx.clock.call_later(
                    HESITATION_S, lambda: self._take(_Mark.HESITATION)
                ).cancel

    def end_with(self, parts: Iterable[str | Cue]) -> None:
        """The rest of it, which is taken a little at a time."""
        self._take(parts)
        self.end()

    def add_sound(self, sound: SpokenSentence | LiveSound) -> None:
        self._offer([sound])

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self._stop_hesitating()
            self._take(_Mark.END)

    def cancel(self) -> None:
        if self._over.is_set():
            return
        self.ended = self.cancelled = True
        self._stop_hesitating()
        self._unread.clear()
        if self._reader:
            self._reader.cancel()
        self._on_change(self)

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._on_change(self)

    async def wait(self) -> None:
        await self._over.wait()

    async def wait_started(self) -> bool:
        await self._started_or_over.wait()
        return self.started

    @property
    def heard(self) -> str:
        if self._over.is_set() and not self.cancelled:
            return "".join(self._read_text)
        return self.progress.heard(self._server.now())

    @property
    def played_s(self) -> float:
        return self.progress.played_s(self._server.now())

    # For its speaker

    @property
    def exhausted(self) -> bool:
        """Whether it has nothing more to say, and never will."""
        return self.ended and not self.pending and not self._reader

    def mark_started(self) -> None:
        self.started = True
        self._started_or_over.set()

    def mark_over(self) -> None:
        self._started_or_over.set()
        self._over.set()

    async def following(self) -> Part | None:
        """What it says next, or `None` once it has ended or stalled."""
        with suppress(TimeoutError):
            while not self.pending and not self.exhausted and self.stall_s:
                self._more.clear()
                async with self._ctx.clock.timeout(self.stall_s):
                    await self._more.wait()
        return self.pending.popleft() if self.pending else None

    def _take(self, part: Iterable[str | Cue] | _Mark) -> None:
        self._unread.append(part)
        self._reader = self._reader or self._ctx.spawn(self._read)

    async def _read(self) -> None:
        if self.ended:  # a whole text keeps its place in the queue, however slow the filters are
            self._on_change(self)
        while self._unread:
            part = self._unread.popleft()
            if isinstance(part, _Mark):
                ending = part is _Mark.END
                await self._split(await (self._filter.finish() if ending else self._filter.pause()))
                self._offer(self._splitter.finish() if ending else self._splitter.flush_if_whole())
            else:
                for each in chain.from_iterable(map(_slices, part)):
                    await self._split(await self._filter.feed([each]))
        self._reader = None
        self._offer([])

    async def _split(self, parts: Iterable[str | Cue]) -> None:
        await self._share_the_loop(PART_COST)
        for each in chain.from_iterable(map(_slices, parts)):
            if isinstance(each, str):
                self._read_text.append(each)
            if sentences := self._splitter.feed(each):
                self._offer(sentences)
            await self._share_the_loop(len(each) if isinstance(each, str) else PART_COST)

    async def _share_the_loop(self, work: int) -> None:
        self._work += work
        if self._work > 2 * SLICE:
            self._work = 0
            await asyncio.sleep(0)

    def _offer(self, parts: Iterable[Part]) -> None:
        self.pending += parts
        if self.pending or self.ended:
            self._more.set()
            self._on_change(self)


def _slices(part: str | Cue) -> Iterator[str | Cue]:
    if isinstance(part, Cue):
        yield part
    else:
        kind = Filtered if isinstance(part, Filtered) else str
        yield from (kind(part[at : at + SLICE]) for at in range(0, len(part) or 1, SLICE))
