"""A request for a state: its arguments are checked, and it becomes a claim on the body."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from karada_host import wire
from karada_host.avatar.runner import Runner
from karada_host.body.claims import Claim
from karada_host.body.commands import Play
from karada_host.body.repertoire import IDLE
from karada_host.errors import KaradaError, UnknownStateError, explain

_adapter = cache(TypeAdapter[Any])
_random = random.Random()  # its own, since a program may seed the shared one alike on each node


@dataclass(frozen=True)
class PlayResult:
    """True unless the request was outranked, when `reason` says by what."""

    status: Literal["ok", "rejected"]
    state: str
    context_id: str
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.status == "ok"


async def play(
    runner: Runner,
    options: Mapping[str, Any],
    source: str,
    default_id: str,
    asker: str | None,
    owner: str | None = None,
) -> PlayResult:
    """`options` are the fields of a `wire.Action`."""
    action = checked("", wire.Action, options)
    try:
        state = runner.state(action.state)
    except UnknownStateError:
        if not await runner.library.refresh_if_shared():
            raise
        state = runner.state(action.state)
    new_id = fresh_id(state.name)
    claim = Claim(
        new_id if action.gesture else action.context_id or default_id,
        state.name,
        state.priority if action.priority is None else action.priority,
        source,
        action.loop,
        action.gesture and state.name != IDLE,
        owner,
        action.ttl_s or 0,
        caller=default_id if action.gesture and not action.context_id else None,
    )
    command = Play(claim, action.wait, None if action.context_id else new_id, asker=asker)
    outcome = await runner.submit(command)
    if outcome.status == "full":
        raise runner.too_many_contexts()
    status: Any = outcome.status
    return PlayResult(status, state.name, outcome.claim or claim.id, outcome.reason)


def fresh_id(prefix: str) -> str:
    return f"{prefix}-{_random.getrandbits(32):08x}"


def checked(name: str, kind: Any, value: object) -> Any:
    """`value` as the type `kind`, or a `KaradaError` that names the argument."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise KaradaError(f"{name}: {explain(error)}".removeprefix(": ")) from None
