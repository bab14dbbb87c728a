"""The one queue: each conversation in order, several side by side, and all of it bounded."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cached_property, partial

from karada_host import Context, KaradaError, Phase
from karada_plugins.chat.echo import Echo
from karada_plugins.chat.history import Address
from karada_plugins.chat.reply import Reply
from karada_plugins.chat.settings import Settings
from karada_plugins.chat.sharing import SharedHistory
from karada_plugins.contracts import Cue, Exchange, Prompt, Responder
from karada_plugins.kit.performance import Performance

LONGEST_REPLY = 200_000
"""In characters. Only a model that is stuck in a loop comes near it."""


@dataclass
class _Line:
    """The messages of one conversation that are not yet answered."""

    length: int = 0
    front: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True)
class _Letter:
    """An accepted message, and the two places where its answer goes."""

    address: Address
    text: str
    author: str | None
    reply: Reply
    performance: Performance


class ChatQueue:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx = ctx
        self.history = SharedHistory(ctx)
        self._lines: dict[Address, _Line] = {}
        self._slots = asyncio.Semaphore(ctx.settings.parallel)
        self._unanswered = 0

    @cached_property
    def responder(self) -> Responder:
        """The one that the config names, else the last plugin's."""
        offered: list[Responder] = [Echo(), *self._ctx.services(Responder)]
        by_name = {responder.name.casefold(): responder for responder in offered}
        wanted = self._ctx.settings.responder or offered[-1].name
        if wanted.casefold() not in by_name:
            raise KaradaError(
                f"plugins.chat.responder: no enabled plugin offers {wanted!r}. "
                f"Known: {', '.join(by_name)}"
            )
        return by_name[wanted.casefold()]

    def submit(
        self,
        text: str,
        *,
        interface: str,
        conversation: str,
        author: str | None = None,
        avatar: str | None = None,
        speak: bool = False,
        states: Mapping[str, str] | None = None,
        animate: bool = True,
    ) -> AsyncGenerator[str]:
        reply = Reply()
        try:
            server = self._ctx.avatar(avatar)
            address = Address(server.avatar, interface, str(conversation))
            self._admit(address, text)
            for phase, state in (states or {}).items():
                if phase not in tuple(Phase):
                    raise KaradaError(f"unknown phase {phase!r}. Known: {', '.join(Phase)}")
                server.state(state)
        except KaradaError as refusal:
            reply.end(refusal)
            return reply
        performance = Performance(
            self._ctx, server, *address[1:], speak=speak, states=states, animate=animate
        )
        letter = _Letter(
            address, _whole(text.strip()), author and _whole(author), reply, performance
        )
        self._lines.setdefault(address, _Line()).length += 1
        self._unanswered += 1
        task = self._ctx.spawn(partial(self._answer, letter))
        task.add_done_callback(lambda _: self._dismiss(letter))
        reply.on_close = task.cancel
        return reply

    def _admit(self, address: Address, text: str) -> None:
        settings, limit = self._ctx.settings, self._ctx.config.limits.text_chars
        if not text.strip():
            raise KaradaError("The message is empty.")
        if len(text) > limit:
            raise KaradaError(f"The message is over {limit:,} characters (limits.text_chars).", 413)
        if (line := self._lines.get(address)) and line.length >= settings.conversation_backlog:
            raise KaradaError("Your earlier messages are still waiting. Try again soon.", 429)
        if self._unanswered >= settings.backlog:
            raise KaradaError("Too many messages are waiting. Try again soon.", 429)

    def _dismiss(self, letter: _Letter) -> None:
        """However the task ended, even cancelled before it began."""
        letter.performance.fail()
        letter.reply.end(KaradaError("Karada is stopping.", 503))
        self._unanswered -= 1
        line = self._lines[letter.address]
        line.length -= 1
        if not line.length:
            del self._lines[letter.address]

    async def _answer(self, letter: _Letter) -> None:
        ctx, name = self._ctx, self.responder.name
        try:
            async with (
                ctx.clock.timeout(ctx.settings.timeout_s),
                self._lines[letter.address].front,
                self._slots,
            ):
                await self._generate(letter)
        except KaradaError as error:
            letter.reply.end(error)
        except TimeoutError:
            ctx.log.warning("responder %s timed out (plugins.chat.silence_s, timeout_s)", name)
            letter.reply.end(KaradaError("The reply took too long. Try again.", 504))
        except (Exception, SystemExit):
            ctx.log.exception("responder %s failed", name)
            letter.reply.end(KaradaError("Something went wrong with the reply. Try again.", 502))

    async def _generate(self, letter: _Letter) -> None:
        ctx, address, performance = self._ctx, letter.address, letter.performance
        said: list[str] = []

        def pass_on(parts: list[str | Cue]) -> None:
            said.extend(map(str, parts))
            letter.reply.write("".join(part for part in parts if isinstance(part, str)))

        earlier, server = await self.history.recall(address), ctx.avatar(address.avatar)
        prompt = Prompt(letter.text, letter.author, earlier, *address[1:], server)
        length = 0
        async with aclosing(self.responder.respond(prompt)) as chunks:
            while (chunk := await self._next(chunks)) is not None:
                if (length := length + len(chunk)) > LONGEST_REPLY:
                    raise KaradaError("The reply would not end, so it was cut off.", 502)
                pass_on(performance.feed(chunk))
        pass_on(performance.flush())
        if not said:
            raise KaradaError("The model gave no answer. Try again.", 502)
        performance.finish()
        exchange = Exchange(letter.text, letter.author, "".join(said).strip())
        await self.history.remember(address, exchange)
        letter.reply.end()

    async def _next(self, chunks: AsyncGenerator[str]) -> str | None:
        async with self._ctx.clock.timeout(self._ctx.settings.silence_s):
            return await anext(chunks, None)


def _whole(text: str) -> str:
    """Half of a surrogate pair, which JSON can carry, could not be sent on."""
    return text.encode(errors="replace").decode()
