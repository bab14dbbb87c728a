"""Windows' rules for open files, names and paths, simulated."""

import errno
import os
from pathlib import Path

import pytest

from karada_host import KaradaError
from karada_plugins.kit import skin_writing
from karada_plugins.kit.file_names import check_name, tidy_name
from tests.plugins.uploads.calls import listed, refusal, tree, upload
from tests.support import skins


@pytest.fixture
def in_use(monkeypatch):
    """The files in this set cannot be replaced, removed or moved, nor can their folders."""
    held = set()

    def guarded(call):
        def guard(*paths, **options):
            if any(file.is_relative_to(path) for file in held for path in paths):
                raise PermissionError(errno.EACCES, "used by another process", str(paths[0]))
            return call(*paths, **options)

        return guard

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(skin_writing, "IN_USE_WAIT_S", 0)
    return held


async def test_a_clip_that_is_being_downloaded_holds_up_nothing_else(host, folder, in_use):
    await upload(host, upload_id="one")
    before = tree(folder)
    in_use.add(folder / "temp/one/animations/think/Wave.glb")
    for answer in (
        await upload(host, content=skins.clip(5), upload_id="one", descriptor={"fps": 24}),
        await host.http.delete("/api/animations/uploads/one"),
    ):
        status, cause = refusal(answer)
        assert (status, "is in use" in cause) == (409, True)
    assert tree(folder) == before
    assert (await upload(host, upload_id="two")).status_code == 201
    assert (await upload(host, "Bow.glb", upload_id="one")).status_code == 201
    in_use.clear()
    assert (await upload(host, content=skins.clip(5), upload_id="one")).status_code == 201


async def test_a_change_that_was_left_waiting_holds_up_none_and_undoes_none(host, folder, in_use):
    await upload(host, upload_id="one")
    clip = folder / "temp/one/animations/think/Wave.glb"
    skins.write(folder, {"temp/.karada-1.ready/one/animations/think/Wave.glb": 7})
    in_use.add(clip)
    assert (await upload(host, upload_id="two")).status_code == 201
    assert len(await listed(host)) == 2
    in_use.clear()
    await upload(host, content=skins.clip(9), upload_id="one")
    await upload(host, upload_id="three")
    assert (clip.read_bytes(), [*folder.rglob(".karada-*")]) == (skins.clip(9), [])


async def test_a_path_past_windows_limit_is_told_as_such(host, monkeypatch):
    opened = Path.open

    def open_short_paths(path, *arguments, **options):
        if len(str(path)) > 259:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(path))
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_short_paths)
    status, cause = refusal(await upload(host, f"{'a' * 170}.glb"))
    assert (status, "use a shorter name" in cause) == (400, True)


async def test_files_are_hashed_though_an_open_file_reports_another_ctime(start, monkeypatch):
    real = os.fstat

    class Changed:
        def __init__(self, handle):
            self.stat, self.st_ctime_ns = real(handle), 1

        def __getattr__(self, name):
            return getattr(self.stat, name)

    monkeypatch.setattr(os, "fstat", Changed)
    assert "/skins/Mika/model.glb" in await (await start()).assets.manifest()


@pytest.mark.parametrize(
    "name", ["CON", "nul.fbx", "Aux .fbx", "COM¹", "lpt9.a.b", "CONIN$", "a:stream", "end."]
)
def test_a_name_that_windows_reserves_is_refused_or_tidied(name):
    with pytest.raises(KaradaError):
        check_name("name", name)
    assert check_name("name", tidy_name(name, "clip"))
