"""What a page sends to its speakers and shows on its mouth, both in Unix seconds."""

import json
from dataclasses import dataclass

import numpy as np

from tests.support.serving import wait_for
from tests.support.voices import samples_of

AUTOPLAY = "--autoplay-policy=no-user-gesture-required"
SCRIPT = """
window.heard = []; window.clicks = []; window.seen = []; window.ended = 0;
addEventListener("karada:audioEnded", () => window.ended++);
// Drawing in software would leave a few frames a second, too few to time a mouth by.
WebGL2RenderingContext.prototype.drawElements = () => {};
const unix = (ms) => (ms + Date.now() - performance.now()) / 1000;
const ear = `registerProcessor("ear", class extends AudioWorkletProcessor {
  process([[samples = [0]]]) {
    const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / 128;
    // Each sample of a pure tone follows from the last two, so what is left over is a click.
    const all = [...(this.last ?? [0, 0]), ...samples];
    const turn = 2 * Math.cos((2 * Math.PI * 440) / sampleRate);
    const left = all.slice(2).map((sample, at) => Math.abs(sample - turn * all[at + 1] + all[at]));
    this.last = all.slice(-2);
    this.port.postMessage([currentTime + 64 / sampleRate, Math.sqrt(power), Math.max(...left)]);
    return true;
  }
})`;
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to) {
  const { context } = this;
  if (to === context.destination) {
    const url = URL.createObjectURL(new Blob([ear], { type: "text/javascript" }));
    context.audioWorklet.addModule(url).then(() => {
      const node = new AudioWorkletNode(context, "ear", { numberOfOutputs: 0 });
      node.port.onmessage = ({ data: [at, level, click] }) => {
        const { contextTime, performanceTime } = context.getOutputTimestamp();
        if (!contextTime) return;
        heard.push([unix(performanceTime) + at - contextTime, level]);
        if (click > 0.002) clicks.push([heard.at(-1)[0], click]);
      };
      connect.call(this, node);
    });
  }
  return connect.apply(this, arguments);
};
(function watch() {
  requestAnimationFrame(watch);
  const frame = window.karada?.inspect();
  if (!frame?.ready || frame.renderedAt / 1000 === seen.at(-1)?.[0]) return;
  const vowels = ["aa", "ih", "ou", "ee", "oh"].map((name) => frame.expressions[name] ?? 0);
  seen.push([frame.renderedAt / 1000, vowels.reduce((sum, weight) => sum + weight)]);
})();
"""
EAR = {"script": SCRIPT, "bypass_csp": True}
"""Options for a page. The browser's own output timestamps say when a sample leaves the device."""

LAGS_S = np.arange(-0.25, 0.25, 0.002)
PAUSE, VOWEL = 0.02, 0.5
"""Of the loud parts' level."""


def tone(seconds, rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)


def record(page, name, start=0, end=np.inf):
    """The times and values of `heard`, `seen`, or the `clicks` in a `tone`."""
    rows = np.array(json.loads(page.evaluate(f"JSON.stringify({name})"))).reshape(-1, 2)
    return rows[(start <= rows[:, 0]) & (rows[:, 0] <= end)].T


def loudest(page, name, start=0, end=np.inf):
    return record(page, name, start, end)[1].max(initial=0)


def until_heard_past(page, moment):
    wait_for(lambda: page.evaluate("heard.at(-1)?.[0] ?? 0") > moment, "the time to pass")


def lag_of(times, values, reference):
    """How much later than the function `reference` the values run."""
    fits = [np.corrcoef(values, reference(times - lag))[0, 1] for lag in LAGS_S]
    return LAGS_S[np.nanargmax(fits)]


@dataclass
class Sync:
    sound_after_clock_s: float
    mouth_after_sound_s: float
    open_on_vowels: float
    shut_in_pauses: float
    frames: int


def measure(page, play, audio):
    """Over as much of one `tts-play` as the page was drawing for, if that was any."""
    start = play["server_time"] - play["offset_s"]
    end = start + play["audio_duration_s"]
    until_heard_past(page, end)
    drawn, mouth = record(page, "seen", start, end)
    if len(drawn) < 10:
        return None
    times, levels = record(page, "heard", drawn[0], end)
    order = np.argsort(times)
    times, levels = times[order], np.convolve(levels[order], np.ones(7) / 7, "same")
    levels /= np.percentile(levels, 90)

    def sound(at):
        return np.interp(at, times, levels)

    samples, rate = samples_of(audio)
    in_file = np.sqrt(np.convolve(samples**2, np.ones(rate // 50), "same"))
    file_times = start + np.arange(len(samples)) / rate
    around = np.array([sound(drawn + shift) for shift in np.linspace(-0.045, 0.045, 19)])
    return Sync(
        lag_of(times, levels, lambda at: np.interp(at, file_times, in_file)),
        lag_of(drawn, mouth, sound),
        np.mean(mouth[sound(drawn) > VOWEL] > 0.2),
        np.mean(mouth[around.max(axis=0) < PAUSE] < 0.1),
        len(drawn),
    )
