"""A turn's place on the server, which lapses unless it is renewed."""

from collections.abc import Mapping
from typing import Any

from karada_host.client._connection import Connection
from karada_host.errors import KaradaError

LEASE_S = 5.0
RENEW_S = 1.5

_TURNS = "/api/karada/turns"
_ENDS = ("finished", "failed")


class Lease:
    """`wanted` is the phase that the agent is in; `move` takes the server there."""

    def __init__(self, request: Mapping[str, object]) -> None:
        self.wanted = "accepted"
        self._request = {**request, "ttl_s": LEASE_S}
        self._id: str | None = None

    @property
    def open(self) -> bool:
        return self.wanted not in _ENDS

    def move(self, phase: str, line: Connection) -> dict[str, Any]:
        if self._id:
            try:
                return self._advance(phase, line)
            except KaradaError as error:
                if error.status != 404:
                    raise
                self._id = None  # the server has restarted, or the lease ran out in an outage
        if phase in _ENDS:
            return {}
        answer = line.request("POST", _TURNS, self._request)
        self._id = answer["id"]
        return answer if phase == answer["phase"] else self._advance(phase, line)

    def _advance(self, phase: str, line: Connection) -> dict[str, Any]:
        return line.request("PATCH", f"{_TURNS}/{self._id}", {"phase": phase})
