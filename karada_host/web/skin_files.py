"""The core's own routes: its health, and the files that viewers load."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from quart import Blueprint, Response

from karada_host.avatar.server import KaradaStateServer
from karada_host.errors import KaradaError
from karada_host.library.assets import Assets
from karada_host.library.library import Library
from karada_host.web.routes import endpoint, visit
from karada_host.web.send_file import send_file


def core_routes(
    library: Library, assets: Assets, avatars: Mapping[str, KaradaStateServer]
) -> Blueprint:
    routes = Blueprint("core", __name__)

    @routes.get("/healthz")
    @endpoint("public")
    async def health() -> dict[str, str]:
        """200 when the host is ready."""
        return {"status": "ok"}

    @routes.get("/skins/<path:file>")
    @endpoint("watch")
    async def skin_file(file: str) -> Response:
        """A model, clip, descriptor or preview."""
        return await serve(f"/skins/{file}")

    @routes.get("/animations/<path:file>")
    @endpoint("watch")
    async def clip_file(file: str) -> Response:
        """A clip or descriptor of the active skin."""
        return await serve(f"/animations/{file}")

    @routes.get("/avatars/<path:file>")
    @endpoint("watch")
    async def model_file(file: str) -> Response:
        """The model of the active skin."""
        return await serve(f"/avatars/{file}")

    def may_have(url: str) -> bool:
        return visit().role == "control" or any(each.uses_asset(url) for each in avatars.values())

    async def serve(path: str, looked_before: bool = False) -> Response:
        asset = library.locate(visit().server.skin.name, path)
        url = asset and assets.url(asset.url)
        if url and may_have(url) and (file := await asyncio.to_thread(assets.file, url)):
            with suppress(OSError):  # it was removed a moment ago
                return await send_file(file)
        if not looked_before and await library.refresh_if_shared():
            with suppress(KaradaError):  # another node may have switched skins a moment ago
                await visit().server.sync()
            return await serve(path, looked_before=True)
        raise KaradaError("there is no such model, clip, descriptor or preview", 404)

    return routes
