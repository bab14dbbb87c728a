import pytest

from tests.plugins.chat.cast import Turns
from tests.support.upstream import running


@pytest.fixture
def upstream():
    with running() as upstream:
        yield upstream


@pytest.fixture
def user():
    return Turns()


@pytest.fixture
def start(karada, upstream, user):
    def start(config=None, plugins=(), **settings):
        settings = {"base_url": upstream.url, "model": "small"} | settings
        return karada("chat", "llm", user, *plugins, plugins={"llm": settings}, **config or {})

    return start
