"""Whose turn it is to speak.

Each utterance that is ready holds a `talk` context, its ticket. The highest priority speaks, and
of equals the oldest. An older ticket may be in mid-sentence, so it is passed only while it gives
way, which it shows by holding a second context that names it. All nodes see the contexts in one
order, and a dead node's end by themselves, so that is the whole protocol.
"""

import math
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from karada_host import KaradaError, KaradaStateServer
from karada_plugins.speech.changes import Changes

CUT_IN = "speech-cut-in"
"""Tells every node that a ticket waits for others to give way."""
GLANCE_S = 0.1
"""Nothing announces the end of another node's context, so one who waits looks this often."""

_TICKET = re.compile(r"voice(?::(-?\d+))?")
_GIVES_WAY = "voice-gives-way:"


class SpeakingLock:
    def __init__(self, server: KaradaStateServer, changes: Changes) -> None:
        self._server, self._changes = server, changes
        self._own: set[str] = set()

    @asynccontextmanager
    async def taken(self, priority: int) -> AsyncIterator[str]:
        """Queue, and give the ticket once it is its turn."""
        mine = ""
        try:
            async with self._server.speech(f"voice:{priority}" if priority else "voice") as mine:
                self._own.add(mine)
                if min(self.tickets().values(), default=priority) < priority:
                    await self._server.publish({"type": CUT_IN}, to="plugins")
                await self.wait(mine)
                yield mine
        finally:
            self._own.discard(mine)
            self._changes.notify()

    async def confirm(self, mine: str) -> None:
        """A node that stalled past its lease has lost the lock, and may not have heard yet."""
        await self._server.sync()
        if mine not in self.tickets():
            raise KaradaError(f"the speech's context {mine} was ended", 409)

    async def wait(self, mine: str) -> None:
        """Until it is this ticket's turn. Meanwhile it gives way to higher priorities."""
        while True:
            if self.outranked(mine):
                async with self._server.speech(_GIVES_WAY + mine):
                    self._changes.notify()
                    while self.outranked(mine):
                        await self._glance()
                await self._server.sync()  # another may have come while it still gave way
            elif self._is_first(mine):
                return
            else:
                await self._glance()

    async def wait_for_silence(self) -> None:
        while self.tickets():
            await self._glance()

    def outranked(self, mine: str) -> bool:
        tickets = self.tickets()
        return mine in tickets and max(tickets.values()) > tickets[mine]

    def tickets(self) -> dict[str, int]:
        """Each one's priority, oldest first."""
        return {
            each.context_id: int(ticket[1] or 0)
            for each in reversed(self._server.get_contexts())
            if (ticket := _TICKET.fullmatch(each.source)) and each.context_id.startswith("speech-")
        }

    def _is_first(self, mine: str) -> bool:
        tickets = self.tickets()
        if mine not in tickets:
            return True  # `confirm` will say so
        sources = {each.source for each in self._server.get_contexts()}
        older = list(tickets)[: list(tickets).index(mine)]
        return all(tickets[id_] < tickets[mine] and _GIVES_WAY + id_ in sources for id_ in older)

    async def _glance(self) -> None:
        await self._changes.wait(math.inf if self.tickets().keys() <= self._own else GLANCE_S)
