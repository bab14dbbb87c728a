"""A stream with a scripted model, and a chat that a test writes in."""

import asyncio
import itertools
import time
from collections import deque

from karada_host import hookimpl
from karada_plugins.contracts import Chat, LiveMessage, LiveSource, LiveViewer, Responder


class Model:
    """It answers after `delay_s` with what `reply` makes of the prompt."""

    name = "model"

    def __init__(self, reply=lambda prompt: f"Hello {prompt.author}.", delay_s=0.5, keep=None):
        self.reply, self.delay_s, self.prompts = reply, delay_s, deque(maxlen=keep)

    @hookimpl
    def karada_services(self, ctx):
        self.ctx = ctx
        return {Responder: self}

    async def respond(self, prompt):
        self.prompts.append(prompt)
        await self.ctx.clock.sleep(self.delay_s)
        yield self.reply(prompt)

    @property
    def asked(self):
        return [prompt.text for prompt in self.prompts]

    def streamer_writes(self, text):
        chat = self.ctx.service(Chat)
        return chat.submit(text, interface="studio", conversation="own", speak=True)


class Source:
    name = "arena"
    karada_requires = ("live",)

    def __init__(self):
        self.feed, self._ids = None, itertools.count()

    @hookimpl
    def karada_services(self):
        return {LiveSource: self}

    async def read(self, feed):
        self.feed = feed
        await asyncio.Event().wait()

    def write(self, name, text, **fields):
        id_ = f"m{next(self._ids)}"
        self.feed.add(LiveMessage(id=id_, viewer=viewer(name), text=text, **fields))
        return id_


def viewer(name):
    return LiveViewer(id=f"id-{name}", name=name)


def spoken(screen):
    return [each["text"] for each in screen.of("tts-play")]


async def run_until(host, condition, step_s=0.05):
    """Sockets and threads take real time, and the rest the host's."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        await host.clock.advance(step_s)
        await asyncio.sleep(0.002)
    return value


def statuses(screen):
    return [source["status"] for each in screen.of("live_status") for source in each["sources"]]
