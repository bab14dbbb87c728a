"""The client for plain code."""

from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, Self

from karada_host.client._calls import Calls, TurnCalls, done
from karada_host.client._sender import Answer
from karada_host.errors import KaradaError


class Turn(TurnCalls[bool]):
    """One exchange with the avatar, from `Client.turn`."""


class Client(Calls[bool]):
    """Drives one avatar of a running Karada. Threads may share it."""

    @contextmanager
    def turn(
        self,
        interface: str = "client",
        conversation: object = None,
        *,
        states: Mapping[str, str] | None = None,
        animate: bool = True,
    ) -> Iterator[Turn]:
        """The avatar thinks for as long as the block runs. It is also a decorator."""
        turn = Turn(self, interface, conversation, states, animate)
        try:
            self._confirm(turn._open())
            yield turn
        except BaseException:
            with suppress(KaradaError):  # the agent's own error is the one to see
                self._confirm(turn._move("failed"))
            raise
        self._confirm(turn._move("finished"))

    def get_full_state(self) -> dict[str, Any] | None:
        """The model, clip, face and audio, or `None` if there is no answer in time."""
        return self._wait(self._send("GET", "state"))

    def events(self, *types: str) -> Generator[dict[str, Any], None, None]:
        """The messages that viewers get, or those of `types`, from the present state on."""
        from karada_host.client._events import Stream

        return Stream(self._sender, types, self._strict).read()

    def close(self) -> None:
        """Wait up to `timeout` for what is still on its way. Nothing else needs closing."""
        if unsent := self._sender.unsent:
            wait([unsent], self._timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _confirm(self, future: Future[Answer]) -> bool:
        return done(self._wait(future))

    def _wait(self, future: Future[Answer]) -> dict[str, Any] | None:
        wait([future], self._patience)
        return self._answer(future)
