"""Voice notes, through each bot's real client library."""

import pytest

from tests.plugins.bots.stage import Spelling, until


@pytest.fixture
def ears():
    return Spelling()


async def test_a_voice_note_is_answered_before_the_text_that_follows_it(stage, server, ears):
    await stage.start(ears)
    ears.gate.clear()
    server.speak(b"psst", server.stranger)
    server.speak(b"spoken")
    server.say("typed")
    await until(lambda: ears.files)
    assert stage.model.prompts == []
    ears.gate.set()
    await stage.replies(2)
    assert [prompt.text for prompt in stage.model.prompts] == ["spoken", "typed"]
    assert (server.texts, ears.files) == (["re: spoken", "re: typed"], [b"spoken"])


async def test_a_voice_note_that_gives_no_words_gets_the_reason(stage, server, ears):
    await stage.start(ears)
    for audio, size in [(b" ", 1), (b"damaged", 1), (None, 1), (b"long", 20_000_001)]:
        server.speak(audio, size=size)
    server.speak(b"unlucky")
    await stage.replies(5)
    assert server.texts == [
        "I heard no words in that.",
        "I could not listen to that: the audio is damaged.",
        "I could not download that recording. Please try again.",
        "That recording is over 20 MB.",
        "I cannot listen right now. Please write.",
    ]
    assert server.secret not in stage.log


async def test_without_listening_nothing_is_fetched_and_the_log_says_what_to_enable(stage, server):
    await stage.start()
    server.speak(b"spoken")
    await stage.replies(1)
    assert server.texts == ["I can only read text."]
    assert "enable listen" in stage.complaints[0]
    assert not [path for path in server.requests if "file" in path.lower()]
