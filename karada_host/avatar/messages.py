"""The envelope that everything sent to viewers travels in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

Payload = dict[str, Any]
Role = Literal["watch", "control"]
Audience = Literal["everyone", "controllers", "plugins"]
"""`plugins` reaches the listeners of every node, and no viewer."""

_PAYLOAD: TypeAdapter[Any] = TypeAdapter(Any)


@dataclass(frozen=True)
class Message:
    """`payload` has the `type`, and is shared by all who get it: do not change it."""

    payload: Payload
    audience: Audience = "everyone"
    session_id: str | None = None
    """Set if it is for this session alone."""
    _asker_id: str | None = field(default=None, repr=False)

    @property
    def type(self) -> str:
        """The payload's `type`."""
        return str(self.payload["type"])

    @cached_property
    def text(self) -> str:
        """The JSON, encoded once however many viewers there are."""
        try:
            return _PAYLOAD.dump_json(self.payload).decode()
        except ValueError:  # half a surrogate pair, which only an escape can carry
            return json.dumps(self.payload, separators=(",", ":"))


def as_payload(message: BaseModel | Mapping[str, Any]) -> Payload:
    if isinstance(message, BaseModel):
        payload = message.model_dump(mode="json")
    else:  # a round trip, so that what cannot be sent fails here, in its sender's hands
        payload = json.loads(json.dumps(dict(message), allow_nan=False))
    if not isinstance(payload.get("type"), str):
        raise ValueError('a message needs a "type"')
    return payload
