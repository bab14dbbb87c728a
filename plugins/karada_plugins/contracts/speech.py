"""Speech: the service that says things, and the voices that it says them with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from karada_host import KaradaStateServer
from karada_plugins.contracts.cues import Cue


class Utterance(Protocol):
    """Something that the avatar says, which may start before all of it is known."""

    def add(self, part: str | Cue) -> None:
        """More text, cut anywhere and with its Markdown, or a cue to fire at this point."""

    def end(self) -> None:
        """There is no more to add."""

    def cancel(self) -> None:
        """Drop it, at once if it is being spoken."""

    async def wait(self) -> None:
        """Until it has been spoken, cancelled or interrupted."""


class Speech(Protocol):
    def say(self, server: KaradaStateServer, text: str) -> Utterance:
        """Queue a whole text, which may hold Markdown and tags.

        A text that is blank or too long raises `KaradaError`, as a full queue does.
        """

    def begin(self, server: KaradaStateServer) -> Utterance:
        """Queue an utterance whose text is still to come. A full queue raises `KaradaError`."""

    async def interrupt(self, server: KaradaStateServer) -> None:
        """Silence the avatar, and drop all that it was still to say."""


@dataclass(frozen=True)
class Phoneme:
    """One sound, in IPA, and when a recording makes it."""

    symbol: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Recording:
    """A spoken sentence. `audio` is a WAV, MP3, Ogg or FLAC file.

    Without `phonemes` the mouth follows the audio. `words` maps the index in the text at which
    a word starts to its time in seconds; without it, the times of tags are estimated.
    """

    audio: bytes
    phonemes: Sequence[Phoneme] = ()
    words: Mapping[int, float] = field(default_factory=dict)


class Voice(Protocol):
    name: str
    """What `voice = "name"` or `voice = "name:variant"` calls it."""

    async def speak(self, text: str, variant: str | None) -> Recording:
        """Record one sentence of plain text, without blocking the event loop.

        An interruption cancels the call. Raise `KaradaError` to say why it cannot be done.
        """
