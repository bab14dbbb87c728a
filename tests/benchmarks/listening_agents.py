"""What the listening benchmarks talk to: a microphone in real time, and Karada behind it."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from websockets.asyncio.client import connect

from karada_host import hookimpl, serve
from karada_host.testing import until
from karada_plugins.contracts import Recogniser, Recording, Responder, Voice
from karada_plugins.listen.sound import RATE, to_pcm
from tests.support.voices import PIPER_DIR, SUGGESTED, Probe, audio_file, piper_model, vowel

FRAME_S = 0.02
FRAME = round(FRAME_S * RATE)
RECOGNISER_S, FIRST_TOKEN_S, TOKEN_S, VOICE_S = 0.4, 0.2, 0.01, 0.1
QUESTION = "What is the weather like?"
REPLY = "It is mild today. A light wind will bring some clouds from the west by the evening."
SENTENCE = vowel("a", 8)
"""The stand-in voice's sound. It has no opening silence, in which Karada could hide its lead."""


class Microphone:
    """Sends a frame every 20 ms, with the sum of the sounds that are `playing` at that time."""

    def __init__(self, send):
        self._send, self.playing = send, []

    def play(self, samples, at):
        self.playing.append(sound := [at, samples])
        return sound

    async def run(self):
        at = time.time()
        while True:
            await asyncio.sleep(at + FRAME_S - time.time())
            frame = np.zeros(FRAME)
            for start, samples in self.playing:
                offset = round((at - start) * RATE)
                part = samples[max(0, offset) : max(0, offset + FRAME)]
                frame[max(0, -offset) :][: len(part)] += part
            await self._send(to_pcm(frame))
            at += FRAME_S


async def tokens(reply):
    await asyncio.sleep(FIRST_TOKEN_S)
    for word in reply.split():
        yield f"{word} "
        await asyncio.sleep(TOKEN_S)


class Model:
    name, reply = "model", REPLY

    @hookimpl
    def karada_services(self):
        return {Responder: self}

    async def respond(self, prompt):
        async for token in tokens(self.reply):
            yield token


class StandIns:
    name, file = "stand-in", audio_file(SENTENCE)

    @hookimpl
    def karada_services(self):
        return {Recogniser: self, Voice: self}

    async def recognise(self, pcm):
        await asyncio.sleep(RECOGNISER_S)
        return QUESTION

    async def speak(self, text, variant):
        await asyncio.sleep(VOICE_S)
        return Recording(self.file)


class Karada:
    """`sounds` and `silences` are the times at which a viewer starts and stops playing."""

    def __init__(self, host, ctx, model, socket):
        self.host, self.ctx, self.model, self._socket = host, ctx, model, socket
        self.microphone = Microphone(socket.send)
        self.sounds, self.silences, self.transcripts = [], [], []
        self.on_play = self.on_stop = lambda *_: None
        host.server.listen(self._watch)

    def _watch(self, message):
        if message.type == "tts-play":
            self.sounds.append(time.time() + max(0, -message.payload["offset_s"]))
            self.on_play(message.payload)
        elif message.type == "tts-stop":
            self.silences.append(time.time())
            self.on_stop()

    async def read(self):
        async for text in self._socket:
            if (message := json.loads(text))["type"] == "transcript":
                self.transcripts.append((time.time(), message["text"]))


@asynccontextmanager
async def karada(whisper=None):
    """A host on a real socket: with Piper and this Whisper model, or else with the stand-ins."""
    given = {"probe": (probe := Probe()), "model": (model := Model())}
    plugins = {"enable": ["listen"]}
    if whisper:
        await asyncio.to_thread(piper_model)
        plugins = {
            "enable": ["listen", "whisper", "piper"],
            "whisper": {"model": str(whisper)},
            "piper": {"dir": PIPER_DIR, "voice": SUGGESTED},
        }
    else:
        given["stand-ins"] = StandIns()
    with TemporaryDirectory() as folder:
        config = {"server": {"data_dir": folder, "port": 0}, "plugins": plugins}
        async with serve(config, plugins=given) as host:
            url = f"{host.url}/api/karada/listen"
            await _ready(url)
            async with connect(url.replace("http", "ws"), proxy=None, compression=None) as socket:
                agent = Karada(host, probe.ctx, model, socket)
                tasks = [
                    asyncio.create_task(each) for each in (agent.read(), agent.microphone.run())
                ]
                try:
                    yield agent
                finally:
                    for task in tasks:
                        task.cancel()


async def _ready(url):
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        while True:
            status = (await http.get(url)).json()
            models = status, status["turn_model"]
            assert not any(each["error"] for each in models), status
            if all(each["status"] == "ready" for each in models):
                return
            await asyncio.sleep(0.2)


async def first_after(times, moment):
    return await until(lambda: next((each for each in times if each > moment), None), 60)
