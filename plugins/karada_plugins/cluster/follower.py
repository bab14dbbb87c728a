"""What a node makes of the log: who is alive, who holds which post, and what has happened.

A post is an avatar or a once-only job, which one node holds at a time. Each new holder begins an
epoch. The log's records are `ask` (a command), `told` (its events and its answer), `held` (a
post's new holder), `copy` (an avatar's whole state) and `roll` (the nodes that are alive).

Every node reads the same records in the same order. A command names the epoch that it is for,
and only that epoch's leader takes it. So once the log shows a new epoch, an older command that
is still unanswered never will be, and can be sent again with no risk of being applied twice.
"""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping

from karada_host import KaradaError
from karada_host.link import Replica
from karada_plugins.cluster.asks import Ask, Asks
from karada_plugins.cluster.jobs import Jobs
from karada_plugins.cluster.leadership import Leadership
from karada_plugins.cluster.outbox import Outbox
from karada_plugins.cluster.store import Record, Snapshot, Write, record

log = logging.getLogger("karada.cluster")

AVATAR, JOB = "avatar/", "job/"
_VACANT = "", 0


class Follower:
    def __init__(self, node: str, outbox: Outbox, asks: Asks, now: Callable[[], float]) -> None:
        self._node, self._outbox, self._asks, self._now = node, outbox, asks, now
        self.jobs = Jobs(outbox)
        self.replicas: Mapping[str, Replica] = {}
        """By post."""
        self.leaderships: dict[str, Leadership] = {}
        self.nodes: set[str] | None = None
        """`None` while it is not known who is alive."""
        self.current = False
        """Whether it has read up to where it joined. Until then it only listens."""
        self.jobs_open = False
        """Whether it may take jobs: no node can still be running one from an earlier era."""
        self._posts: dict[str, tuple[str, int]] = {}

    def offers(self) -> list[Write]:
        return [Write("offer", post, 0, r.seq, r.dump()) for post, r in self.replicas.items()]

    async def adopt(self, snapshot: Snapshot) -> None:
        self.nodes, self._posts = snapshot.nodes, snapshot.posts
        for replica, (dump, *tail) in zip(self.replicas.values(), snapshot.copies, strict=True):
            replica.restore(dump, [json.loads(told)[2] for told in tail])
            await asyncio.sleep(0)

    def resume(self) -> None:
        self.current = True
        self._fill_vacancies()
        for post, (holder, _) in self._posts.items():
            if holder == self._node and post.startswith(JOB):  # it may have ended meanwhile
                self.jobs.release_unless_wanted(post)
        for ask in self._asks.waiting():
            self.send(ask)

    def suspend(self) -> None:
        """The last commits may not have arrived, so no leader here can be trusted again."""
        self.current = False
        for leadership in self.leaderships.values():
            leadership.end()
        self.leaderships.clear()

    def send(self, ask: Ask) -> None:
        post = AVATAR + ask.avatar
        if leadership := self.leaderships.get(post):
            leadership.handle(self._node, ask.number, ask.command)
        elif self.current:
            _, epoch = self._posts.get(post, _VACANT)
            text = record("ask", post, epoch, self._node, ask.number, ask.command)
            self._outbox.put(Write("say", text=text))

    def apply_for_jobs(self) -> None:
        if self.jobs_open:
            self._apply_for(self.jobs.wanted())

    def follow(self, records: list[Record]) -> None:
        moved: set[str] = set()
        for each in records:
            if moved and each[0] != "held":
                self._send_again(moved)
            match each:
                case ["ask", post, epoch, node, number, command]:
                    if (leadership := self.leaderships.get(post)) and leadership.epoch == epoch:
                        leadership.handle(node, number, command)
                case ["told", post, events, answer] if post in self.replicas:
                    if events:
                        self.replicas[post].follow(events)
                    if answer and answer[0] == self._node:
                        self._answered(*answer[1:])
                case ["held", post, node, epoch]:
                    self._on_held(post, node, int(epoch))
                    moved.add(post)
                case ["copy", post, dump] if post in self.replicas:
                    self.replicas[post].restore(dump)
                case ["roll", *nodes]:
                    self._on_roll(set(nodes))
        if moved:
            self._send_again(moved)

    def _answered(self, number: int, outcome: str | None, fault: str | None) -> None:
        cause = f"the avatar's owner failed on this command ({fault}): see that node's log"
        self._asks.answer(number, KaradaError(cause, 502) if outcome is None else outcome)

    def _on_held(self, post: str, node: str, epoch: int) -> None:
        self._posts[post] = node, epoch
        if leadership := self.leaderships.pop(post, None):
            leadership.end()
        ours = node == self._node
        if post.startswith(JOB):
            if not ours:
                self.jobs.revoke(post)
                self.apply_for_jobs()
            elif self.current:
                self.jobs.grant(post)
        elif ours and self.current:
            leader = self.replicas[post].lead(epoch, self._now())
            self.leaderships[post] = leadership = Leadership(
                post, epoch, leader, self._outbox, self._now
            )
            leadership.review()

    def _send_again(self, moved: set[str]) -> None:
        if taken := [post.removeprefix(AVATAR) for post in moved if post in self.leaderships]:
            names = ", ".join(sorted(taken)) if len(taken) <= 5 else f"{len(taken)} avatars"
            log.info("this node now owns %s", names)
        for ask in self._asks.waiting():
            if AVATAR + ask.avatar in moved:
                self.send(ask)
        moved.clear()

    def _on_roll(self, nodes: set[str]) -> None:
        before, self.nodes = self.nodes, nodes
        gone = (before or nodes) - nodes
        if self.current:
            for node in sorted(gone):
                log.info("node %s has gone", node)
            for leadership in self.leaderships.values() if gone else ():
                leadership.review()
            if gone or before is None:
                self._fill_vacancies()

    def _fill_vacancies(self) -> None:
        self._apply_for([post for post in self.replicas if post not in self.leaderships])
        self.apply_for_jobs()

    def _apply_for(self, posts: list[str]) -> None:
        if self.current and self.nodes is not None:
            for post in posts:
                holder, _ = self._posts.get(post, _VACANT)
                if holder == self._node or holder not in self.nodes:
                    self._outbox.put(Write("take", post))
