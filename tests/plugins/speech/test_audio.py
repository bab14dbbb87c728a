import asyncio
import io
import json
import os
import struct
import wave
from pathlib import Path

import numpy as np
import pytest

from karada_host.testing import until
from karada_plugins.speech import analysis
from tests.support.voices import audio_file, mouth_at, samples_of, silence, vowel

SECOND = audio_file(vowel("a", 1))


def sized(wav, size):
    return wav[:4] + struct.pack("<I", size) + wav[8:40] + struct.pack("<I", size) + wav[44:]


@pytest.mark.parametrize(
    ("kind", "subtype", "rate", "served"),
    [
        ("WAV", "PCM_16", 22_050, "audio/wav"),
        ("WAV", "FLOAT", 44_100, "audio/wav"),
        ("WAV", "ULAW", 8000, "audio/wav"),
        ("WAVEX", "PCM_24", 96_000, "audio/wav"),
        ("MP3", None, 44_100, "audio/mpeg"),
        ("OGG", "VORBIS", 32_000, "audio/flac"),
        ("OGG", "OPUS", 48_000, "audio/flac"),
        ("FLAC", None, 24_000, "audio/flac"),
    ],
)
async def test_the_content_decides_the_format(stage, kind, subtype, rate, served):
    stage = await stage()
    mono = np.concatenate([silence(0.5, rate), vowel("a", 0.5, rate), silence(0.5, rate)])
    audio = audio_file(np.c_[mono * 0, mono], rate=rate, kind=kind, subtype=subtype)
    answer = (await stage.upload(audio, "wrong.mp3", "audio/mpeg", text="<b>Ah</b>")).json()
    play = await stage.told("tts-play")
    assert (play["url"], play["text"]) == (answer["url"], "<b>Ah</b>")
    assert play["audio_duration_s"] == answer["audio_duration_s"] == pytest.approx(1.5, abs=0.01)
    shapes = [mouth_at(play["lipsync"], at)[0] for at in (0.45, 0.55, 0.95, 1.05)]
    assert shapes == ["sil", "aa", "aa", "sil"]
    fetched = await stage.http.get(play["url"])
    assert fetched.headers["content-type"] == served
    assert samples_of(fetched.content)[0].shape == (pytest.approx(1.5 * rate, rel=0.01), 2)


@pytest.mark.parametrize("size", [0, 2_000_000_000, 0xFFFFFFFF])
async def test_a_streamed_wav_lasts_as_long_as_its_sound(stage, size):
    stage = await stage()
    answer = (await stage.upload(sized(SECOND, size))).json()
    assert answer["audio_duration_s"] == 1
    with wave.open(io.BytesIO((await stage.http.get(answer["url"])).content)) as served:
        assert served.readframes(10**6) == SECOND[44:]


def piped_flac(samples):
    """An encoder that cannot seek back leaves the count of samples and the checksum at zero."""
    flac = audio_file(samples, kind="FLAC")
    return flac[:21] + bytes([flac[21] & 0xF0]) + bytes(20) + flac[42:]


def piped_mp3(samples):
    """Or it leaves out the frame that gives the length of a variable bitrate."""
    mp3 = audio_file(samples, kind="MP3", bitrate_mode="VARIABLE", compression_level=0.3)
    return mp3[mp3.index(mp3[:2], mp3.index(b"Xing")) :]


@pytest.mark.parametrize("piped", [piped_flac, piped_mp3])
async def test_audio_that_was_piped_lasts_as_long_as_its_sound(stage, piped):
    noise = np.random.default_rng(0).uniform(-1, 1, 8000)
    answer = await (await stage()).upload(piped(np.r_[noise, vowel("a", 1), silence(2.5)]))
    assert answer.json()["audio_duration_s"] == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (b"", "is empty"),
        (SECOND[:44], "is empty"),
        (SECOND[:20], "damaged"),
        (b"not audio at all" * 99, "WAV, MP3, Ogg or FLAC"),
        (b"\0\0\0\x20ftypM4A " + bytes(99), "M4A"),
        (b'{"error": "no"}', "JSON"),
        (audio_file(silence(9, 100), rate=100), "100 samples a second"),
    ],
    ids=range(7),
)
async def test_bad_audio_is_refused_by_name_and_stores_nothing(stage, audio, cause):
    stage = await stage(speech={"max_queue": 1})
    refusal = await stage.upload(audio, "初音.wav")
    assert refusal.status_code == 400
    assert refusal.json()["error"].startswith("初音.wav: ")
    assert cause in refusal.json()["error"]
    assert not list(stage.host.config.skins_dir.glob(".speech/*"))
    assert (await stage.upload(SECOND)).status_code == 200


async def test_audio_that_is_too_long_names_the_limit(stage):
    refusal = await (await stage(speech={"max_audio_s": 0.5})).upload(SECOND)
    assert refusal.status_code == 413
    assert "plugins.speech.max_audio_s" in refusal.json()["error"]


async def test_stored_audio_is_bounded_and_its_room_comes_back(stage):
    stage = await stage(speech={"total_bytes": 2 * len(SECOND)})
    answers = [await stage.upload(SECOND) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 413]
    assert "plugins.speech.total_bytes" in answers[2].json()["error"]
    await stage.advance(70)
    await until(lambda: not list(stage.host.config.skins_dir.glob(".speech/*")))
    assert (await stage.upload(SECOND)).status_code == 200


@pytest.mark.parametrize("samples", [[0.5], [np.nan, np.inf, 9] * 999, [0] * 9999, [0.3] * 9999])
async def test_odd_samples_give_a_sound_timeline(stage, samples):
    stage = await stage()
    await stage.upload(audio_file(np.array(samples, "f"), subtype="FLOAT"))
    keys = (await stage.told("tts-play"))["lipsync"]["visemes"]
    assert all(0 <= weight <= 1 for _, _, weight in keys)
    assert keys[-1][1:] == ["sil", 0]


async def test_the_same_file_twice_plays_twice_in_turn_with_text(stage):
    stage = await stage()
    await stage.upload(SECOND)
    await stage.say("Between.")
    await stage.upload(SECOND)
    await stage.advance(9)
    assert stage.captions == [None, "Between.", None]
    assert stage.plays[0]["url"] != stage.plays[2]["url"]
    assert stage.viewer.states == ["idle", "talk", "idle"]


async def test_watchers_fetch_audio_in_ranges_under_a_sub_path_but_cannot_speak(stage):
    stage = await stage(server={"token": "secret-1", "view_token": "secret-2", "root_path": "/k"})
    stage.http.headers["Authorization"] = "Bearer secret-1"
    url = (await stage.upload(SECOND)).json()["url"]
    assert url.startswith("/k/api/karada/audio/")
    assert (await stage.told("tts-play"))["url"] == url
    stage.http.headers["Authorization"] = "Bearer secret-2"
    part = await stage.http.get(url, headers={"Range": "bytes=44-99"})
    assert (part.status_code, part.content) == (206, SECOND[44:100])
    assert (await stage.http.post("/api/karada/say", json={"text": "a"})).status_code in (401, 403)
    assert (await stage.http.get("/api/karada/audio/..%2Fsecret.wav")).status_code == 404
    del stage.http.headers["Authorization"]
    assert (await stage.http.get(url)).status_code == 401


@pytest.mark.parametrize("interrupted", [False, True])
async def test_audio_is_removed_a_minute_after_it_is_played_or_dropped(stage, interrupted):
    stage = await stage()
    urls = [(await stage.upload(SECOND)).json()["url"] for _ in range(4)]
    if interrupted:
        await stage.http.delete("/api/karada/audio")
    await stage.advance(55)
    assert (await stage.http.get(urls[0])).status_code == 200
    await stage.advance(15)
    await until(lambda: not list(stage.host.config.skins_dir.glob(".speech/*")))
    assert (await stage.http.get(urls[0])).status_code == 404


async def test_stopping_and_starting_clear_old_audio_but_not_another_nodes(stage, tmp_path):
    folder = tmp_path / "skins" / ".speech"
    folder.mkdir(parents=True)
    crashed, others = folder / f"{'a' * 32}.wav", folder / f"{'b' * 32}.wav"
    crashed.touch()
    others.touch()
    os.utime(crashed, (0, 0))
    stage = await stage(skins={"dir": folder.parent})
    await until(lambda: not crashed.exists())
    await stage.upload(SECOND)
    await stage.host.__aexit__()
    assert list(folder.iterdir()) == [others]


async def test_audio_plays_though_the_skins_folder_cannot_be_written(stage, tmp_path):
    (tmp_path / "skins").mkdir()
    (tmp_path / "skins" / ".speech").touch()
    stage = await stage(skins={"dir": tmp_path / "skins"})
    answer = await stage.http.post("/api/karada/audio", files={"file": ("a.wav", SECOND)})
    assert (await stage.http.get(answer.json()["url"])).content == SECOND


@pytest.mark.parametrize("kind", ["WAV", "MP3", "OGG", "FLAC", "streamed WAV", "tagged MP3"])
@pytest.mark.parametrize("last_rate", [16_000, 44_100])
async def test_whole_files_end_to_end_are_one_sound(stage, kind, last_rate):
    files = [
        audio_file(vowel(name, 0.5, rate), rate=rate, kind=kind.split()[-1])
        for name, rate in (("a", 16_000), ("u", 16_000), ("a", last_rate))
    ]
    if kind == "streamed WAV":
        files = [sized(file, 0xFFFFFFFF) for file in files]
    elif kind == "tagged MP3":
        files = [b"ID3\4\0\0\0\0\0\x14" + bytes(20) + file + b"TAG" + bytes(125) for file in files]
    stage = await stage()
    answer = (await stage.upload(b"".join(files))).json()
    assert answer["audio_duration_s"] == pytest.approx(1.5, abs=0.01)
    samples, rate = samples_of((await stage.http.get(answer["url"])).content)
    assert len(samples) / rate == pytest.approx(1.5, abs=0.01)
    lipsync = (await stage.told("tts-play"))["lipsync"]
    assert [mouth_at(lipsync, at)[0] for at in (0.25, 0.75, 1.25)] == ["aa", "ou", "aa"]


async def test_the_last_bytes_of_a_sound_can_be_asked_for(stage):
    stage = await stage()
    url = (await stage.upload(SECOND)).json()["url"]
    part = await stage.http.get(url, headers={"Range": "bytes=-8"})
    assert (part.status_code, part.content) == (206, SECOND[-8:])


async def test_a_joiner_gets_a_long_sounds_timeline_once(stage):
    stage = await stage()
    await stage.upload(audio_file(np.tile(vowel("a", 1), 61)))
    await stage.told("tts-play")
    assert json.dumps(stage.host.viewer("watch").messages).count('"visemes"') == 1
    assert stage.server.get_current_audio()["lipsync_data"]["visemes"]


async def test_memory_does_not_grow_with_the_uploads_that_wait(stage, monkeypatch):
    held, peaks, decode = [], [], analysis.decode

    def counted(data, max_s):
        held.append(data)
        peaks.append(len(held))
        try:
            return decode(data, max_s)
        finally:
            held.pop()

    monkeypatch.setattr(analysis, "decode", counted)
    stage = await stage()
    await stage.run(0)
    answers = await asyncio.gather(*(stage.upload(SECOND) for _ in range(12)))
    assert ({answer.status_code for answer in answers}, max(peaks)) == ({200}, 1)


async def test_a_file_that_windows_holds_open_is_removed_later(stage, monkeypatch):
    stage = await stage()
    refused = []

    def in_use(file):
        refused.append(error := PermissionError())
        error.winerror = 32
        raise error

    await stage.upload(SECOND)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", in_use)
        await stage.advance(70)
        await until(lambda: refused)
    await stage.upload(SECOND)
    await stage.advance(70)
    await until(lambda: not list(stage.host.config.skins_dir.glob(".speech/*")))
