"""Changing the skins folder so that a crash at any point leaves the old state or the new.

A change is drafted in a hidden folder beside its target. Renaming that folder to `….ready`
commits it, and its files are then moved into place. After a crash `recover` discards what was
only drafted, and finishes what was committed.
"""

import errno
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from karada_host import KaradaError

LOCK_WAIT_S = 60
UPLOADS_FOLDER = "temp"

_DRAFT = ".karada-"
_READY = ".ready"
_CHUNK_BYTES = 256 * 1024


class Draft:
    """A change to `folder` in the making. Paths are relative to it, and match in any case."""

    def __init__(self, skins_dir: Path, folder: Path, staging: Path) -> None:
        self._skins_dir, self._folder, self._staging = skins_dir, folder, staging

    def exists(self, *names: str) -> bool:
        """Whether there is, or will be, something at this path."""
        path = self._spelt(names)
        return os.path.lexists(self._folder / path) or (self._staging / path).exists()

    def write(self, *names: str, content: bytes | IO[bytes]) -> Path:
        """Add or replace a file, and return where it will be. Empty content removes it."""
        path = self._spelt(names)
        target, staged = self._folder / path, self._staging / path
        if target.is_dir() or any(each.is_file() for each in target.parents):
            raise KaradaError(f"a file or folder is in the way of {path.as_posix()}", 409)
        if not os.access(next(filter(Path.exists, target.parents)), os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))  # before it is committed
        staged.parent.mkdir(parents=True, exist_ok=True)
        with staged.open("wb") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file, _CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())
        return target

    def remove(self, *names: str) -> None:
        """Remove a file, if it is there."""
        path = self._spelt(names)
        (self._staging / path).unlink(missing_ok=True)
        if os.path.lexists(self._folder / path):
            self.write(*names, content=b"")

    def _spelt(self, names: tuple[str, ...]) -> Path:
        path = Path()
        for name in names:
            if name in ("", ".", "..") or Path(name).name != name:
                raise KaradaError(f"{name[:80]!r} is not the name of a file or folder")
            there = (*_entries(self._folder / path), *_entries(self._staging / path))
            same = (each.name for each in there if _key(each.name) == _key(name))
            path /= next(same, name)
            _confine(self._folder / path, self._skins_dir)
        return path


@contextmanager
def changing(skins_dir: Path, folder: Path | None = None) -> Iterator[Draft]:
    """Draft a change to the skins folder, or to a `folder` directly in it. It blocks.

    All of the change is made when the block ends, or none if it raises. Meanwhile no other
    process or thread changes the skins folder in this way, so checks made within stay true.
    """
    skins_dir = skins_dir.resolve()
    folder = folder or skins_dir
    with _locked(skins_dir):
        _confine(folder, skins_dir)
        _finish(folder, skins_dir)
        staging = folder / f"{_DRAFT}{secrets.token_hex(6)}"
        try:
            yield Draft(skins_dir, folder, staging)
            if staging.exists():
                for path, _, _ in os.walk(staging):
                    _sync(Path(path))
                staging.rename(staging.with_name(staging.name + _READY))
                _sync(folder)
        finally:
            _finish(folder, skins_dir)


def discard(skins_dir: Path, folder: Path) -> None:
    """Remove a whole folder at one stroke. It needs no free space."""
    skins_dir = skins_dir.resolve()
    with _locked(skins_dir):
        _confine(folder.parent, skins_dir)
        _finish(folder.parent, skins_dir)
        with suppress(FileNotFoundError):
            folder.rename(folder.with_name(f"{_DRAFT}{secrets.token_hex(6)}"))
        _finish(folder.parent, skins_dir)


def recover(skins_dir: Path) -> bool:
    """Finish or discard the changes that a crash interrupted, and say whether there were any."""
    skins_dir = skins_dir.resolve()
    folders = (skins_dir, *_entries(skins_dir))
    interrupted = [each for each in folders if _inside(each, skins_dir) and _drafts(each)]
    for folder in interrupted:
        with _locked(skins_dir):
            _finish(folder, skins_dir)
    return bool(interrupted)


def start_skin(draft: Draft, name: str, model: IO[bytes], suffix: str) -> Path:
    """Draft a new skin around a model, and return its folder. It never replaces one."""
    if _key(name) == UPLOADS_FOLDER:
        raise KaradaError(f"a skin cannot be named {name!r}: uploads are kept there")
    if draft.exists(name):
        raise KaradaError(f"there is already a skin named {name!r}: choose another name", 409)
    return draft.write(name, f"model{suffix}", content=model).parent


@contextmanager
def _locked(skins_dir: Path) -> Iterator[None]:
    import filelock  # slow to import, and most runs write nothing

    try:
        skins_dir.mkdir(parents=True, exist_ok=True)
        _confine(lock := skins_dir / ".karada.lock", skins_dir)
        with filelock.FileLock(lock, timeout=LOCK_WAIT_S):
            yield
    except filelock.Timeout:
        raise KaradaError(
            "another process is writing to the skins folder: try again", 503
        ) from None
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "its disk is full; free some space" if full else error.strerror or str(error)
        raise KaradaError(f"the skins folder cannot be written to: {cause}", 507) from None


def _finish(folder: Path, skins_dir: Path) -> None:
    for staging in _drafts(folder):
        if staging.name.endswith(_READY):
            _move_in(staging, folder, skins_dir)
        shutil.rmtree(staging, ignore_errors=True)


def _move_in(source: Path, folder: Path, skins_dir: Path) -> None:
    """It can be run again after a crash. A descriptor goes before its clip, which sorts first."""
    for staged in sorted(_entries(source), reverse=True):
        target = folder / staged.name
        if staged.is_symlink() or not _inside(target, skins_dir):
            continue
        if staged.is_dir() and target.is_dir():
            _move_in(staged, target, skins_dir)
        elif staged.is_dir() or staged.stat().st_size:
            staged.replace(target)
        else:
            target.unlink(missing_ok=True)
    _sync(folder)


def _drafts(folder: Path) -> list[Path]:
    named = (each for each in _entries(folder) if each.name.startswith(_DRAFT))
    return [each for each in named if each.is_dir() and not each.is_symlink()]


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _readable(name: str) -> str:
    """The same text whatever the locale, and however macOS composed it."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "replace"))


def _key(name: str) -> str:
    return _readable(name).casefold()


def _inside(path: Path, skins_dir: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(skins_dir)


def _confine(path: Path, skins_dir: Path) -> None:
    if not _inside(path, skins_dir):
        name = _readable(path.name)
        raise KaradaError(f"{name} links to a place outside the skins folder: remove the link", 403)


def _sync(folder: Path) -> None:
    """Make a folder's entries outlast a power cut, where the system offers that."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
