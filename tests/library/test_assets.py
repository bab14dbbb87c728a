"""Getting files to viewers: the manifest, HTTP, and binary frames on the socket."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tests.support import needs, skins
from tests.support.serving import serving, wait_for

MODEL, CLIP = "/skins/Mika/model.glb", "/skins/Mika/animations/idle/%E5%88%9D%E9%9F%B3%20%231.glb"
CLIP_FILE = "animations/idle/初音 #1.glb"
LARGE = skins.model(data=random.Random(4).randbytes(24 * 2**20))


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def overwrite_unnoticeably(file, data):
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # the system's file clock is coarse
        file.write_bytes(data)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def mika(tmp_path):
    files = {"model.glb": skins.model(), CLIP_FILE: 2, f"{CLIP_FILE}.json": {}, "notes.txt": "mine"}
    return skins.write(tmp_path / "skins" / "Mika", files | {"persona.json": {}})


@pytest.fixture
async def host(karada, mika):
    return await karada("rest", skins={"dir": mika.parent})


async def manifest(host):
    return (await host.http.get("/api/karada/assets/manifest")).json()["assets"]


async def test_every_entry_of_the_manifest_is_served_with_that_hash_and_size(host):
    entries = await manifest(host)
    assert {MODEL, CLIP, f"{CLIP}.json", "/skins/Kara/model.vrm"} <= entries.keys()
    for url, entry in entries.items():
        content = (await host.http.get(url)).content
        assert entry == {"hash": digest(content), "size": len(content)}


async def test_the_manifest_is_never_stale_even_with_no_file_events(host, mika):
    await manifest(host)
    overwrite_unnoticeably(mika / CLIP_FILE, skins.clip(9))
    skins.write(mika, {"animations/wave/Wave.glb": 1})
    (mika / "model.glb").unlink()
    entries = await manifest(host)
    assert entries[CLIP]["hash"] == digest(skins.clip(9))
    assert "/skins/Mika/animations/wave/Wave.glb" in entries
    assert MODEL not in entries


async def test_each_file_is_hashed_once_and_off_the_loop(host, mika, monkeypatch):
    hashed, file_digest = [], hashlib.file_digest

    def spy(file, algorithm):
        hashed.append((file.name, threading.current_thread()))
        return file_digest(file, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", spy)
    skins.write(mika, {"model.glb": skins.model("another")})
    await manifest(host)
    await manifest(host)
    names, threads = zip(*hashed, strict=True)
    assert len(names) == len(set(names))
    assert str(mika / "model.glb") in names
    assert threading.current_thread() not in threads


async def test_files_named_by_hash_or_by_url_are_not_missing(host):
    entries = await manifest(host)
    held = [entries[MODEL]["hash"], f"/skins/Mika/{CLIP_FILE}", f"{CLIP}.json", "nonsense"]
    answer = await host.http.post("/api/karada/assets/missing", json={"has_assets": held})
    missing = {each.pop("path"): each for each in answer.json()["missing"]}
    assert missing == {url: entry for url, entry in entries.items() if "/Mika/" not in url}


async def test_an_etag_holds_until_the_file_changes(host, mika):
    etag = (await host.http.get(CLIP)).headers["etag"]
    again = await host.http.get(CLIP, headers={"if-none-match": etag})
    assert (again.status_code, again.content) == (304, b"")
    overwrite_unnoticeably(mika / CLIP_FILE, skins.clip(9))
    changed = await host.http.get(CLIP, headers={"if-none-match": etag})
    assert (changed.status_code, changed.content) == (200, skins.clip(9))


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("0-0", slice(1)),
        ("4-11", slice(4, 12)),
        ("20-", slice(20, None)),
        ("-8", slice(-8, None)),
        ("20-99999", slice(20, None)),
    ],
)
async def test_a_range_gives_just_those_bytes(host, asked, part):
    whole = skins.clip()
    answer = await host.http.get(CLIP, headers={"range": f"bytes={asked}"})
    offsets = range(len(whole))[part]
    assert (answer.status_code, answer.content) == (206, whole[part])
    assert answer.headers["content-range"] == f"bytes {offsets[0]}-{offsets[-1]}/{len(whole)}"
    assert answer.headers["content-length"] == str(len(offsets))


async def test_a_range_past_the_end_is_refused(host):
    assert (await host.http.get(CLIP, headers={"range": "bytes=99999-"})).status_code == 416


async def test_a_download_resumes_only_if_the_file_is_the_same(host, mika):
    headers = {"range": "bytes=8-", "if-range": (await host.http.get(CLIP)).headers["etag"]}
    assert (await host.http.get(CLIP, headers=headers)).status_code == 206
    overwrite_unnoticeably(mika / CLIP_FILE, skins.clip(9))
    answer = await host.http.get(CLIP, headers=headers)
    assert (answer.status_code, answer.content) == (200, skins.clip(9))


@pytest.mark.parametrize(
    "path",
    [
        "/skins/Mika/notes.txt",
        "/skins/Mika/persona.json",
        "/skins/Mika/",
        "/skins/%2e%2e/own.glb",
        "/animations/..%2f..%2f..%2fown.glb",
        "/avatars/..%5c..%5cown.glb",
        "/skins/Mika/%00",
    ],
)
async def test_nothing_but_assets_is_served(host, tmp_path, path):
    skins.write(tmp_path, {"own.glb": 1})
    assert (await host.http.get(path)).status_code == 404


async def test_a_file_that_becomes_a_link_to_the_outside_is_no_longer_served(host, mika, tmp_path):
    skins.write(tmp_path, {"own.glb": 7})
    (mika / CLIP_FILE).unlink()
    (mika / CLIP_FILE).symlink_to(tmp_path / "own.glb")
    assert (await host.http.get(CLIP)).status_code == 404
    assert CLIP not in await manifest(host)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = skins.write(tmp_path_factory.mktemp("skins"), {"Mika/model.glb": LARGE})
    with serving("--skins", folder) as served:
        yield served


def frames(socket):
    while True:
        frame = socket.recv(60)
        yield frame if isinstance(frame, bytes) else json.loads(frame)


def hello(socket, held=()):
    socket.send(json.dumps({"type": "hello", "has_assets": list(held), "binary": True}))


def test_a_state_message_overtakes_a_file_that_is_under_way(served):
    with connect(served.ws_url, compression=None, max_queue=1, proxy=None) as socket:
        hello(socket)
        content, told_at = bytearray(), None
        for frame in frames(socket):
            if isinstance(frame, bytes):
                if not content:
                    served.http.post("/api/karada/face", json={"values": {"happy": 0.5}})
                content += frame
            elif frame["type"] == "vrm_face" and frame["values"]:
                told_at = len(content)
            elif frame["type"] == "asset_end":
                break
    assert (frame["url"], frame["hash"], digest(content)) == (MODEL, digest(LARGE), digest(LARGE))
    assert 0 < told_at < len(LARGE) / 2


def test_a_second_hello_starts_the_transfer_afresh_without_what_is_held(served):
    with connect(served.ws_url, compression=None, max_queue=1, proxy=None) as socket:
        hello(socket)
        stream, content = frames(socket), bytearray()
        next(frame for frame in stream if isinstance(frame, bytes))
        hello(socket, [digest(LARGE)])
        for frame in stream:
            if isinstance(frame, bytes):
                content += frame
            elif frame["type"] == "asset_begin":
                begun, content = frame, bytearray()
            elif frame["type"] == "asset_end" and frame["url"] != MODEL:
                break
    assert (frame["url"], len(content)) == (begun["url"], begun["size"])
    assert content == served.http.get(frame["url"]).content


@contextmanager
def example_client(served, cache, log):
    script = needs.ROOT / "docs/examples/socket_client.py"
    with log.open("w") as output:
        process = subprocess.Popen([sys.executable, script, served.ws_url, cache], stdout=output)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def test_the_example_client_fetches_each_file_in_use_once(served, tmp_path):
    cache, log = tmp_path / "cache", tmp_path / "log"
    entries = served.http.get("/api/karada/assets/manifest").json()["assets"]
    wanted = {each["hash"] for url, each in entries.items() if url.endswith((".vrma", ".glb"))}
    with example_client(served, cache, log):
        wait_for(lambda: len(list(cache.glob("*.bin"))) == len(wanted), "the files")
    assert {digest(file.read_bytes()) for file in cache.glob("*.bin")} == wanted
    with example_client(served, cache, log):
        wait_for(lambda: "files to fetch" in log.read_text(), "the second run")
    assert "\n0 files to fetch" in log.read_text()
