"""Real speech and real models for the listening tests and benchmarks, and a socket in process."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import platformdirs

from karada_host import KaradaError
from karada_host.testing import until
from karada_plugins.listen.sound import RATE, decode
from karada_plugins.recognisers.whisper.model_files import model_folder
from tests.support import needs

WHISPER_DIR = platformdirs.user_cache_path("karada-tests", False) / "whisper"
DOWNLOAD_TRIES = 3


@cache
def whisper_model(name="tiny"):
    """Downloaded on first use, and kept outside the checkout."""
    for _ in range(DOWNLOAD_TRIES):
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's own loop may be running
                fetching = model_folder(name, WHISPER_DIR, lambda _: None)
                return thread.submit(asyncio.run, fetching).result()
        except KaradaError as error:
            cause = str(error)
    return needs.missing(cause)


@cache
def recording(name):
    return decode(needs.shared(f"speech/{name}").read_bytes(), 60)


def english_recordings():
    """Each file's name, with what is said in it."""
    index = json.loads(needs.shared("speech/index.json").read_bytes())
    return {
        each["file"]: each["text"] for each in index if each["text"][:1].isascii() and each["text"]
    }


def over_noise(samples, speech, below_db=10, start_s=0):
    """`samples` with the kitchen's noise added, so many decibels below the level of `speech`."""
    noise = np.resize(np.roll(recording("noise_dishes.wav"), -start_s * 16_000), len(samples))
    return samples + noise * speech.std() / noise.std() * 10 ** (-below_db / 20)


def through_a_room(samples, reverberation_s=0.4):
    """As a small loudspeaker sounds from across a room: no bass, and half of it reflections."""
    times = np.arange(round(reverberation_s * RATE)) / RATE
    response = np.random.default_rng(0).normal(size=len(times))
    response *= 10 ** (-3 * times / reverberation_s)
    response[0] = np.linalg.norm(response)
    length = len(samples) + len(response)
    treble = (np.fft.rfftfreq(length, 1 / RATE) / 300) ** 2
    path = np.fft.rfft(response / np.linalg.norm(response), length) * treble / (1 + treble)
    return np.fft.irfft(np.fft.rfft(samples, length) * path, length).astype(np.float32)


def words_of(text):
    text = text.lower().replace("mr.", "mister").replace("20th", "twentieth").replace("6", "six")
    return re.findall(r"[\w']+", text)


def word_errors(said, heard):
    """The words to change, add or drop to get from one text to the other."""
    heard = words_of(heard)
    row = list(range(len(heard) + 1))
    for count, word in enumerate(words_of(said), 1):
        above, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


class Socket:
    """The listening socket of a host in this process. `messages` holds all that it was sent."""

    def __init__(self, host, query=""):
        self.messages, self.closed = [], None
        self._incoming = asyncio.Queue()
        self._incoming.put_nowait({"type": "websocket.connect"})
        scope = {
            "type": "websocket",
            "asgi": {"spec_version": "2.3"},
            "http_version": "1.1",
            "scheme": "ws",
            "path": "/api/karada/listen",
            "query_string": query.encode(),
            "headers": [(b"host", b"localhost")],
            "extensions": {},
        }
        self._serving = asyncio.create_task(host(scope, self._incoming.get, self._take))

    async def _take(self, event):
        if event["type"] == "websocket.send":
            self.messages.append(json.loads(event["text"]))
        elif event["type"] == "websocket.close":
            self.closed = self.closed or event["code"]

    def send(self, data):
        """Bytes, a text, or a command's type as a one-item list."""
        data = json.dumps({"type": data[0]}) if isinstance(data, list) else data
        frame = {"bytes" if isinstance(data, bytes) else "text": data}
        self._incoming.put_nowait({"type": "websocket.receive", **frame})

    def of(self, type_):
        return [message for message in self.messages if message["type"] == type_]

    @property
    def transcripts(self):
        return [message["text"] for message in self.of("transcript")]

    async def told(self, type_, count=1):
        await until(lambda: len(self.of(type_)) >= count)
        return self.of(type_)[count - 1]

    async def end(self):
        """Wait until the server has dealt with all that was sent."""
        self.send(["end"])
        await until(lambda: self.closed, 120)

    async def hang_up(self):
        self._incoming.put_nowait({"type": "websocket.disconnect", "code": 1006})
        await self._serving
