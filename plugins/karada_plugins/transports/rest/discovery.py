"""What there is: avatars, states, clips, skins and files."""

from typing import Any, Literal

from pydantic import BaseModel
from quart import Blueprint

from karada_host import (
    Context,
    KaradaError,
    KaradaStateServer,
    State,
    UnknownStateError,
    endpoint,
    wire,
)

routes = Blueprint("discovery", __name__)


class AvatarInfo(BaseModel):
    name: str
    skin: str
    state: str


class Avatars(BaseModel):
    avatars: list[AvatarInfo]


class States(BaseModel):
    states: list[wire.StateInfo]


class Variants(BaseModel):
    loop: list[str]
    post: list[str]
    other: list[str]


class SkinInfo(BaseModel):
    name: str
    persona: dict[str, Any]
    has_model: bool
    has_animations: bool
    preview: str | None
    active: bool


class Activated(BaseModel):
    status: Literal["ok"] = "ok"
    skin: str


class FileInfo(BaseModel):
    hash: str
    size: int


class Manifest(BaseModel):
    version: Literal[1] = 1
    assets: dict[str, FileInfo]


class Holdings(BaseModel):
    has_assets: list[str] = []


class MissingFile(FileInfo):
    path: str


class Missing(BaseModel):
    missing: list[MissingFile]


def _state(server: KaradaStateServer, name: str) -> State:
    try:
        return server.state(name)
    except UnknownStateError as error:
        raise KaradaError(str(error), 404) from None


async def _files(ctx: Context, role: str) -> dict[str, FileInfo]:
    return {
        url: FileInfo(hash=entry.hash, size=entry.size)
        for url, entry in (await ctx.assets.manifest()).items()
        if role == "control" or any(each.uses_asset(url) for each in ctx.avatars.values())
    }


@routes.get("/api/karada/avatars")
@endpoint("watch")
async def avatars(ctx: Context) -> Avatars:
    """The avatars of this host. `?avatar=NAME` picks one on any route."""
    return Avatars(
        avatars=[
            AvatarInfo(name=name, skin=each.skin.name, **each.get_current_animation_state())
            for name, each in ctx.avatars.items()
        ]
    )


@routes.get("/api/karada/states")
@endpoint("watch")
async def states(server: KaradaStateServer) -> States:
    """The states that can be asked for."""
    return States(states=server.describe_states())


@routes.get("/api/karada/animations/<state>")
@endpoint("watch")
async def variants(server: KaradaStateServer, state: str) -> Variants:
    """A state's clips, by file name."""
    return Variants.model_validate(_state(server, state).variants())


@routes.get("/api/karada/animations/<state>/<file>/descriptor")
@endpoint("watch")
async def descriptor(server: KaradaStateServer, state: str, file: str) -> wire.Descriptor:
    """A clip's descriptor, or `{}` if it has none."""
    for clip in _state(server, state).clips:
        if clip.name.casefold() == file.casefold():
            return clip.descriptor or {}
    raise KaradaError(f"{state} has no clip {file[:200]!r}", 404)


@routes.get("/api/karada/skins")
@endpoint("watch")
async def skins(ctx: Context, server: KaradaStateServer, role: str) -> list[SkinInfo]:
    """The skins to choose from. A watcher gets only the names of those that are not worn."""
    trusted, worn = role == "control", server.skin
    return [
        SkinInfo(
            name=skin.name,
            persona=skin.persona if trusted else skin.public_persona if skin is worn else {},
            has_model=skin.model is not None,
            has_animations=skin.has_animations,
            preview=ctx.assets.url(skin.preview.url)
            if skin.preview and (trusted or skin is worn)
            else None,
            active=skin is worn,
        )
        for skin in ctx.assets.skins
    ]


@routes.post("/api/skins/<name>/activate")
@endpoint()
async def activate(server: KaradaStateServer, name: str) -> Activated:
    """Switch every viewer to this skin, and remember it."""
    return Activated(skin=(await server.activate_skin(name)).name)


@routes.get("/api/karada/assets/manifest")
@endpoint("watch")
async def manifest(ctx: Context, role: str) -> Manifest:
    """The hash and size of every file, by URL. A watcher gets those that an avatar wears."""
    return Manifest(assets=await _files(ctx, role))


@routes.post("/api/karada/assets/missing")
@endpoint("watch")
async def missing(ctx: Context, server: KaradaStateServer, role: str, body: Holdings) -> Missing:
    """The manifest's files, less those named by URL or by hash."""
    files = await _files(ctx, role)
    hashes = {url: each.hash for url, each in files.items()}
    urls = ctx.assets.not_held(hashes, body.has_assets, server.skin.name)
    return Missing(missing=[MissingFile(path=url, **dict(files[url])) for url in urls])
