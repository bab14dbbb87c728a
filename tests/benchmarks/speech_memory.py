"""The server's peak memory with twelve sounds of 43 MiB at once, beside one. It needs Linux."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import soundfile

from tests.support.serving import serving

RATE, SECONDS = 44_100, 256


def peak_mib(file, count):
    def upload(_):
        with file.open("rb") as sound:
            route = f"{served.url}/api/karada/audio"
            httpx.post(
                route, files={"file": sound}, timeout=600, trust_env=False
            ).raise_for_status()

    with serving() as served, ThreadPoolExecutor(count) as senders:
        list(senders.map(upload, range(count)))
        status = Path(f"/proc/{served.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tone = 0.3 * np.sin(np.arange(RATE * SECONDS) * 0.03)
        soundfile.write(file := Path(folder, "sound.wav"), np.stack([tone, tone], axis=1), RATE)
        for count in (1, 12):
            print(f"{count} at once: {peak_mib(file, count):.0f} MiB")
