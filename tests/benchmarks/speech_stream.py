"""Streamed audio in a real Chromium: the delay to the first sound, the mouth, and gaps.

A sender in real time sends 20 ms frames, each late by up to `--jitter-ms`. The baseline is the
same sound uploaded as a file, which a sender in real time could only do once it had ended.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median

import numpy as np
from websockets.sync.client import connect

from tests.benchmarks.speech_sync import TEXT
from tests.browser import hearing, pages
from tests.support.cluster import watching
from tests.support.serving import serving
from tests.support.sockets import until
from tests.support.voices import audio_file, pcm_of, piper_config, samples_of

RATE = 24_000
FRAME_S = 0.02
TAKES = 7


@contextmanager
def stream_socket(served, rate=RATE):
    with connect(f"ws{served.url[4:]}/api/karada/audio/stream?rate={rate}") as socket:
        yield socket


def send(socket, samples, rate=RATE, jitter_s=None):
    """All at once, or in real time if there is a `jitter_s`. Gives when the first frame left."""
    pcm, size, late = pcm_of(samples), 2 * round(FRAME_S * rate), random.Random(0)
    began = time.time()
    for at in range(0, len(pcm), size):
        if at and jitter_s is not None:
            time.sleep(max(0, began + at / 2 / rate + late.uniform(0, jitter_s) - time.time()))
        socket.send(pcm[at : at + size])
    socket.send(json.dumps({"type": "end"}))
    return began


def stream(served, samples, rate=RATE, jitter_s=None):
    with stream_socket(served, rate) as socket:
        began = send(socket, samples, rate, jitter_s)
        until(socket, "finished")
    return began


def upload(served, samples):
    file, began = audio_file(samples, rate=RATE), time.time()
    served.http.post("/api/karada/audio", files={"file": file})
    time.sleep(len(samples) / RATE + 0.2)
    return began


def tone_as_heard(page, began):
    """The delay to its first sound, its length, and its clicks other than at its two ends."""
    hearing.until_heard_past(page, time.time() + 0.2)
    times, levels = hearing.record(page, "heard", began)
    if not len(sounding := times[levels > 0.05]):  # the machine was too busy to play it
        return np.inf, 0, 0
    first, last = sounding[[0, -1]]
    clicks, _ = hearing.record(page, "clicks", first + 0.03, last - 0.03)
    return first - began, last - first, int(np.sum(np.diff(clicks, prepend=0) > 0.05))


def sync_of(served, page, samples, rate, jitter_s):
    with watching(served.ws_url) as watcher:
        stream(served, samples, rate, jitter_s)
        play = watcher.sees("tts-play") and watcher.of("tts-play")[0]
    whole = play | {"audio_duration_s": len(samples) / rate}
    return hearing.measure(page, whole, audio_file(samples, rate=rate))


def with_pauses(tone):
    """A pause of 0.3 s every 3 s, as in speech. The fades make no click."""
    times = np.arange(len(tone)) / RATE
    return tone * np.interp(times, [0, 1.5, 1.55, 1.85, 1.9], [1, 1, 0, 0, 1], period=3)


@contextmanager
def busy_cores(count):
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def gaps_in(served, page, samples, jitter_s):
    with watching(served.ws_url) as watcher:
        began = stream(served, samples, jitter_s=jitter_s)
        watcher.sees("tts-play")
        plays = [play for play in watcher.of("tts-play") if play["server_time"] > began]
    starts = np.array([play["server_time"] - play["offset_s"] for play in plays])
    late = np.diff(starts) - [play["audio_duration_s"] for play in plays[:-1]]
    notice_ms = -1000 * median(play["offset_s"] for play in plays)
    _, heard_s, clicks = tone_as_heard(page, began)
    return (
        f"{len(plays)} pieces, sent {notice_ms:.0f} ms ahead, {np.sum(late > 0.001)} gaps; "
        f"heard for {heard_s:.2f} s, {clicks} clicks"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--jitter-ms", type=float, default=80)
    parser.add_argument("--busy", type=int, default=0, help="processes that spin meanwhile")
    options = parser.parse_args()
    jitter_s = options.jitter_ms / 1000
    with serving(config=piper_config()) as served, pages.chromium(hearing.AUTOPLAY) as browser:
        with watching(served.ws_url) as watcher:
            served.http.post("/api/karada/say", json={"text": f"Now. {TEXT}"})
            speech, rate = samples_of(
                served.http.get(watcher.sees("tts-play", text=TEXT)["url"]).content
            )
        served.http.delete("/api/karada/audio")
        page = pages.new_page(browser, [], size=(120, 150), **hearing.EAR)
        page.goto(f"{served.url}/view?fps=30")
        pages.wait_until(page, lambda frame: frame["ready"])
        time.sleep(2)

        short = hearing.tone(0.6, RATE)
        ways = {
            "streamed, all at once": lambda: stream(served, short),
            "streamed in real time": lambda: stream(served, short, jitter_s=0),
            "uploaded whole": lambda: upload(served, short),
        }
        delays = {name: [] for name in ways}
        for _ in range(TAKES):
            for name, way in ways.items():
                delays[name].append(1000 * tone_as_heard(page, way())[0])
        print("first frame to first sound, ms: median, worst")
        for name, taken in delays.items():
            print(f"  {name:<24}{median(taken):>6.0f}{max(taken):>6.0f}")

        print("Piper's speech: mouth after sound, open on vowels, shut in pauses")
        for name, jitter in (("all at once", None), ("in real time", jitter_s)):
            sync = sync_of(served, page, speech, rate, jitter)
            shares = f"{sync.open_on_vowels:>6.0%}{sync.shut_in_pauses:>6.0%}"
            print(f"  {name:<24}{sync.mouth_after_sound_s * 1000:>3.0f} ms{shares}")

        print(f"{options.seconds:g} s in real time, with {options.jitter_ms:g} ms of jitter")
        tone = hearing.tone(options.seconds, RATE)
        for name, samples in (("an unbroken tone", tone), ("with pauses", with_pauses(tone))):
            with busy_cores(options.busy):
                print(f"  {name:<24}{gaps_in(served, page, samples, jitter_s)}")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
