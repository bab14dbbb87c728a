"""Acting out a reply while it is generated: its turn, its speech and its cues."""

import asyncio
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from enum import Enum, auto
from functools import partial

from karada_host import Context, KaradaError, KaradaStateServer, Message, Phase, Turn
from karada_plugins.contracts.speech import Speech, TrackedUtterance, Utterance
from karada_plugins.kit.filters import SentenceFilter
from karada_plugins.kit.tags import Cue, TagParser, reading_speed

__all__ = ["Performance"]


class _Mark(Enum):
    """Events in a reply's life, other than new text."""

    WHOLE = auto()
    FAILED = auto()
    THINKING = auto()
    START_OVER = auto()
    HEARD = auto()
    SPOKEN = auto()


class Performance:
    """One reply on the body, which thinks from now on. End it with `finish` or `fail`.

    No method waits or raises: the body follows in the background, so neither speech nor a body
    that is out of reach holds up whoever reads the reply. What is spoken passes every
    `karada_filter_sentence` first.
    """

    def __init__(
        self,
        ctx: Context,
        server: KaradaStateServer,
        interface: str,
        conversation: str | None = None,
        *,
        speak: bool = False,
        states: Mapping[str, str] | None = None,
        animate: bool = True,
    ) -> None:
        self._ctx, self._server, self._animate = ctx, server, animate
        self._speech = ctx.services(Speech)[-1:] if speak else []
        self._heard_before = ""
        self._open_turn = partial(
            server.turn, interface, conversation, states=states, animate=animate
        )
        self._parser = TagParser(server)
        self._filter = SentenceFilter(ctx) if self._speech else None
        self._begun = self._ended = self._stopped = False
        self._script: asyncio.Queue[list[str | Cue] | _Mark] = asyncio.Queue()
        self._on_exit = ExitStack()
        self._utterance: Utterance | None = None
        self._speaks = bool(self._speech)
        self._to_speak: list[str] = []
        self._silent = _SilentReading(ctx, server)
        self._task = ctx.spawn(self._perform)

    @property
    def heard(self) -> str | None:
        """The start of the text that has been played, or `None` if no speech can tell."""
        if isinstance(self._utterance, TrackedUtterance):
            return self._heard_before + self._utterance.heard
        return self._heard_before if self._speech else None

    @property
    def interrupted(self) -> bool:
        """After `wait`: whether it was stopped, or text that was to be spoken was not."""
        if self._stopped or (self._utterance and self.heard is None):
            return self._stopped
        return (self.heard or "").strip() != "".join(self._to_speak).strip()

    def feed(self, text: str) -> list[str | Cue]:
        """Take the next chunk, and give the text and cues that it completes, unfiltered."""
        sendable = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair
        return self.act(self._parser.feed(sendable))

    def flush(self) -> list[str | Cue]:
        """There are no more chunks: give what was held back in case it began a tag."""
        return self.act(self._parser.finish())

    def act(self, parts: Iterable[str | Cue]) -> list[str | Cue]:
        """As `feed`, for a caller that parses the reply itself, and perhaps filters it."""
        kept: list[str | Cue] = []
        for part in parts:
            if isinstance(part, str) and not self._begun:
                # The blank lines after reasoning do not yet begin a reply. `Filtered` stays so.
                part = type(part)(part.lstrip())
                self._begun = bool(part)
            kept += [part] if part else []
        if kept:
            self._tell(kept)
        return kept

    def thinking(self) -> None:
        """Go back to thinking until more text comes, as while a tool runs."""
        self._tell(_Mark.THINKING)

    def start_over(self) -> None:
        """The text so far was no part of the reply: its speech and cues stop, and more may come."""
        self._parser, self._begun = TagParser(self._server), False
        self._tell(_Mark.START_OVER)

    def generating(self) -> None:
        """Show that work is under way which has no text, such as a tool call."""
        self._tell([])

    def finish(self) -> None:
        """The reply is whole. Its turn lasts until it has been spoken."""
        self.flush()
        self._tell(_Mark.WHOLE)
        self._ended = True

    def fail(self) -> None:
        """Stop the speech and free the body. After `finish` it does nothing."""
        self._tell(_Mark.FAILED)
        self._ended = True

    def stop(self) -> None:
        """As `fail`, but at once, and also when the reply is whole and still being spoken."""
        self._ended = self._stopped = True
        self._speech = []
        self._script.put_nowait(_Mark.FAILED)
        self._silent.cancel()
        if self._utterance:
            self._utterance.cancel()

    async def wait(self) -> None:
        """Until its turn has ended."""
        await asyncio.wait([self._task])

    def _tell(self, step: list[str | Cue] | _Mark) -> None:
        if not self._ended:
            self._script.put_nowait(step)

    async def _perform(self) -> None:
        try:
            async with self._open_turn() as turn:
                with self._on_exit:
                    await self._follow_script(turn)
        except Exception as error:  # or `spawn` would run it again
            self._ctx.log.warning("the avatar could not act out a reply: %s", error)

    async def _follow_script(self, turn: Turn) -> None:
        whole = thinking = speaking = spoken = False
        while not (whole and (spoken or self._utterance is None)):
            step = await self._script.get()
            match _Mark.FAILED if self._stopped else step:
                case list(parts):
                    thinking = False
                    await (turn.speaking() if speaking else turn.generating())
                    self._read(await self._filter.feed(parts) if self._filter else parts)
                case _Mark.THINKING:
                    thinking = True
                    self._read(await self._filter.pause() if self._filter else [])
                    await turn.advance(Phase.ACCEPTED)
                    if self._utterance and not spoken:
                        speaking = False
                        await self._speak_out(self._utterance)
                case _Mark.START_OVER:
                    speaking = spoken = False
                    self._heard_before = ""
                    self._drop_speech()
                    self._filter = SentenceFilter(self._ctx) if self._speech else None
                case _Mark.HEARD if not spoken:
                    speaking = True
                    if not thinking:
                        await turn.speaking()
                case _Mark.SPOKEN:
                    speaking, spoken = False, True
                    if not (whole or thinking):  # it was interrupted, and the text still comes
                        await turn.generating()
                case _Mark.WHOLE:
                    whole = True
                    self._read(await self._filter.finish() if self._filter else [])
                    if self._utterance:
                        self._utterance.end()
                case _Mark.FAILED:
                    self._silent.cancel()
                    return await turn.advance(Phase.FAILED)
        return None

    async def _speak_out(self, utterance: Utterance) -> None:
        """An open utterance would show `talk` through a pause, so later text gets a new one."""
        utterance.end()
        await utterance.wait()
        self._heard_before = self.heard or ""
        self._drop_speech()

    def _drop_speech(self) -> None:
        """Cancel what is being read out, with any news of it that waits in the script."""
        self._on_exit.close()
        self._silent.cancel()
        self._utterance, self._silent = None, _SilentReading(self._ctx, self._server)
        self._speech = self._ctx.services(Speech)[-1:] if self._speaks else []
        for step in [self._script.get_nowait() for _ in range(self._script.qsize())]:
            if step not in (_Mark.HEARD, _Mark.SPOKEN):
                self._script.put_nowait(step)

    def _read(self, parts: list[str | Cue]) -> None:
        for part in parts:
            if not self._stopped and (self._animate or isinstance(part, str)):
                self._reader().add(part)
                if self._speaks and isinstance(part, str):
                    self._to_speak.append(part)

    def _reader(self) -> "Utterance | _SilentReading":
        """Speech is begun with the first words, or a slow thinker would hold up all who follow."""
        if self._speech:
            try:
                self._follow_speech(self._speech.pop().begin(self._server))
            except KaradaError as error:
                self._ctx.log.warning("a reply goes unspoken: %s", error)
        return self._utterance or self._silent

    def _follow_speech(self, utterance: Utterance) -> None:
        def hear(message: Message) -> None:
            if message.type == "tts-play":
                self._script.put_nowait(_Mark.HEARD)

        async def await_end() -> None:
            if isinstance(utterance, TrackedUtterance) and await utterance.wait_started():
                self._script.put_nowait(_Mark.HEARD)
            await utterance.wait()
            self._script.put_nowait(_Mark.SPOKEN)

        self._utterance = utterance
        self._on_exit.callback(utterance.cancel)
        if not isinstance(utterance, TrackedUtterance):  # then any sound may be its own
            self._on_exit.callback(self._server.listen(hear))
        self._on_exit.callback(self._ctx.spawn(await_end).cancel)


class _SilentReading:
    """Fires each cue when a reader would have come to it."""

    def __init__(self, ctx: Context, server: KaradaStateServer) -> None:
        self._ctx, self._server = ctx, server
        self._rate = reading_speed(server)
        self._read_at = 0.0
        self._cues: deque[tuple[float, Cue]] = deque()
        self._task: asyncio.Task[None] | None = None

    def add(self, part: str | Cue) -> None:
        self._read_at = max(self._read_at, self._ctx.clock.now())
        if isinstance(part, str):
            self._read_at += len(part) / self._rate
            return
        self._cues.append((self._read_at, part))
        if self._task is None or self._task.done():
            self._task = self._ctx.spawn(self._fire)

    def cancel(self) -> None:
        self._cues.clear()
        if self._task:
            self._task.cancel()

    async def _fire(self) -> None:
        while self._cues:
            due, cue = self._cues.popleft()
            if (wait_s := due - self._ctx.clock.now()) > 0:
                await self._ctx.clock.sleep(wait_s)
            with suppress(KaradaError):  # the skin has changed since, or the link is down
                await cue.fire(self._server)
