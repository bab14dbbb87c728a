"""The SHA-256 of assets, worked out once for each version of a file."""

import asyncio
import hashlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from karada_host.library.folders import Asset, version_of


class Hashes:
    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}
        self._lock = asyncio.Lock()

    def known(self, asset: Asset) -> str | None:
        version, digest = self._known.get(asset.path, (None, None))
        return digest if version == asset.version else None

    def compute(self, assets: Collection[Asset]) -> None:
        """Blocks. A file that has gone or changed since its scan is left without a hash."""
        for asset in assets:
            if self.known(asset) is None:
                with suppress(OSError), Path(asset.path).open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                    # By path, as the scan did: on Windows `fstat` may give another ctime.
                    if version_of(Path(asset.path).stat()) == asset.version:
                        self._known[asset.path] = asset.version, f"sha256:{digest}"

    async def ensure(self, assets: Collection[Asset]) -> None:
        if new := [asset for asset in assets if self.known(asset) is None]:
            async with self._lock:
                await asyncio.to_thread(self.compute, new)

    def keep_only(self, paths: set[str]) -> None:
        self._known = {path: entry for path, entry in self._known.copy().items() if path in paths}
