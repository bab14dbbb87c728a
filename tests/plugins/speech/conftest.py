import pytest

from tests.plugins.speech.stage import FakeVoice, Stage
from tests.support.voices import Probe


@pytest.fixture
async def stage(karada):
    """`await stage(*voices, **config)` is a host with speech, and a viewer of it."""
    stages = []

    async def start(*chosen, speech=None, **config):
        probe = Probe()
        config["plugins"] = {"speech": speech or {}} | config.get("plugins", {})
        stages.append(Stage(await karada("speech", probe, *chosen, **config), probe))
        return stages[-1]

    yield start
    for each in stages:
        for socket in each.sockets:
            await socket.close()


@pytest.fixture
def voice():
    return FakeVoice()
