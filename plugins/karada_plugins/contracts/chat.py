"""Conversations: the queue that interfaces submit to, and the responders that answer."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from karada_host import KaradaError, KaradaStateServer
from karada_plugins.contracts.tools import Tool


class Chat(Protocol):
    def submit(
        self,
        text: str,
        *,
        interface: str,
        conversation: str,
        author: str | None = None,
        avatar: str | None = None,
        speak: bool = False,
        states: Mapping[str, str] | None = None,
        animate: bool = True,
    ) -> AsyncGenerator[str]:
        """Queue a message now, and stream its reply, free of tags and reasoning.

        A refusal or a failure raises `KaradaError` from the stream, in words fit for the sender.
        Closing the stream early cancels the reply.
        """


class ChatControl(Protocol):
    """What the `chat` plugin offers beside `Chat`."""

    async def stop(self, *, interface: str, conversation: str, avatar: str | None = None) -> None:
        """End a conversation's replies, text and speech. Its history keeps what was given."""

    def busy(self, avatar: str | None = None) -> bool:
        """Whether the avatar has a turn open, a message to answer or anything still to say."""

    def speak_first(
        self,
        instruction: str,
        *,
        interface: str,
        conversation: str,
        avatar: str | None = None,
        speak: bool = True,
    ) -> AsyncGenerator[str]:
        """As `Chat.submit`, for a reply that no user asked for. Only the model reads the prompt."""


@dataclass(frozen=True)
class Exchange:
    """An earlier message and its whole reply, with the tags that fired but no reasoning."""

    text: str
    author: str | None
    reply: str


@dataclass(frozen=True)
class Prompt:
    """A message to answer. `history` is its conversation so far, oldest first."""

    text: str
    author: str | None
    history: Sequence[Exchange]
    interface: str
    conversation: str
    server: KaradaStateServer
    context: Sequence[str] = ()
    """What plugins gave from `karada_prompt_context`."""
    tools: Sequence[Tool | Callable[..., object]] = ()
    """What plugins gave from `karada_tools`, if the interface may use tools."""


class Thinking(str):
    """The empty chunk that a responder yields when it goes back to thinking, as for a tool."""


class CutShortError(KaradaError):
    """A responder raises it after the last chunk of a reply that is not whole, to say why."""


class Responder(Protocol):
    @property
    def name(self) -> str:
        """What `[plugins.chat] responder` calls it."""

    def respond(self, prompt: Prompt) -> AsyncGenerator[str]:
        """Stream the reply, with any tags and `<think>` blocks. An empty chunk is a sign of life.

        The sender is told the words of a `KaradaError`. Other errors only go to the log.
        """
