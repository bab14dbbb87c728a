"""Downloading a model's files from the Hugging Face hub, or from the mirror in `HF_ENDPOINT`."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx

from karada_host import KaradaError

__all__ = ["download"]

_HUB = "https://huggingface.co"
_TIMEOUT_S = 60
_CHUNK_BYTES = 1 << 20
_DRAFTS = ".download-"
_ABANDONED_S = 600


async def download(
    repository: str, name: str, folder: Path, progress: Callable[[float], None] | None = None
) -> Path:
    """The path of a repository's file in `folder`. It appears once whole, and is fetched once.

    `progress` is told how far it has come, from 0 to 1. A failure raises `KaradaError`, whose
    status is 404 if the hub has no such file.
    """
    file = folder / name
    if await asyncio.to_thread(file.is_file):
        return file
    hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
    url = f"{hub}/{quote(repository)}/resolve/main/{quote(name)}"
    failed = f"{name} of {repository} could not be downloaded"
    try:
        # Making a client reads the certificates, which takes a while.
        async with await asyncio.to_thread(_client) as http, http.stream("GET", url) as response:
            if response.status_code == 404:
                raise KaradaError(f"{failed}: the hub has no such file", 404)
            if response.status_code in (401, 403):
                cause = "check the name, and set HF_TOKEN if the model is private"
                raise KaradaError(
                    f"{failed}: the hub answered {response.status_code}; {cause}", 502
                )
            if not response.is_success or "html" in response.headers.get("content-type", ""):
                raise KaradaError(f"{failed}: the hub answered {response.status_code}", 502)
            await _save(response, file, progress)
    except httpx.HTTPError as error:
        raise KaradaError(f"{failed}: {str(error) or type(error).__name__}", 502) from None
    except OSError as error:
        raise KaradaError(f"{failed}: {error.strerror}", 507) from None
    return file


def _client() -> httpx.AsyncClient:
    token = os.environ.get("HF_TOKEN", "").strip()
    patience = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    return httpx.AsyncClient(
        headers={"authorization": f"Bearer {token}"} if token else None,
        timeout=max(_TIMEOUT_S, int(patience) if patience.isdecimal() else 0),
        follow_redirects=True,
    )


def _prepare(folder: Path) -> None:
    """Make the folder, and remove any download that a killed process left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    for draft in folder.glob(f"{_DRAFTS}*/*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_S:
                shutil.rmtree(draft.parent)


async def _save(
    response: httpx.Response, file: Path, progress: Callable[[float], None] | None
) -> None:
    size = int(response.headers.get("content-length", 0))
    await asyncio.to_thread(_prepare, file.parent)
    with tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=file.parent) as drafts:
        draft = Path(drafts, file.name)
        with await asyncio.to_thread(draft.open, "wb") as sink:
            async for chunk in response.aiter_bytes(_CHUNK_BYTES):
                await asyncio.to_thread(sink.write, chunk)
                if progress and size:
                    progress(min(1, response.num_bytes_downloaded / size))
        await asyncio.to_thread(draft.replace, file)
