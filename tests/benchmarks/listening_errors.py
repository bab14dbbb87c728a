"""Word errors and messages over the socket, beside the same model given each whole file.

The sound goes in faster than real time.
"""

import argparse
import asyncio
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np

from karada_host import create_app
from karada_plugins.contracts import Recogniser
from karada_plugins.listen.sound import to_pcm
from tests.support.listening import (
    Socket,
    english_recordings,
    over_noise,
    recording,
    whisper_model,
    word_errors,
    words_of,
)
from tests.support.voices import Probe, silence

NOISE_STARTS_S = (0, 2, 4, 6, 8)
"""Where a clatter falls decides several words, so each recording is heard over each stretch."""


async def messages(host, samples):
    socket = Socket(host, "answer=false")
    socket.send(to_pcm(samples))
    await socket.end()
    await socket.hang_up()
    return socket.transcripts


async def measure(host, recogniser, below_db):
    streamed = whole = single = 0
    takes = list(product(NOISE_STARTS_S if below_db else [0], english_recordings().items()))
    for start_s, (name, said) in takes:
        sound = np.concatenate([silence(1), recording(name), silence(2.5)])
        if below_db is not None:
            sound = over_noise(sound, recording(name), below_db, start_s)
        heard = await messages(host, sound)
        baseline = await recogniser.recognise(to_pcm(sound[len(silence(1)) : -len(silence(2.5))]))
        single += len(heard) == 1
        streamed += word_errors(said, " ".join(heard))
        whole += word_errors(said, baseline)
        if words_of(" ".join(heard)) != words_of(baseline) or len(heard) != 1:
            print(f"  {name}: {heard}, and from the whole file {baseline!r}")
    words = sum(len(words_of(text)) for _, (_, text) in takes)
    print(
        f"{'clean' if below_db is None else f'noise {below_db} dB below'}: "
        f"{single} of {len(takes)} are one message; errors in {words} words: "
        f"{streamed / words:.1%} over the socket, {whole / words:.1%} from whole files"
    )


async def main(model):
    with TemporaryDirectory() as folder:
        plugins = {"enable": ["listen", "whisper"], "whisper": {"model": str(model), "threads": 1}}
        config = {"server": {"data_dir": folder}, "plugins": plugins}
        async with create_app(config, plugins={"probe": (probe := Probe())}) as host:
            await messages(host, recording("arctic_axb_a0005.wav"))  # which waits for the models
            for below_db in (None, 10):
                await measure(host, probe.ctx.service(Recogniser), below_db)
            noise = recording("noise_dishes.wav")
            found = [await messages(host, gain * noise) for gain in (0.3, 1, 4)]
            print(f"noise alone, at three levels: {sum(map(len, found))} messages")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whisper", metavar="NAME", default="tiny")
    asyncio.run(main(whisper_model(parser.parse_args().whisper)))
