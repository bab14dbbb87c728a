"""The seam between an avatar's API and the one machine that decides for it.

By default that machine is in this process. A plugin that keeps avatars across processes
returns a `Link` from `karada_link`. It moves commands, outcomes, events and dumps as opaque
text, and need know nothing of what they say.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol, runtime_checkable

__all__ = ["Leader", "Link", "Replica"]


class Leader(Protocol):
    """A private copy of an avatar, which decides. Its events show only once followed."""

    @property
    def seq(self) -> int:
        """That of its last event."""

    def handle(self, command: str, now: float) -> tuple[str, str | None]:
        """The outcome, and the events if there are any."""

    def tick(self, now: float) -> str | None:
        """The events of the deadlines that have passed, if there are any."""

    def review(self, now: float) -> str | None:
        """Call it first, and whenever a node has gone. It ends what that node held."""

    def next_deadline(self) -> float | None:
        """When to `tick`. Any other call may change it."""

    def dump(self) -> str:
        """The whole avatar, for a replica to `restore`."""


class Replica(Protocol):
    """One avatar as this process knows it: what getters read and viewers see."""

    @property
    def seq(self) -> int:
        """That of the last event followed. Of two copies, the one with the higher is newer."""

    def follow(self, events: str) -> None:
        """Take in a leader's events, and tell viewers of each."""

    def dump(self) -> str:
        """The whole avatar, for another replica to `restore`."""

    def restore(self, dump: str, since: Sequence[str] = ()) -> None:
        """Become the dumped avatar after the events `since`. Viewers hear only what differs."""

    def lead(self, epoch: int, now: float) -> Leader:
        """A leader that carries on from here."""


@runtime_checkable
class Link(Protocol):
    """Carries commands to whichever process decides, and its events back to all."""

    node: str
    """This process's name, unique among all that ever ran, with no `/`."""

    def running(
        self, replicas: Mapping[str, Replica], reread: Callable[[], Awaitable[None]]
    ) -> AbstractAsyncContextManager[object]:
        """Keep the replicas up to date while the host runs. `reread` reads the skins again."""

    def submit(self, avatar: str, command: str) -> Awaitable[str]:
        """Send a command at once, in order, whether or not the outcome is awaited.

        By the time that the outcome arrives, the replica has followed the command's events.
        Only awaiting it raises: a `KaradaError` with status 503, while the link is down.
        """

    def now(self) -> float:
        """The Unix time that all nodes agree on."""

    def leads(self, avatar: str) -> bool:
        """Whether this node decides for the avatar."""

    def alive(self, node: str) -> bool:
        """False once a node is known to be gone: its sockets' and turns' contexts then end."""

    def saw(self, files: str) -> None:
        """This node has read the skins folder, whose content `files` sums up.

        Nodes that saw something else must `reread` before they take its next command.
        """

    async def once(self, job: str, work: Callable[[], Awaitable[object]]) -> None:
        """Run `work` while this node is the only one to, until it returns or raises."""
