"""Says one sentence through eSpeak NG's library, which alone tells when each phoneme falls.

The library's state is global, so this runs as a process of its own, on the standard library only.
It reads a JSON request, and writes a line of JSON timings and then a WAV file.
"""

import ctypes as c
import io
import json
import re
import sys
import wave
from typing import Any

SYNCHRONOUS, IPA_PHONEME_EVENTS, NO_EXIT = 2, 0x0003, 0x8000
UTF8, END_PAUSE, BY_CHARACTER = 1, 0x1000, 1
RATE, PITCH = 1, 3
LIST_END, WORD, PHONEME = 0, 1, 7


class Event(c.Structure):
    _fields_ = (
        ("type", c.c_int),
        ("message", c.c_uint),
        ("text_position", c.c_int),
        ("length", c.c_int),
        ("audio_ms", c.c_int),
        ("sample", c.c_int),
        ("user_data", c.c_void_p),
        ("name", c.c_char * 8),
    )


class Wanted(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("language", c.c_char_p),
        ("file", c.c_char_p),
        ("rest", c.c_char * 16),
    )


def choose_voice(espeak: c.CDLL, name: str) -> None:
    # The library takes the name for a path, and a stranger's skin may choose it.
    if re.fullmatch(r"[\w-]{1,40}(\+[\w-]{1,30})?", name):
        if espeak.espeak_SetVoiceByName(name.encode()) == 0:
            return
        language, plus, timbre = name.encode().partition(b"+")
        if espeak.espeak_SetVoiceByProperties(c.byref(Wanted(language=language))) == 0:
            espeak.espeak_GetCurrentVoice.restype = c.POINTER(Wanted)
            file = espeak.espeak_GetCurrentVoice().contents.file
            if espeak.espeak_SetVoiceByName(file + plus + timbre) == 0:
                return
    sys.exit(f"eSpeak NG has no voice {name[:80]!r}: `espeak-ng --voices` lists them")


def main() -> None:
    request = json.load(sys.stdin)
    espeak = c.CDLL(request["library"])
    rate = espeak.espeak_Initialize(SYNCHRONOUS, 0, None, IPA_PHONEME_EVENTS | NO_EXIT)
    if rate <= 0:
        sys.exit("eSpeak NG cannot find its data")
    choose_voice(espeak, request["voice"])
    espeak.espeak_SetParameter(RATE, request["rate"], 0)
    espeak.espeak_SetParameter(PITCH, request["pitch"], 0)

    audio = bytearray()
    starts: list[tuple[str, float]] = []
    words: dict[int, float] = {}

    def collect(samples: int | None, count: int, events: Any) -> int:
        if samples:
            audio.extend(c.string_at(samples, count * 2))
        for event in events:
            if event.type == LIST_END:
                break
            if event.type == WORD:
                words.setdefault(event.text_position - 1, event.audio_ms / 1000)
            elif event.type == PHONEME:
                starts.append((event.name.decode(errors="ignore"), event.audio_ms / 1000))
        return 0

    callback = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_int, c.POINTER(Event))(collect)
    espeak.espeak_SetSynthCallback(callback)
    text = request["text"].encode() + b"\0"
    size = c.c_size_t(len(text))
    espeak.espeak_Synth(text, size, 0, BY_CHARACTER, 0, UTF8 | END_PAUSE, None, None)

    ends = [start for _, start in starts[1:]] + [len(audio) / 2 / rate]
    phonemes = [
        (symbol, start, end)
        for (symbol, start), end in zip(starts, ends, strict=False)
        if symbol[:1].isalpha()
    ]
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(audio)
    timings = json.dumps({"phonemes": phonemes, "words": list(words.items())})
    sys.stdout.buffer.write(timings.encode() + b"\n" + file.getvalue())


if __name__ == "__main__":
    main()
