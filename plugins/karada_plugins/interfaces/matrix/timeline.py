"""Which of a sync's events are new. The first sync and each join bring old ones too."""

from collections import deque
from typing import Any
from uuid import uuid4

import nio

EVENTS_A_SYNC = 100
REMEMBERED_EVENTS = 1000


class Timeline:
    def __init__(self, user_id: str) -> None:
        self._user_id = user_id
        self.started = False
        self._joined: set[str] = set()
        self._invited: set[str] = set()
        self._seen: deque[str] = deque(maxlen=REMEMBERED_EVENTS)

    def next_filter(self) -> dict[str, object]:
        """Rooms' events, and nobody's presence, typing or receipts."""
        # Synapse answers a repeated request from a cache. After a quick restart the first sync
        # would be the last run's, and all since then would look new. So no two are alike.
        nothing = {"not_types": ["*"] if self.started else ["*", uuid4().hex]}
        timeline = {"limit": EVENTS_A_SYNC if self.started else 1}
        room = {"timeline": timeline, "ephemeral": nothing, "account_data": nothing}
        return {"presence": nothing, "account_data": nothing, "room": room}

    def news(self, sync: Any) -> list[tuple[str, Any]]:
        """Others' messages that the bot was there for, each once, with its room's id."""
        news = []
        self._joined -= sync.rooms.leave.keys()
        for room_id, room in sync.rooms.join.items():
            events = room.timeline.events
            start = 0 if room_id in self._joined else self._arrival(room_id, events)
            self._joined.add(room_id)
            self._invited.discard(room_id)
            for index, event in enumerate(events):
                if not isinstance(
                    event, nio.RoomMessage | nio.RoomEncryptedMedia | nio.MegolmEvent
                ):
                    continue
                if event.sender != self._user_id and event.event_id not in self._seen:
                    self._seen.append(event.event_id)
                    if self.started and index >= start:
                        news.append((room_id, event))
        if self.started:
            self._invited |= sync.rooms.invite.keys()
        self.started = True
        return news

    def _arrival(self, room_id: str, events: list[Any]) -> int:
        """Where the bot came in. Clients send a direct chat's first message with the invitation."""
        last = {
            event.membership: index
            for index, event in enumerate(events)
            if isinstance(event, nio.RoomMemberEvent)
            and event.state_key == self._user_id
            and event.membership != event.prev_membership
        }
        joined = last.get("join", 0)
        return last.get("invite", joined) if room_id in self._invited else joined
