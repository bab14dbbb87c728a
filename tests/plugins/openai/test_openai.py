import asyncio
import threading

import pytest

from karada_host import KaradaError
from karada_host.testing import until
from tests.support import upstream
from tests.support.upstream import BREAK, Answer, Stream
from tests.support.voices import Probe, audio_file, mouth_at, pcm_of, silence, vowel

KEY = "sk-only-a-test"
AUDIO = audio_file(silence(0.5), vowel("i", 0.5), subtype="FLOAT")


@pytest.fixture
def endpoint():
    with upstream.running() as endpoint:
        endpoint.answer = Answer(AUDIO, headers={"Content-Type": "audio/mpeg"})
        yield endpoint


@pytest.fixture
def start(karada, endpoint):
    async def start(**settings):
        settings = {"base_url": endpoint.url, "api_key": KEY} | settings
        host = await karada("speech", "openai", probe := Probe(), plugins={"openai": settings})
        return host, probe.voice("openai")

    return start


async def test_a_sentence_goes_out_as_plain_text_and_comes_back_with_a_mouth(start, endpoint):
    host, _ = await start(model="kokoro", voice="af_sky", speed=1.2)
    viewer = host.viewer()
    await host.http.post("/api/karada/say", json={"text": "**สวัสดีค่ะ** [em_happy]😀"})
    [play] = await until(lambda: viewer.of("tts-play"))
    [request] = endpoint.requests
    assert (request.target, request.headers["Authorization"]) == (
        "/v1/audio/speech",
        f"Bearer {KEY}",
    )
    assert request.json == {
        "model": "kokoro",
        "voice": "af_sky",
        "speed": 1.2,
        "input": "สวัสดีค่ะ",
        "response_format": "wav",
    }
    assert [mouth_at(play["lipsync"], at)[0] for at in (0.25, 0.75)] == ["sil", "ih"]


def streamed_wav(samples):
    wav = audio_file(samples)
    return wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + pcm_of(samples)


async def play_on(host, until_true):
    """Threads and sockets take real time, so the clock is moved a little at a time."""
    while not until_true():
        await host.clock.advance(0.05)
        await asyncio.sleep(0.002)


@pytest.mark.parametrize("ending", [None, BREAK], ids=["whole", "broken off"])
async def test_a_streamed_sentence_is_heard_before_its_end_is_made(start, endpoint, ending, caplog):
    wav, rest = streamed_wav(vowel("a", 2)), threading.Event()
    endpoint.answer = Stream(wav[:30], wav[30:20_001], rest, wav[20_001:], ending)
    host, _ = await start()
    viewer = host.viewer()
    body = {"text": "Hello there, dear [em_happy] you.", "wait": True}
    said = asyncio.create_task(host.http.post("/api/karada/say", json=body))
    [first] = await until(lambda: viewer.of("tts-play"))
    assert (first["text"], mouth_at(first["lipsync"], 0.2)[0]) == ("Hello there, dear you.", "aa")
    assert not viewer.of("vrm_expression_set")
    rest.set()
    await play_on(host, said.done)
    files = [(await host.http.get(play["url"])).content for play in viewer.of("tts-play")]
    assert b"".join(file[44:] for file in files) == wav[44:]
    assert len(viewer.of("vrm_expression_set")) == 1
    assert ("broke off in mid-sentence" in caplog.text) == (ending is BREAK)


async def test_an_interruption_ends_a_streamed_request(start, endpoint):
    endpoint.answer = Stream(streamed_wav(vowel("a", 1)), threading.Event())
    host, _ = await start()
    viewer = host.viewer()
    await host.http.post("/api/karada/say", json={"text": "Hello."})
    await until(lambda: viewer.of("tts-play"))
    await host.http.delete("/api/karada/audio")
    await until(endpoint.hung_up.is_set)
    assert len(viewer.of("tts-stop")) == 1


@pytest.mark.parametrize("ending", ["", "/v1/", "/v1/audio/speech"])
async def test_the_address_may_be_the_server_the_base_or_the_endpoint(start, endpoint, ending):
    _, voice = await start(base_url=endpoint.url.removesuffix("/v1") + ending, api_key=None)
    await voice.speak("Hi.", "nova")
    [request] = endpoint.requests
    assert (request.target, request.json["voice"]) == ("/v1/audio/speech", "nova")
    assert "Authorization" not in request.headers


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer({"error": {"message": f"bad key {KEY}"}}, 401), r"401.*api_key.*bad key \*\*\*$"),
        (Answer({"error": "x" * 290 + KEY}, 400), r"x\*\*\*$"),
        (Answer({"detail": "no such voice"}, 400), "400: no such voice"),
        (Answer(b"slow down", 429, {"Retry-After": "60"}), "429: slow down"),
        (Stream(AUDIO[:99], BREAK), "cannot be reached"),
    ],
)
async def test_a_failure_gives_the_servers_words_but_not_the_key(start, endpoint, answer, cause):
    endpoint.answer = answer
    with pytest.raises(KaradaError, match=cause):
        await (await start())[1].speak("Hi.", None)
    assert len(endpoint.requests) == 1


async def test_a_passing_failure_is_tried_once_more(start, endpoint):
    answers = iter([Answer(b"busy", 503), endpoint.answer])
    endpoint.answer = lambda request: next(answers)
    host, voice = await start()
    speaking = asyncio.create_task(voice.speak("Hi.", None))
    while not (await asyncio.wait([speaking], timeout=0.01))[0]:
        await host.clock.advance(0.1)
    assert speaking.result().audio == AUDIO


async def test_an_interruption_hangs_up(start, endpoint):
    endpoint.answer = Stream(threading.Event())
    host, _ = await start()
    await host.http.post("/api/karada/say", json={"text": "Hi."})
    await until(lambda: endpoint.requests)
    await host.http.delete("/api/karada/audio")
    await until(endpoint.hung_up.is_set)
