"""How far the mouth is from the sound in a real Chromium, with Piper speaking.

One page is there from the start and one joins during the sentence. The mouth is the weights
that each frame applies. Its lag is the shift at which it best correlates with the loudness.
"""

import os
from dataclasses import astuple

import numpy as np

from tests.browser import hearing, pages
from tests.support.cluster import watching
from tests.support.serving import serving
from tests.support.voices import piper_config

TEXT = (
    "Papa, stop; take a cup, pick a peach, cut the cake, pat the cat; "
    "keep it, pack it, tape the top, tip the cook, catch a cab; "
    "stop at the park, kick the puck, pop the cork, talk to Kate, pay the tab, and go to bed."
)
TAKES = 3


def take(browser, served, late):
    page = pages.new_page(browser, [], size=(120, 150), **hearing.EAR)
    try:
        if not late:
            page.goto(f"{served.url}/view")
            pages.wait_until(page, lambda frame: frame["ready"])
        served.http.delete("/api/karada/audio")
        with watching(served.ws_url) as watcher:
            served.http.post("/api/karada/say", json={"text": f"Now. {TEXT}"})
            play = watcher.sees("tts-play", text=TEXT)
        audio = served.http.get(play["url"]).content
        if late:
            page.wait_for_timeout(500)
            page.goto(f"{served.url}/view")
        return hearing.measure(page, play, audio)
    finally:
        page.context.close()


def main():
    print(f"{'':<14}sound after clock  mouth after sound  open on vowels  shut in pauses  frames")
    with serving(config=piper_config()) as served, pages.chromium(hearing.AUTOPLAY) as browser:
        for late in np.tile([False, True], TAKES):
            if (sync := take(browser, served, late)) is None:
                print("the machine was too busy to draw")
                continue
            clock, mouth, opened, shut, frames = astuple(sync)
            print(
                f"{'joins late' if late else 'there first':<14}{clock * 1000:>14.0f} ms"
                f"{mouth * 1000:>16.0f} ms{opened:>16.0%}{shut:>16.0%}{frames:>8}"
            )
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
