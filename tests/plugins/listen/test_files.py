"""Files' words, the models' status, and the settings."""

import asyncio
import io
import struct

import av
import numpy as np
import pytest

from karada_host import KaradaError
from karada_host.testing import until
from karada_plugins.listen.settings import Settings
from tests.plugins.listen.stage import Ears
from tests.support.voices import audio_file, silence, vowel


def encoded(kind, codec, layout="mono"):
    file = io.BytesIO()
    with av.open(file, "w", kind) as container:
        stream = container.add_stream(codec, 48_000, layout=layout)
        samples = vowel("a", 1, 48_000).astype(np.float32)[None]
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.sample_rate = 48_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


async def test_every_usual_kind_of_file_gives_its_words_and_is_not_answered(stage):
    await stage.start()
    kinds = [("wav", "pcm_s24le", "stereo"), ("mp3", "mp3"), ("ogg", "libopus"), ("flac", "flac")]
    for kind in [*kinds, ("webm", "libopus"), ("mp4", "aac", "stereo")]:
        assert (await stage.post(encoded(*kind), "blob")).json() == {"text": "Hello there."}
        assert len(stage.ears.heard[-1]) / 16_000 == pytest.approx(1, abs=0.1)
    assert stage.talker.prompts == []


async def test_a_title_that_is_not_utf8_does_no_harm(stage):
    await stage.start()
    file, title = encoded("wav", "pcm_s16le"), "café!\0".encode("cp1252")
    info = b"INFOINAM" + struct.pack("<I", len(title)) + title
    body = file[8:] + b"LIST" + struct.pack("<I", len(info)) + info
    tagged = b"RIFF" + struct.pack("<I", len(body)) + body
    assert (await stage.post(tagged)).json() == {"text": "Hello there."}


async def test_silence_is_left_out_of_what_the_recogniser_gets(stage):
    await stage.start()
    assert (await stage.post(audio_file(silence(3)))).json() == {"text": ""}
    assert stage.ears.heard == []
    await stage.post(audio_file(silence(5), vowel("a", 1), silence(9), vowel("a", 1)))
    assert len(stage.ears.heard[0]) / 16_000 == pytest.approx(3.5, abs=0.2)


@pytest.mark.parametrize(
    ("audio", "status", "words"),
    [
        (b"", 400, "note.wav: the audio is empty"),
        (b"<html>", 400, "note.wav: the audio is damaged, or of an unknown kind"),
        (b"ffconcat version 1.0\nfile other.wav\n", 400, "unknown kind"),
        (audio_file(silence(3)), 413, "longer than 2 s (plugins.listen.max_file_s)"),
    ],
    ids=["empty", "page", "playlist", "long"],
)
async def test_a_bad_file_is_refused_by_name(stage, audio, status, words):
    await stage.start(max_file_s=2)
    response = await stage.post(audio)
    assert (response.status_code, words in response.json()["error"]) == (status, True)


class Downloading(Ears):
    name = "downloading"

    def __init__(self):
        super().__init__()
        self.outcomes, self.prepared = asyncio.Queue(), 0

    async def prepare(self, progress):
        self.prepared += 1
        progress(0.25)
        if failure := await self.outcomes.get():
            raise failure


async def test_the_status_follows_a_download_that_fails_and_is_tried_again(stage):
    await stage.start(recogniser := Downloading())
    await until(lambda: recogniser.prepared)
    status = await stage.status()
    assert (status["status"], status["progress"]) == ("downloading", 0.25)
    recogniser.outcomes.put_nowait(KaradaError("the disk is full"))
    await stage.advance(0)
    status = await stage.status()
    assert (status["status"], status["error"]) == ("failed", "the disk is full")

    waiting = asyncio.create_task(stage.post(audio_file(vowel("a", 1))))
    await until(lambda: recogniser.prepared == 2)
    recogniser.outcomes.put_nowait(None)
    assert (await waiting).json() == {"text": "Hello there."}
    assert (await stage.status())["status"] == "ready"


async def test_only_the_chosen_recogniser_is_prepared(stage):
    await stage.start(stage.ears, other := Downloading(), recogniser="Ears")
    await stage.post(audio_file(vowel("a", 1)))
    assert (len(stage.ears.heard), other.prepared) == (1, 0)


async def test_an_unknown_recogniser_stops_start_up(stage):
    with pytest.raises(KaradaError, match=r"offers 'wisper'\. Known: ears"):
        await stage.start(recogniser="wisper")


async def test_with_no_recogniser_the_user_is_told_what_to_enable(stage):
    await stage.start("chat")
    response = await stage.post(audio_file(vowel("a", 1)))
    assert response.status_code == 503
    assert "enable the plugin whisper or transcribe" in response.json()["error"]


def test_a_pause_that_is_set_moves_those_that_are_not():
    longer, shorter = Settings(min_pause_s=3).rules(), Settings(max_pause_s=0.2).rules()
    assert (longer.pause_s, longer.max_pause_s) == (3, 3)
    assert (shorter.min_pause_s, shorter.pause_s) == (0.2, 0.2)
    with pytest.raises(ValueError, match="must not decrease"):
        Settings(min_pause_s=3, max_pause_s=1)
