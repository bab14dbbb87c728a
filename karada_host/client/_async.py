"""The client for asyncio."""

from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from karada_host.client._calls import Calls, TurnCalls, done
from karada_host.client._sender import Answer
from karada_host.errors import KaradaError


class AsyncTurn(TurnCalls[Coroutine[Any, Any, bool]]):
    """One exchange with the avatar, from `AsyncClient.turn`."""


class AsyncClient(Calls[Coroutine[Any, Any, bool]]):
    """`Client`, with each call awaited. It belongs to no event loop."""

    @asynccontextmanager
    async def turn(
        self,
        interface: str = "client",
        conversation: object = None,
        *,
        states: Mapping[str, str] | None = None,
        animate: bool = True,
    ) -> AsyncIterator[AsyncTurn]:
        """The avatar thinks for as long as the block runs. It is also a decorator."""
        turn = AsyncTurn(self, interface, conversation, states, animate)
        try:
            await self._confirm(turn._open())
            yield turn
        except BaseException:
            with suppress(KaradaError):  # the agent's own error is the one to see
                await self._confirm(turn._move("failed"))
            raise
        await self._confirm(turn._move("finished"))

    async def get_full_state(self) -> dict[str, Any] | None:
        """The model, clip, face and audio, or `None` if there is no answer in time."""
        return await self._wait(self._send("GET", "state"))

    def events(self, *types: str) -> AsyncGenerator[dict[str, Any], None]:
        """The messages that viewers get, or those of `types`, from the present state on."""
        from karada_host.client._events import Stream

        return Stream(self._sender, types, self._strict).read_async()

    async def aclose(self) -> None:
        """Wait up to `timeout` for what is still on its way. Nothing else needs closing."""
        if unsent := self._sender.unsent:
            await _wait(unsent, self._timeout)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _confirm(self, future: Future[Answer]) -> bool:
        return done(await self._wait(future))

    async def _wait(self, future: Future[Answer]) -> dict[str, Any] | None:
        await _wait(future, self._patience)
        return self._answer(future)


async def _wait(future: Future[Answer], seconds: float) -> None:
    import asyncio  # here, so that plain programs do not pay for it

    if not future.done():
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await asyncio.wrap_future(future)
