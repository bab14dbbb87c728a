"""Streamed audio, as a page really plays it."""

import json

import pytest
from playwright.sync_api import expect

from tests.benchmarks.speech_stream import send, stream, stream_socket, tone_as_heard
from tests.browser import hearing, pages
from tests.browser.test_speech import TINY, browser, falls_silent, mouth, sounds  # noqa: F401
from tests.support.serving import serving
from tests.support.sockets import until
from tests.support.voices import vowel


@pytest.fixture(scope="module")
def served():
    with serving(config="plugins.speech.lead_s = 0.3") as served:
        yield served


def test_pieces_join_without_a_click_and_the_app_is_told_of_one_end(served, open_page):
    page = open_page(f"{served.url}/view?fps=1", **TINY)
    pages.wait_until(page, lambda frame: frame["ready"])
    takes = []
    # A busy machine may starve a page of sound. A fault in Karada spoils every take.
    while not takes or takes[-1] != (pytest.approx(3, abs=0.03), 0, 1):
        assert len(takes) < 6, takes
        page.evaluate("ended = 0")
        began = stream(served, hearing.tone(3, 22_050), 22_050)
        takes.append((*tone_as_heard(page, began)[1:], page.evaluate("ended")))


def test_a_late_joiner_hears_it_and_a_pause_holds_sound_and_mouth(served, open_page):
    with stream_socket(served, 16_000) as socket:
        socket.send(json.dumps({"type": "caption", "text": "Aah"}))
        send(socket, vowel("a", 1).tolist() * 120, 16_000)
        until(socket, "started")
        page = open_page(f"{served.url}/view?captions", **TINY)
        for command in ("pause", "clear"):
            sounds(page)
            mouth(page, True)
            # The lips open just before a line starts, and its caption shows when it does.
            expect(page.locator("#caption")).to_have_text("Aah")
            socket.send(json.dumps({"type": command}))
            falls_silent(page)
            mouth(page, False)
            socket.send(json.dumps({"type": "resume"}))
        assert until(socket, "finished")[-1]["interrupted"]


def test_an_iphone_is_asked_to_play_with_its_ringer_off(served, open_page):
    page = open_page(f"{served.url}/view?fps=1", script="navigator.audioSession = {type: 'auto'}")
    page.wait_for_function("navigator.audioSession.type === 'playback'")
