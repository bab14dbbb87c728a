"""`/api/piper/download`: fetching a voice from the studio, one at a time."""

import asyncio
import threading
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field
from quart import Blueprint

from karada_host import Context, KaradaError, endpoint
from karada_plugins.voices.piper.download import download


class Wanted(BaseModel):
    name: str = Field(max_length=100, description="Such as en_US-ljspeech-medium")


class Download(BaseModel):
    status: Literal["none", "downloading", "done", "failed"] = "none"
    name: str | None = None
    received_bytes: int = 0
    total_bytes: int = Field(0, description="0 while it is not known")
    error: str | None = None


def download_routes(ctx: Context) -> Blueprint:
    routes = Blueprint("piper", __name__)
    latest = Download()

    @routes.get("/api/piper/download")
    @endpoint("admin")
    async def progress() -> Download:
        """How the latest download of a voice stands."""
        return latest

    @routes.post("/api/piper/download")
    @endpoint("admin", status=202)
    async def start(body: Wanted) -> Download:
        """Start to download a voice into the data folder, unless it is there."""
        nonlocal latest
        if latest.status != "downloading":
            latest = Download(status="downloading", name=body.name)
            ctx.spawn(partial(_run, ctx, body.name, latest))
        elif latest.name != body.name:
            raise KaradaError(f"{latest.name} is still downloading", 409)
        return latest

    return routes


async def _run(ctx: Context, name: str, state: Download) -> None:
    stopped = threading.Event()

    def report(received: int, total: int) -> None:
        if stopped.is_set():
            raise KaradaError("Karada stopped")
        state.received_bytes, state.total_bytes = received, total

    try:
        model = await asyncio.to_thread(lambda: download(name, ctx.data_dir, report))
        state.status, state.name = "done", model.stem
    except (KaradaError, OSError) as error:
        state.status, state.error = "failed", str(error)
    finally:
        stopped.set()
