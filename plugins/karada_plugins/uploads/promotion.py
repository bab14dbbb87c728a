"""Copying an upload's clips into a skin, all or none. It blocks."""

from pathlib import Path

from pydantic import BaseModel

from karada_host import KaradaError, Skin, files
from karada_plugins.kit.file_names import clip_file_name
from karada_plugins.kit.skin_writing import Draft, changing
from karada_plugins.uploads import meta


class Promotion(BaseModel):
    upload_id: str
    target_skin: str
    target_state: str | None = None
    rename: str | None = None
    overwrite: bool = False


def promote(skins_dir: Path, skin: Skin, asked: Promotion) -> list[Path]:
    """Returns where the clips now are."""
    own = skin.path.parent == skins_dir
    # In a skin whose clips lie at its top, an `animations` folder would hide them.
    nested = any(each.name.casefold() == meta.ANIMATIONS for each in skin.path.glob("*"))
    inner = (meta.ANIMATIONS,) if nested or not skin.has_animations else ()
    with changing(skins_dir, skin.path if own else None) as draft:
        clips = meta.require(meta.read_uploads(skins_dir), asked.upload_id).clips()
        if not clips:
            raise KaradaError(f"the upload {asked.upload_id[:80]!r} holds no clip", 404)
        if asked.rename and len(clips) > 1:
            raise KaradaError(f"rename: the upload has {len(clips)} clips, which need a name each")
        if not own:
            _copy_packaged(skin, draft)
        place = inner if own else (skin.name, *inner)
        promoted = [
            _copy_clip(clip, draft, (*place, asked.target_state or state), asked)
            for state, clip in clips
        ]
        if len(set(promoted)) < len(promoted):
            raise KaradaError("target_state: two of the upload's clips have the same name", 409)
    return promoted


def _copy_clip(clip: Path, draft: Draft, place: tuple[str, ...], asked: Promotion) -> Path:
    try:
        name = clip_file_name(asked.rename or clip.name, files.read_clip(clip))
    except files.FileError as error:
        raise KaradaError(f"{clip.name}: {error}") from None
    for each in (name, f"{name}.json"):
        if draft.exists(*place, each) and not asked.overwrite:
            held = f"{asked.target_skin} already has {place[-1]}/{each}"
            raise KaradaError(f"{held}: give rename, or overwrite", 409)
    with clip.open("rb") as content:
        promoted = draft.write(*place, name, content=content)
    if descriptor := meta.descriptor_of(clip):
        with descriptor.open("rb") as content:
            draft.write(*place, f"{promoted.name}.json", content=content)
    else:  # one that described the clip that this replaces
        draft.remove(*place, f"{name}.json")
    return promoted


def _copy_packaged(skin: Skin, draft: Draft) -> None:
    """An installed package is never written to, so the user gets a copy, which takes its place."""
    for file in skin.path.rglob("*"):
        names = file.relative_to(skin.path).parts
        hidden = any(name.startswith((".", "__")) for name in names)
        inside = file.is_file() and file.resolve().is_relative_to(skin.path)
        if inside and not hidden and not draft.exists(skin.name, *names):
            with file.open("rb") as content:
                draft.write(skin.name, *names, content=content)
