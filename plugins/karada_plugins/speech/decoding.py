"""Reading audio by its content, into samples to analyse and a file that every browser plays."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import soundfile

from karada_host import KaradaError
from karada_plugins.speech.lipsync.loudness import Floats

BLOCK_FRAMES = 1 << 16
RATES = range(4000, 192_001)
BITRATE_RANGE = 40
"""An MP3's largest frames are at most this many times its smallest."""
ANALYSED_RATE = 16_000
"""Faster audio is thinned to between this and twice this."""
MOST_FILES = 10_000
LARGEST_BYTES = 256 * 1024 * 1024
"""Of a converted file, which a few kilobytes of compressed silence could make any size."""

# Safari before 18.4 plays no Ogg, and WAV comes in more kinds than browsers take.
_KEPT = {"MP3": "mp3", "FLAC": "flac"}
_SIGNATURES = {
    b"RIFF": re.compile(rb"RIFF.{4}WAVE(?:fmt |JUNK|LIST|bext)", re.DOTALL),
    b"fLaC": re.compile(rb"fLaC[\0\x80]\0\0\x22"),
    b"OggS": re.compile(rb"OggS\0\x02\0{8}"),
}
_MP3_START = re.compile(rb"\xff[\xe2-\xfb].{2,4}\0{7,32}(?:Xing|Info)\0\0\0", re.DOTALL)
"""The frame that gives a file's length. A decoder stops there, whatever follows."""
_UNREADABLE = {b"\x1aE\xdf\xa3": "WebM", b"ftyp": "MP4 or M4A", b"<": "a web page", b"{": "JSON"}


@dataclass(frozen=True)
class Sound:
    samples: Floats
    rate: int
    duration_s: float
    file: bytes
    suffix: str


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """No, so that a streamed file is read to its end rather than to a length that it lacks."""
        return False


class _Endless(io.BytesIO):
    """libsndfile reads an MP3 only as far as its size and its first frame's bitrate suggest."""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        beyond = BITRATE_RANGE * self.getbuffer().nbytes if whence == io.SEEK_END else 0
        return super().seek(offset + beyond, whence)

    def readinto(self, buffer: Any) -> int:
        # It looks for a tag in the last bytes, and gives up on a file that has none to read.
        return len(buffer) if self.tell() > self.getbuffer().nbytes else super().readinto(buffer)


def decode(data: bytes, max_s: float) -> Sound:
    """Several files of one kind, end to end, are one sound, as a streaming voice may send them."""
    if not data:
        raise KaradaError("the audio is empty")
    try:
        first, *others = _file_starts(data)
        with _opened(data[first : others[0]] if others else data) as source:
            spans = pairwise([*others, len(data)])
            return _read(source, (data[a:b] for a, b in spans), None if others else data, max_s)
    except soundfile.SoundFileError:
        starts = (data[:4], data[4:8], data[:1])
        kind = next((f"is {_UNREADABLE[each]}" for each in starts if each in _UNREADABLE), None)
        raise KaradaError(
            f"the audio {kind or 'is damaged, or of an unknown kind'}: use WAV, MP3, Ogg or FLAC"
        ) from None


def _file_starts(data: bytes) -> list[int]:
    at = _after_id3(data)
    signature = _SIGNATURES.get(
        data[at : at + 4], _MP3_START if data[at : at + 1] == b"\xff" else None
    )
    later = islice(signature.finditer(data, at + 1), MOST_FILES) if signature else ()
    starts = [0, *(found.start() for found in later)]
    if len(starts) > MOST_FILES:
        raise KaradaError(f"the audio is over {MOST_FILES} files, end to end", 413)
    return starts


def _opened(data: bytes) -> _Stream:
    return _Stream(_Endless(data) if _is_streamed_mp3(data) else io.BytesIO(_mended(data)))


def _read(source: _Stream, others: Iterable[bytes], whole: bytes | None, max_s: float) -> Sound:
    """`whole` is the file if it is a single one, which browsers may be able to play as it is."""
    rate = source.samplerate
    kept = whole and ("wav" if _is_plain_wav(source, whole) else _KEPT.get(source.format))
    suffix = kept or ("flac" if source.format in ("MP3", "FLAC", "OGG") else "wav")
    thinning = max(1, rate // ANALYSED_RATE)
    converted, frames, thinned = io.BytesIO(), 0, []
    rest = np.zeros((0, source.channels), np.float32)
    with ExitStack() as stack:
        blocks = chain(_blocks(source), _blocks_like(source, others))
        layout = _checked_rate(source), source.channels, "PCM_16"
        copy = None if kept else soundfile.SoundFile(converted, "w", *layout, format=suffix)
        if copy is not None:
            stack.enter_context(copy)
        for block in blocks:
            frames += len(block)
            if frames > max_s * rate:
                limit = f"{max_s:g} s (plugins.speech.max_audio_s)"
                raise KaradaError(f"the audio is longer than {limit}", 413)
            if converted.tell() > LARGEST_BYTES:
                raise KaradaError("the audio is too large once decoded: send it as MP3", 413)
            if copy is not None:
                copy.write(np.rint(block * 32768).clip(-32768, 32767).astype(np.int16))
            rest = np.concatenate([rest, block])
            even, rest = np.split(rest, [len(rest) // thinning * thinning])
            thinned.append(even.reshape(-1, thinning * source.channels).mean(axis=1))
    if frames < thinning:
        raise KaradaError("the audio is empty")
    file = whole if whole and kept else converted.getvalue()
    return Sound(np.concatenate(thinned), round(rate / thinning), frames / rate, file, suffix)


def _checked_rate(source: _Stream) -> int:
    if (rate := int(source.samplerate)) not in RATES:
        raise KaradaError(f"the audio has {rate} samples a second: use 4,000 to 192,000")
    return rate


def _blocks(source: _Stream) -> Iterator[Floats]:
    while len(block := source.read(BLOCK_FRAMES, "float32", always_2d=True)):
        yield np.nan_to_num(block, copy=False).clip(-1, 1)


def _blocks_like(first: _Stream, files: Iterable[bytes]) -> Iterator[Floats]:
    """The files' blocks, with the rate and the channels of the first file."""
    for file in files:
        with _opened(file) as source:
            step = _checked_rate(source) / first.samplerate
            for block in _blocks(source):
                if (step, source.channels) == (1, first.channels):
                    yield block
                    continue
                places = np.arange(0, len(block), step)
                mono = np.interp(places, np.arange(len(block)), block.mean(axis=1))
                yield np.repeat(mono[:, None], first.channels, axis=1).astype(np.float32)


def _is_plain_wav(source: _Stream, data: bytes) -> bool:
    """Whether it is what a conversion would make of it."""
    sizes = struct.pack("<I", max(0, len(data) - 8)), struct.pack("<I", max(0, len(data) - 44))
    header = data[:8] == b"RIFF" + sizes[0] and data[36:44] == b"data" + sizes[1]
    return header and source.subtype == "PCM_16"


def _after_id3(data: bytes) -> int:
    if data[:3] != b"ID3":
        return 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(data[9:5:-1]))


def _is_streamed_mp3(data: bytes) -> bool:
    """Whether it lacks the first frame that would give its length."""
    at = _after_id3(data)
    first = data[at : at + 64]
    return first[:1] == b"\xff" and not (b"Xing" in first or b"Info" in first)


def _mended(data: bytes) -> bytes:
    """A streamed WAV has a made-up size, since its header left before its end was known."""
    at = 12
    while data[:4] == b"RIFF" and at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        rest = len(data) - at - 8
        if name == b"data":
            if 0 < size <= rest:
                break
            whole, sound = struct.pack("<I", len(data) - 8), struct.pack("<I", rest)
            return b"RIFF" + whole + data[8 : at + 4] + sound + data[at + 8 :]
        at += 8 + size + size % 2
    return data
