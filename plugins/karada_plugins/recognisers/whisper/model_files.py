"""From the `model` setting to a folder that faster-whisper can load."""

import asyncio
import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path

from filelock import AsyncFileLock

from karada_host import KaradaError
from karada_plugins.kit.hub import download
from karada_plugins.recognisers.whisper.conversion import WEIGHTS, convert

SIZES = {
    **{
        f"{size}{variant}": f"openai/whisper-{size}{variant}"
        for size in ("tiny", "base", "small")
        for variant in ("", ".en")
    },
    # The larger ones come converted, since converting takes several times their size in memory.
    **{
        size: f"Systran/faster-whisper-{size}"
        for size in ("medium", "medium.en", "large-v2", "large-v3")
    },
    "turbo": "mobiuslabsgmbh/faster-whisper-large-v3-turbo",
}
MODEL = "model.bin"
"""The last file to appear in a folder, so a folder that has it is whole."""

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


async def model_folder(model: str, downloads: Path, progress: Callable[[float], None]) -> Path:
    """A model that is not on this machine is downloaded, and one for Transformers is converted."""
    repository = SIZES.get(model.lower())
    if not repository and (folder := await asyncio.to_thread(_existing_folder, model)):
        return await asyncio.to_thread(_from_folder, folder, downloads)
    if not (repository or _REPOSITORY.fullmatch(model)):
        raise KaradaError(
            "plugins.whisper.model is not a folder that exists, a name on the hub such as "
            f"openai/whisper-base, or one of {', '.join(SIZES)}"
        )
    repository = repository or model
    folder = downloads / repository.replace("/", "--")
    await asyncio.to_thread(downloads.mkdir, parents=True, exist_ok=True)
    async with AsyncFileLock(f"{folder}.lock"):  # two servers may share a data folder
        if not await asyncio.to_thread((folder / MODEL).is_file):
            await _download(repository, folder, progress)
    return folder


def _existing_folder(model: str) -> Path | None:
    path = Path(model).expanduser()
    path = path.parent if path.name in (MODEL, WEIGHTS) else path
    return path if path.is_dir() else None


def _from_folder(folder: Path, downloads: Path) -> Path:
    if (folder / MODEL).is_file():
        return folder
    if not (weights := folder / WEIGHTS).is_file():
        raise KaradaError(f"plugins.whisper.model: the folder has no {MODEL} and no {WEIGHTS}")
    identity = f"{weights.resolve()} {weights.stat().st_mtime_ns}".encode(errors="replace")
    converted = downloads / f"converted-{hashlib.sha256(identity).hexdigest()[:12]}"
    if not (converted / MODEL).is_file():
        convert(folder, converted)
    return converted


async def _download(repository: str, folder: Path, progress: Callable[[float], None]) -> None:
    progress(0)
    original = folder / "original"
    config = await download(repository, "config.json", original)
    if await asyncio.to_thread(_is_for_transformers, config):
        for name in ("generation_config.json", "tokenizer.json"):
            await download(repository, name, original)
        weights = await download(repository, WEIGHTS, original, progress)
        await asyncio.to_thread(convert, original, folder)
        await asyncio.to_thread(weights.unlink)
        return
    for name in ("config.json", "tokenizer.json"):
        await download(repository, name, folder)
    for name in ("vocabulary.txt", "vocabulary.json", "preprocessor_config.json"):
        try:
            await download(repository, name, folder)
        except KaradaError as error:
            if error.status != 404:  # each model has only some of these
                raise
    await download(repository, MODEL, folder, progress)


def _is_for_transformers(config: Path) -> bool:
    try:
        return "model_type" in json.loads(config.read_bytes())
    except (ValueError, TypeError):
        config.unlink()
        raise KaradaError("the hub sent a config.json that is not a model's", 502) from None
