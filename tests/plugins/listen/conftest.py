import pytest

from karada_plugins.listen import models
from tests.plugins.listen.stage import Loudness, Stage


@pytest.fixture
async def real_stage(karada):
    """With the real voice detector."""
    yield (stage := Stage(karada))
    for socket in stage.sockets:
        await socket.hang_up()


@pytest.fixture
def stage(real_stage, monkeypatch):
    monkeypatch.setattr(models, "load_silero", Loudness)
    return real_stage
