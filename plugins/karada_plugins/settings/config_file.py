"""Editing `karada.toml`: its comments, order, encoding and line ends stay as they are."""

import hashlib
import json
import os
import shutil
import tomllib
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from karada_host import KaradaError

NEW_FILE = "# Karada's config. The studio writes to it, and you may edit it too.\nversion = 1\n"


@dataclass(frozen=True)
class ConfigFile:
    """The file as it was at one moment. All of its methods block."""

    path: Path
    content: bytes
    """Empty where there is no file."""

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        try:
            return cls(path, path.read_bytes())
        except FileNotFoundError:
            return cls(path, b"")
        except OSError as error:
            raise KaradaError(f"{path}: {error.strerror}", 409) from None

    @property
    def revision(self) -> str:
        return hashlib.blake2s(self.content, key=_REVISION_KEY, digest_size=12).hexdigest()

    @cached_property
    def text(self) -> str:
        return self._decoded.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def _decoded(self) -> str:
        return self.content.decode(json.detect_encoding(self.content))

    def edited(self, plugins: Mapping[str, Any]) -> bytes:
        """The content with this as its `[plugins]`. Only what differs is touched."""
        import tomlkit  # slow to import, and most runs save nothing

        before = tomllib.loads(self.text)
        if plugins == before.get("plugins", {}):
            return self.content
        source = self.text.removesuffix("\n") + "\n" if self.text.strip() else NEW_FILE
        try:
            document = tomlkit.parse(source)
            after = tomllib.loads(source) | {"plugins": plugins}
            _update(document, before, before | {"plugins": plugins})
            text = document.as_string()
            faithful = _pruned(tomllib.loads(text)) == _pruned(after)
        except (ValueError, tomlkit.exceptions.TOMLKitError):
            faithful = False
        if not faithful:
            cause = "this change cannot be written without disturbing the rest: make it by hand"
            raise KaradaError(f"{self.path}: {cause}", 409)
        if "\r\n" in self._decoded:
            text = text.replace("\n", "\r\n")
        return text.encode(json.detect_encoding(self.content))

    def replace(self, content: bytes) -> None:
        """A kill at any point leaves the old content or the new. A link stays a link."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.new")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)  # of a save that was killed
            draft.touch(0o600, exist_ok=False)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            if ConfigFile.read(self.path) != self:
                raise KaradaError(f"{self.path} was edited meanwhile, so nothing was saved", 409)
            draft.replace(target)
        except OSError as error:
            raise KaradaError(f"{self.path} cannot be written: {error.strerror}", 507) from None
        finally:
            if os.path.lexists(draft):
                draft.unlink()


_REVISION_KEY = os.urandom(16)
"""So that a revision cannot be used to test guesses at a secret in the file."""


def _update(node: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del node[key]
    for key, value in new.items():
        before = old.get(key)
        if isinstance(before, dict) and isinstance(value, dict):
            if before != value:
                _update(node[key], before, value)
        elif isinstance(before, list) and isinstance(value, list):
            _update_list(node[key], before, value)
        elif before != value or type(before) is not type(value):
            node[key] = value


def _update_list(node: list[Any], old: list[Any], new: list[Any]) -> None:
    """In place, so that the items that stay keep their comments."""
    kept, dropped = 0, []
    for index, item in enumerate(old):
        if new[kept : kept + 1] == [item]:
            kept += 1
        else:
            dropped.append(index)
    for index in reversed(dropped):
        del node[index]
    for item in new[kept:]:
        node.append(item)


def _pruned(value: Any) -> Any:
    """An empty table means the same as none, and dotted keys cannot spell one."""
    if not isinstance(value, dict):
        return value
    return {key: each for key, each in ((k, _pruned(v)) for k, v in value.items()) if each != {}}
