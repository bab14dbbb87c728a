"""Synthetic speech with phone times, for training lip-sync. It is kept outside the checkout.

Every voice says strings of random words. It needs the programs `flite` and `espeak-ng`.
Flite's voice `slt` is left out, since that speaker is among those that `lipsync_human` scores on.
"""

import asyncio
import pickle
import random
import subprocess
import sys
from tempfile import TemporaryDirectory

import soundfile

from karada_plugins.contracts import Phoneme
from tests.support.voices import PIPER_DIR, piper_model, real_voices, samples_of

FOLDER = PIPER_DIR.parent / "lipsync"
FLITE = ["awb", "rms", "kal16"]
ESPEAK = ["en-us", "en", "de", "es", "it", "fr-fr", "fi", "pl"]
TIMBRES = ["", "+f2", "+f3", "+f4", "+m3", "+m7", "+klatt", "+f5", "+m1"]
GROUPS = {
    "flite": [("flite", voice) for _ in range(70) for voice in FLITE],
    "espeak": [("espeak", language + timbre) for language in ESPEAK for timbre in TIMBRES],
    "john": [("piper", "en_US-john-medium")] * 90,
    "cori": [("piper", "en_GB-cori-high")] * 30,
}
WORDS = """
    father calm car park large heart start dark garden market hot stop rock doctor bottle job cat
    back hand happy matter black family travel apple cup love money mother summer lucky under jump
    time night five bright my smile while high now house down about loud flower see green people
    these machine believe easy team sit big little city window finish listen quick river picture
    music you new few beautiful blue moon food soon school rule group move true through shoe do
    who two fruit choose book good put look could woman full sugar push wood we one water away
    bed red ten never better friend head letter seven said day make paper great table rain they
    bird first work learn early purple her go home boat slow open road most old over so know cold
    law talk four more door morning small always north thought short boy voice noise enjoy point
    the a of and to in is it that was for on are with as at this have from or had by not but what
    measure vision judge church thing nothing long singing zero busy maybe member problem number
    yellow yes year hear there where again because before between around another computer together
""".split()  # noqa: SIM905
_ARPABET = """
    aa ɑ ae æ ah ʌ ao ɔ aw aʊ ax ə ay aɪ eh ɛ er ɚ ey eɪ ih ɪ iy i ow oʊ oy ɔɪ uh ʊ uw u
    ch tʃ dh ð hh h jh dʒ ng ŋ r ɹ sh ʃ th θ y j zh ʒ pau _ sil _
""".split()  # noqa: SIM905
IPA = dict(zip(_ARPABET[::2], _ARPABET[1::2], strict=True))


def from_arpabet(phone, start_s, end_s):
    return Phoneme(IPA.get(phone.lower(), phone.lower()), float(start_s), float(end_s))


def babble(rng):
    words = [word + "," * (rng.random() < 0.06) for word in rng.sample(WORDS, rng.randint(4, 13))]
    return " ".join(words).capitalize().rstrip(",") + rng.choice("...?!")


def flite(text, voice, rng):
    pace, pitch = rng.uniform(0.8, 1.2), rng.uniform(85, 220)
    with TemporaryDirectory() as folder:
        command = ["flite", "-voice", voice, "-psdur", "-t", text, "-o", f"{folder}/said.wav"]
        command += ["--setf", f"duration_stretch={pace}", "--setf", f"int_f0_target_mean={pitch}"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        samples, rate = soundfile.read(f"{folder}/said.wav", dtype="float32")
    phones, ends = zip(*(each.split(":") for each in said.split()), strict=True)
    return samples, rate, list(map(from_arpabet, phones, (0, *ends), ends))


async def record(group):
    """Each recording is a file of its own, so a run that was stopped goes on where it was."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    for model in {voice for engine, voice in GROUPS[group] if engine == "piper"}:
        piper_model(model)
    async with real_voices("piper", "espeak", piper={"dir": PIPER_DIR}) as (_, probe):
        for index, (engine, voice) in enumerate(GROUPS[group]):
            if (file := FOLDER / f"{group}-{index:03}.pickle").exists():
                continue
            text = babble(rng := random.Random(file.stem))
            if engine == "flite":
                said = flite(text, voice, rng)
            else:
                recording = await probe.voice(engine).speak(text, voice)
                said = (*samples_of(recording.audio), recording.phonemes)
            file.write_bytes(pickle.dumps(said))


def recorded(group):
    """Samples, rate and phonemes, for each recording that has been made."""
    return [pickle.loads(file.read_bytes()) for file in sorted(FOLDER.glob(f"{group}-*.pickle"))]


if __name__ == "__main__":
    for name in sys.argv[1:] or GROUPS:
        asyncio.run(record(name))
