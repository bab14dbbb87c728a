"""Reading what the avatar is doing."""

from typing import Any

from pydantic import BaseModel
from quart import Blueprint

from karada_host import KaradaStateServer, endpoint, wire

routes = Blueprint("state", __name__)


class Polled(BaseModel):
    state: str
    animation: str
    descriptor: wire.Descriptor | None
    animation_id: str


def _full(server: KaradaStateServer) -> wire.FullState:
    return wire.FullState(**server.get_full_state())


@routes.get("/api/karada/state")
@endpoint("watch")
async def full_state(server: KaradaStateServer) -> wire.FullState:
    """The full state."""
    return _full(server)


@routes.get("/api/karada/state/animation")
@endpoint("watch")
async def animation(server: KaradaStateServer) -> wire.AnimationInfo:
    """The clip that plays, and where in it the avatar is."""
    return _full(server).animation


@routes.get("/api/karada/state/model")
@endpoint("watch")
async def model(server: KaradaStateServer) -> wire.ModelInfo:
    """The model."""
    return _full(server).vrm_model


@routes.get("/api/karada/state/face")
@endpoint("watch")
async def face(server: KaradaStateServer) -> dict[str, float]:
    """The emotion values."""
    return _full(server).face_values


@routes.get("/api/karada/state/audio")
@endpoint("watch")
async def audio(server: KaradaStateServer) -> dict[str, Any]:
    """The audio that plays, or `{}`."""
    return server.get_current_audio() or {}


@routes.get("/api/animation_state")
@endpoint("watch")
async def polled(server: KaradaStateServer) -> Polled:
    """The state in brief, for viewers whose socket is down."""
    return Polled(**server.get_current_animation_state())
