"""Speech input: the recognisers that turn sound into words, and the service that uses them."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, runtime_checkable


class Recogniser(Protocol):
    """Turns speech into text. The `listen` plugin gives it only sound with a voice in it."""

    name: str
    """What `[plugins.listen] recogniser` calls it."""

    async def recognise(self, pcm: bytes) -> str:
        """The words in 16-bit little-endian mono sound at 16 kHz, or `""` if there are none.

        It must not block the event loop, and is cancelled if the user goes on speaking. The user
        is told the words of a `KaradaError`.
        """


@runtime_checkable
class PreparedRecogniser(Recogniser, Protocol):
    """A recogniser that has a model to download or load."""

    async def prepare(self, progress: Callable[[float], None]) -> None:
        """Get ready, and tell `progress` how far a download has come, from 0 to 1.

        It is called at start-up, for the chosen recogniser only, and again after it has failed.
        """


class Transcriber(Protocol):
    """What the `listen` plugin offers to other plugins."""

    async def transcribe(self, file: bytes) -> str:
        """The words in an audio file of any usual kind, or `""` if nobody speaks in it.

        A refusal or a failure raises `KaradaError`, in words fit for the sender.
        """


class SpeechFiles(Protocol):
    """What the `speech` plugin offers, so that a listener can tell the avatar's own voice."""

    def file_at(self, url: str) -> Path | None:
        """The file behind the `url` of a `tts-play`, if it is one of the plugin's. It blocks."""
