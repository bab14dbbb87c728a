"""Showing that a voice agent in another process listens, thinks or speaks."""

import asyncio
import secrets
from contextlib import ExitStack
from typing import Literal

from karada_host.client import Client, Turn

Activity = Literal["idle", "listening", "thinking", "speaking"]

IDLE_AFTER_S = 0.4
"""Shorter gaps, such as the one between a tool's result and the next request, do not show."""
LISTEN_TTL_S = 60
LISTEN_PRIORITY = 11
"""Above `think` and `talk`, so that it shows over a reply that the user has paused."""


class Presence:
    """Follows an agent's activity on the avatar. No call waits or raises.

    Thinking and speaking are one turn, whose lease frees the body if the agent is killed.
    """

    def __init__(
        self, interface: str, url: str | None, token: str | None, avatar: str | None
    ) -> None:
        self.client = Client(url, token, avatar, timeout=0)
        self._interface = interface
        self._context_id = f"{interface}-{secrets.token_hex(4)}"
        self._showing: Activity = "idle"
        self._shown = ExitStack()
        self._turn: Turn | None = None
        self._timer: asyncio.TimerHandle | None = None

    def show(self, activity: Activity) -> None:
        """Show what the agent does now. Call it on the agent's event loop."""
        if activity == "idle":
            loop = asyncio.get_running_loop()
            self._timer = self._timer or loop.call_later(IDLE_AFTER_S, self.close)
            return
        self._cancel_timer()
        if activity == self._showing:
            return
        if activity == "speaking" and self._turn:
            self._turn.speaking()
        else:
            # The new state begins before the last one ends, so that idle never shows between them.
            last, self._shown = self._shown, ExitStack()
            self._begin(activity)
            last.close()
        self._showing = activity

    def close(self) -> None:
        """Free the body now."""
        self._cancel_timer()
        self._showing, self._turn = "idle", None
        self._shown.close()

    def _begin(self, activity: Activity) -> None:
        if activity == "listening":
            self._turn = None
            self.client.play_animation(
                "listen",
                loop=True,
                context_id=self._context_id,
                priority=LISTEN_PRIORITY,
                wait=True,
                ttl_s=LISTEN_TTL_S,
            )
            self._shown.callback(self.client.stop_animation, self._context_id)
        else:
            states = {"accepted": "talk"} if activity == "speaking" else None
            self._turn = self._shown.enter_context(self.client.turn(self._interface, states=states))
            if activity == "speaking":
                self._turn.speaking()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
