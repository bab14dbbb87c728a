"""The library as plugins see it: skins, files and hashes, with the URLs that clients use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from karada_host.body.repertoire import State
from karada_host.body.scene import Model
from karada_host.library.folders import Asset, Problem, Skin
from karada_host.library.library import Library
from karada_host.library.urls import Urls


@dataclass(frozen=True)
class ManifestEntry:
    """One file of the manifest."""

    hash: str
    size: int


class Assets:
    """The skins and their files, as `ctx.assets` and `host.assets` give them."""

    def __init__(self, library: Library, urls: Urls) -> None:
        self._library, self._urls = library, urls

    @property
    def skins_dir(self) -> Path:
        """The folder of the user's own skins."""
        return self._library.scanner.skins_dir

    @property
    def skins(self) -> list[Skin]:
        """Every skin: the user's, then those that plugins ship."""
        return list(self._library.catalog.skins.values())

    @property
    def problems(self) -> list[Problem]:
        """The files that were skipped, each with its `path` and `cause`."""
        return self._library.catalog.problems

    def skin(self, name: str) -> Skin:
        """The skin of this name, in any letter case, or a `KaradaError`."""
        return self._library.skin(name)

    async def refresh(self) -> None:
        """Read the disk again, for a change that must show before you answer."""
        await self._library.refresh()

    async def swap_temporary_search_paths(self, old: Iterable[Path], new: Iterable[Path]) -> None:
        """Remove `old` and add `new`, the strongest first, at one stroke and off the loop."""
        await self._library.swap_temporary(old, new)

    async def manifest(self) -> dict[str, ManifestEntry]:
        """Every file's hash and size by URL, as the disk is now."""
        entries = (await self._library.manifest()).items()
        return {
            self.url(url): ManifestEntry(digest, asset.size) for url, (asset, digest) in entries
        }

    def url(self, path: str) -> str:
        """A path of this host, with the sub-path that it is served under."""
        return self._urls.public(path)

    def path(self, url: str) -> str:
        """The reverse of `url`."""
        return self._urls.local(url)

    def file(self, url: str) -> Path | None:
        """The file behind a URL, if it is an asset and no link now leads it astray."""
        if asset := self._find(url):
            file = Path(asset.path).resolve()
            return file if file.is_relative_to(asset.root) else None
        return None

    async def hash_of(self, url: str) -> str | None:
        """The `sha256:…` of the file behind a URL, or `None` if it is no asset."""
        if (asset := self._find(url)) is None:
            return None
        await self._library.hashes.ensure([asset])
        return self._library.hashes.known(asset)

    def missing(
        self, model: Model, states: Iterable[State], held: Iterable[str], skin: str = ""
    ) -> list[str]:
        """The URLs of a model and of the states' clips, less those `held` by URL or by hash."""
        library = self._library
        needed = {self.url(model.url): model.hash}
        for clip in (clip for state in states for clip in state.clips):
            needed[self.url(clip.url)] = library.hashes.known(library.catalog.assets[clip.url])
        return self.not_held(needed, held, skin)

    def not_held(
        self, hashes: Mapping[str, str | None], held: Iterable[str], skin: str = ""
    ) -> list[str]:
        """Of the URLs in `hashes`, those that `held` names neither by hash nor by a URL that would
        serve the file. `skin` is the worn one, within which `/avatars/…` and `/animations/…` lead.
        """

        def plain(name: str) -> str:
            path = unquote(self.path(name))
            asset = self._library.locate(skin, path)
            return unquote(asset.url) if asset else path

        has = set(map(plain, set(held)))
        return [url for url, hash_ in hashes.items() if has.isdisjoint((plain(url), hash_))]

    def _find(self, url: str) -> Asset | None:
        return self._library.catalog.find(unquote(self.path(url)))
