"""Sound as the listener uses it: mono floats at 16 kHz, from a stream of PCM or from a file."""

import io
from typing import Any, TypeAlias

import av
import numpy as np
from numpy.typing import NDArray

from karada_host import KaradaError

Samples: TypeAlias = NDArray[np.float32]

RATE = 16_000
STEP = 512
"""The samples that the voice detector takes at a time."""
STEP_S = STEP / RATE

# Only these, since FFmpeg also reads playlists, which name other files and addresses.
_FORMATS = "wav,mp3,ogg,flac,matroska,mov,aac,aiff,caf,amr"
# Before version 19, PyAV stops at a tag that is not UTF-8. Since then, it refuses this argument.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def to_pcm(samples: Samples) -> bytes:
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


class Steps:
    """Cuts a stream of 16-bit PCM at any rate into steps. A piece may end within a sample."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._resampler = av.AudioResampler("flt", "mono", RATE, STEP)
        self._half_sample = b""

    def feed(self, pcm: bytes) -> list[Samples]:
        pcm = self._half_sample + pcm
        whole = len(pcm) // 2
        self._half_sample = pcm[2 * whole :]
        if not whole:
            return []
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2", whole)[None], "s16", "mono")
        frame.sample_rate = self._rate
        return [_samples(step) for step in self._resampler.resample(frame)]


def decode(file: bytes, max_s: float) -> Samples:
    """It blocks."""
    if not file:
        raise KaradaError("the audio is empty")
    resampler = av.AudioResampler("flt", "mono", RATE)
    pieces, length = [np.zeros(0, np.float32)], 0
    try:
        options = {"format_whitelist": _FORMATS}
        with av.open(io.BytesIO(file), "r", options=options, **_LENIENT_TAGS) as container:
            if not container.streams.audio:
                raise KaradaError("the file has no sound")
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(_samples(piece))
                    length += piece.samples
                if length > max_s * RATE:
                    cause = f"the audio is longer than {max_s:g} s (plugins.listen.max_file_s)"
                    raise KaradaError(cause, 413)
            pieces += map(_samples, resampler.resample(None))
    except (av.FFmpegError, ValueError, OSError):
        raise KaradaError(
            "the audio is damaged, or of an unknown kind: use WAV, MP3, Ogg, FLAC, M4A or WebM"
        ) from None
    return np.nan_to_num(np.concatenate(pieces), copy=False).clip(-1, 1)


def _samples(frame: av.AudioFrame) -> Samples:
    return np.array(frame.to_ndarray()[0], np.float32)
