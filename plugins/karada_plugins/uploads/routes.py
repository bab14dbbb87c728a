"""The routes, and the shapes of their answers."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel
from quart import Blueprint

from karada_host import (
    Context,
    Form,
    KaradaError,
    KaradaStateServer,
    UnknownStateError,
    endpoint,
)
from karada_plugins.kit.file_names import check_name
from karada_plugins.kit.skin_writing import discard
from karada_plugins.uploads import intake, meta
from karada_plugins.uploads.promotion import Promotion, promote
from karada_plugins.uploads.settings import Settings
from karada_plugins.uploads.upload_index import UploadIndex

LONGEST_STATE = 64

routes = Blueprint("uploads", __name__)


class UploadInfo(meta.Meta):
    expires_at: datetime | None


class Uploaded(BaseModel):
    status: Literal["ok"] = "ok"
    upload_id: str
    state: str
    filename: str
    url: str
    meta: UploadInfo


class Uploads(BaseModel):
    uploads: list[UploadInfo]
    promote: bool
    max_bytes: int


class Deleted(BaseModel):
    status: Literal["ok"] = "ok"
    upload_id: str


class Promoted(BaseModel):
    status: Literal["ok"] = "ok"
    skin: str
    promoted: list[str]


class SkinMade(BaseModel):
    status: Literal["ok"] = "ok"
    skin: str


@routes.post("/api/animations/upload")
@endpoint(status=201)
async def upload_clip(ctx: Context[Settings], server: KaradaStateServer, form: Form) -> Uploaded:
    """Try a clip out. A form: `file`, `state`, and perhaps `descriptor`, `tags`, `upload_id`."""
    state, upload_index = (
        _state(server, "state", form.fields.get("state", "")),
        ctx.service(UploadIndex),
    )
    clip = await upload_index.change(partial(intake.take_clip, ctx, form, state, server.now()))
    upload = meta.require(await upload_index.catch_up(), clip.parents[2].name)
    return Uploaded(
        upload_id=upload.meta.upload_id,
        state=state,
        filename=clip.name,
        url=_url(ctx, clip),
        meta=_info(ctx, upload),
    )


@routes.get("/api/animations/uploads")
@endpoint()
async def list_uploads(ctx: Context[Settings]) -> Uploads:
    """The uploads, newest first, with whether promotion is on and how large a file may be."""
    return Uploads(
        uploads=[_info(ctx, upload) for upload in await ctx.service(UploadIndex).catch_up()],
        promote=ctx.settings.promote,
        max_bytes=ctx.config.limits.upload_bytes,
    )


@routes.delete("/api/animations/uploads/<upload_id>")
@endpoint()
async def delete_upload(ctx: Context[Settings], upload_id: str) -> Deleted:
    """Remove an upload. If it shows, its state moves to another clip."""
    upload_index = ctx.service(UploadIndex)
    upload = meta.require(await upload_index.catch_up(), upload_id)
    await upload_index.change(partial(discard, ctx.assets.skins_dir, upload.folder))
    return Deleted(upload_id=upload.meta.upload_id)


@routes.post("/api/animations/promote")
@endpoint()
async def promote_upload(
    ctx: Context[Settings], server: KaradaStateServer, body: Promotion
) -> Promoted:
    """Copy an upload's clips and descriptors into a skin."""
    if not ctx.settings.promote:
        raise KaradaError(
            "promotion is off: set promote = true under [plugins.uploads] in karada.toml, "
            "or SYNTH_MATEENGINE_PROMOTE_ENABLED=1, and restart",
            403,
        )
    body.target_state = body.target_state and _state(server, "target_state", body.target_state)
    body.rename = body.rename and check_name("rename", body.rename)
    await ctx.assets.refresh()
    skin = ctx.assets.skin(body.target_skin)
    copy = partial(promote, ctx.assets.skins_dir, skin, body)
    clips = await ctx.service(UploadIndex).change(copy, skins=True)
    return Promoted(skin=skin.name, promoted=[_url(ctx, clip) for clip in clips])


@routes.post("/api/skins/upload")
@endpoint(status=201)
async def upload_model(ctx: Context[Settings], form: Form) -> SkinMade:
    """Make a new skin of a model. A form with `file`, and perhaps `name`."""
    folder = await ctx.service(UploadIndex).change(
        partial(intake.take_model, ctx, form), skins=True
    )
    return SkinMade(skin=folder.name)


def _state(server: KaradaStateServer, field: str, name: str) -> str:
    """The state of this name or alias. As with a skin's folder, any other name makes a new one."""
    try:
        name = server.state(name).name
    except UnknownStateError:
        name = name.casefold()
    if len(name := check_name(field, name)) > LONGEST_STATE:
        raise KaradaError(f"{field}: use at most {LONGEST_STATE} characters")
    return name


def _info(ctx: Context[Settings], upload: meta.Upload) -> UploadInfo:
    expires_at = upload.expires_at(ctx.settings.ttl_days)
    return UploadInfo.model_validate({**dict(upload.meta), "expires_at": expires_at})


def _url(ctx: Context[Settings], file: Path) -> str:
    return ctx.assets.url(f"/skins/{quote(file.relative_to(ctx.assets.skins_dir).as_posix())}")
