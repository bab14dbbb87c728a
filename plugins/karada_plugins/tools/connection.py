"""One connection to an MCP server, through the official client.

It has a thread and an event loop of its own. There the client can parse and check large results
without holding up the avatar, and nothing that the host cancels can keep it from ending a program.
"""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any, TextIO, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client import stdio
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, Implementation, ToolListChangedNotification

from karada_plugins.kit.model_servers import is_local
from karada_plugins.tools.settings import ServerSettings

T = TypeVar("T")

_LONGEST_LOG_LINE = 500
_GRACE_AT_STOP_S = 0.2


class DisconnectedError(Exception):
    """The connection has ended. The message says why."""


class Connection:
    """Make it on the host's loop. `on_change` is called there when the server's tools change."""

    def __init__(
        self, settings: ServerSettings, log: logging.Logger, on_change: Callable[[], object]
    ) -> None:
        self._settings, self._log = settings, log
        self._on_change = partial(asyncio.get_running_loop().call_soon_threadsafe, on_change)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._client: Future[Client] = Future()
        self._last_output: deque[str] = deque(maxlen=3)
        self._output_reader: threading.Thread | None = None
        ended: Future[str] = Future()
        self._opened = asyncio.wrap_future(self._client)
        self.ended = asyncio.wrap_future(ended)
        """Done when the connection has ended and its program is gone, with the cause."""
        threading.Thread(target=self._run, args=[ended], name="MCP client", daemon=False).start()

    async def request(self, work: Callable[[Client], Awaitable[T]]) -> T:
        """Run `work(client)` once the handshake is over, or raise `DisconnectedError`."""

        async def run() -> T:
            return await work(self._client.result())

        await _either(self._opened, self.ended)
        if not (self.ended.done() or self._loop.is_closed()):
            answer = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), self._loop))
            try:
                await _either(answer, self.ended)
                if answer.done() and not answer.cancelled():
                    return answer.result()
            finally:
                answer.cancel()
        raise DisconnectedError(await asyncio.shield(self.ended))

    def close(self) -> None:
        """Begin to end the connection, and the program if there is one."""
        with suppress(RuntimeError):  # it has ended already
            self._loop.call_soon_threadsafe(self._closing.set)

    def _run(self, ended: Future[str]) -> None:
        cause = "it ended"
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._until_closed())
        except Exception as error:
            cause = self._describe(error)
        finally:
            if self._output_reader:
                self._output_reader.join(0.5)
            if said := " / ".join(self._last_output.copy()):
                cause += f". Its last output: {said}"
            ended.set_result(cause)

    async def _until_closed(self) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(self._hold_session)
            await self._closing.wait()
            group.cancel_scope.cancel()

    async def _hold_session(self) -> None:
        karada = Implementation(name="karada", version=version("karada-host"))
        async with Client(self._transport(), client_info=karada, message_handler=self._hear) as new:
            self._client.set_result(new)
            await anyio.sleep_forever()

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._on_change()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        """The client says nothing when its server's messages end, so they pass through here."""
        async with AsyncExitStack() as stack:
            incoming, outgoing = await self._open_streams(stack)
            sender, receiver = anyio.create_memory_object_stream[Any]()

            async def pass_on() -> None:
                with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    async for message in incoming:
                        await sender.send(message)
                self._closing.set()

            group = await stack.enter_async_context(anyio.create_task_group())
            stack.callback(group.cancel_scope.cancel)
            group.start_soon(pass_on)
            yield stack.enter_context(receiver), outgoing

    async def _open_streams(self, stack: AsyncExitStack) -> Any:
        settings = self._settings
        if settings.url:
            http = httpx2.AsyncClient(
                headers={name: each.get_secret_value() for name, each in settings.headers.items()},
                timeout=httpx2.Timeout(None, connect=10),
                trust_env=not is_local(settings.url),
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(settings.url, http_client=http)
            return await stack.enter_async_context(transport)
        program = StdioServerParameters(
            command=os.path.expanduser(str(settings.command)),  # noqa: PTH111, ASYNC240
            args=settings.args,
            env={name: value.get_secret_value() for name, value in settings.env.items()},
            cwd=settings.cwd and settings.cwd.expanduser(),
        )
        errors = stack.enter_context(self._error_pipe())
        return await stack.enter_async_context(stdio.stdio_client(program, errors))

    def _error_pipe(self) -> TextIO:
        """What the program writes there goes to the debug log, and its last lines to a warning."""

        def read() -> None:
            with os.fdopen(read_end, encoding="utf-8", errors="replace") as lines:
                while line := lines.readline(_LONGEST_LOG_LINE):
                    if line := line.strip():
                        self._last_output.append(line)
                        self._log.debug("%s: %s", self._settings.command, line)

        read_end, write_end = os.pipe()
        self._output_reader = threading.Thread(target=read, name="MCP server's log", daemon=True)
        self._output_reader.start()
        return os.fdopen(write_end, "w")

    def _describe(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
            return "it ended"
        if isinstance(error, FileNotFoundError) and (command := self._settings.command):
            advice = ". Put its arguments in args" if " " in command else ""
            return f"{error.filename or command!r} was not found{advice}"
        return str(error) or type(error).__name__


@contextmanager
def hurried() -> Iterator[None]:
    """Have the client end programs quickly, for which it has no argument.

    It would give one 2 s to leave, and 2 s more after a signal. `karada serve` exits before that,
    and a program that ignores the end of its input would outlive it.
    """
    usual = stdio.PROCESS_TERMINATION_TIMEOUT, stdio.FORCE_KILL_TIMEOUT
    stdio.PROCESS_TERMINATION_TIMEOUT = stdio.FORCE_KILL_TIMEOUT = _GRACE_AT_STOP_S
    try:
        yield
    finally:
        stdio.PROCESS_TERMINATION_TIMEOUT, stdio.FORCE_KILL_TIMEOUT = usual


async def _either(*futures: asyncio.Future[Any]) -> None:
    await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
