"""One reply: asking the model, running the tools that it calls, and asking it again."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

import httpx

from karada_host import Context, KaradaError
from karada_plugins.contracts import CutShortError, Prompt, StartOver, Thinking
from karada_plugins.llm.messages import Message, compose
from karada_plugins.llm.refusals import RefusedError
from karada_plugins.llm.server import ModelServer
from karada_plugins.llm.settings import Settings
from karada_plugins.llm.toolbox import Toolbox, call_as_sent

_SIGN_OF_LIFE_S = 1.0
_FORGET_TOOLS_REFUSAL_S = 600.0  # the server may have been given another model since
_TOOL_OPTIONS = ("tool_choice", "parallel_tool_calls")
_CUT_SHORT = {
    "tokens": (
        "The reply reached the model's token limit.",
        "it ran out of tokens: raise max_tokens in plugins.llm.options, or the server's context",
    ),
    "filter": ("The reply was blocked by the model's content filter.", "its finish reason says so"),
    "server": ("The model's server stopped the reply.", "its finish reason says so"),
    "broken": (
        "The model's reply was cut off.",
        "its answer had no end mark: it broke off, or base_url is not an OpenAI API",
    ),
    "damaged": ("A part of the reply was lost.", "an event was not JSON, or was over 16 MiB"),
    "endless": ("The reply would not end, so it was cut off.", "the model is stuck in a loop"),
}
"""For each way that an answer falls short: what the sender is told, and what the log is."""


@dataclass
class _Abilities:
    """What the model has been found to lack, so that it is not asked in vain for every reply."""

    system_role: bool = True
    no_tools_until: float = 0.0


class ModelResponder:
    name = "llm"

    def __init__(self, ctx: Context[Settings]) -> None:
        self.server = ModelServer(ctx)
        self._ctx, self._abilities = ctx, _Abilities()

    async def respond(self, prompt: Prompt) -> AsyncGenerator[str]:
        reply = _Reply(self._ctx, self.server, self._abilities, prompt)
        try:
            async with aclosing(reply.chunks()) as chunks:
                async for chunk in chunks:
                    yield chunk
        except httpx.HTTPError as error:
            cause = f"{str(error) or type(error).__name__}. Is it running?"
            raise reply.failure("The model cannot be reached.", cause) from None
        except RefusedError as refusal:
            raise reply.failure(refusal.for_the_sender, refusal) from None


class _Reply:
    def __init__(
        self, ctx: Context[Settings], server: ModelServer, abilities: _Abilities, prompt: Prompt
    ) -> None:
        self._ctx, self._server, self._abilities, self._prompt = ctx, server, abilities, prompt
        takes_tools = ctx.settings.tool_rounds and ctx.clock.now() >= abilities.no_tools_until
        self._toolbox = Toolbox(ctx, prompt.tools if takes_tools else ())
        self._tools = self._toolbox.definitions
        self._system_role = abilities.system_role
        self._tool_messages: list[Message] = []
        self._completion = server.new_completion()
        self._round_text: list[str] = []
        self._has_text = False

    async def chunks(self) -> AsyncGenerator[str]:
        rounds = self._ctx.settings.tool_rounds
        for rounds_left in range(rounds, -1, -1):
            if not rounds_left:
                self._tools = []  # so that it has to answer
            async with aclosing(self._ask_until_accepted()) as chunks:
                async for chunk in chunks:
                    yield chunk
            self._check_whole()
            if not (self._completion.tool_calls and self._tools):
                break
            if self._round_text:
                yield "\n\n"  # it ends the sentence, which can then be spoken while the tools run
            yield Thinking()
            async with aclosing(self._run_tools()) as signs_of_life:
                async for chunk in signs_of_life:
                    yield chunk
        if self._completion.tool_calls and self._tool_messages:
            cause = f"it still called tools after {rounds} rounds (plugins.llm.tool_rounds)"
            raise self._early_end("The model used too many tools to finish its reply.", cause)
        if self._tool_messages and not self._round_text:
            raise self._early_end(
                "The model gave no answer after using its tools.", "it sent no text"
            )

    def failure(self, words: str, cause: object) -> KaradaError:
        return KaradaError(self._server.logged(words, cause), 502)

    def _early_end(self, words: str, cause: object) -> KaradaError:
        """The server answered, but not to the end. If there is any text, it is kept."""
        if self._has_text:
            return CutShortError(self._server.logged(words, cause))
        return self.failure(words, cause)

    async def _ask_until_accepted(self) -> AsyncGenerator[str]:
        """A model that refuses a part of the request is asked again without that part."""
        while True:
            try:
                async with aclosing(self._ask()) as chunks:
                    async for chunk in chunks:
                        yield chunk
            except RefusedError as refusal:
                if self._round_text or not self._ask_for_less(refusal):
                    raise
            else:
                self._abilities.system_role = self._system_role
                return

    async def _ask(self) -> AsyncGenerator[str]:
        completion = self._completion = self._server.new_completion()
        self._round_text, started_over = [], False
        async with aclosing(self._server.ask(self._fields(), completion)) as texts:
            async for text in texts:
                if completion.started_over and not started_over:
                    self._round_text, started_over = [], True
                    yield StartOver()
                if not self._round_text:
                    text = text.lstrip()
                if text:
                    self._round_text.append(text)
                    self._has_text = True
                yield text
        if completion.error is not None:
            raise RefusedError(completion.error_status or 200, completion.error)

    def _fields(self) -> dict[str, Any]:
        settings = self._ctx.settings
        messages = compose(self._prompt, settings, self._system_role) + self._tool_messages
        fields: dict[str, Any] = {**settings.options, "messages": messages}
        if self._tools:
            hosted = fields.get("tools")  # such as a provider's own web search
            fields["tools"] = [*(hosted if isinstance(hosted, list) else ()), *self._tools]
        if self._tool_messages and fields.get("tool_choice") != "none":
            fields.pop("tool_choice", None)  # forced in every round, it would never answer
        if not fields.get("tools"):
            fields = {name: value for name, value in fields.items() if name not in _TOOL_OPTIONS}
        return fields

    def _ask_for_less(self, refusal: RefusedError) -> bool:
        """Leave out what the refusal points at. False if there is nothing to leave out."""
        prompt = self._prompt
        if refusal.is_too_long and prompt.history:
            newer_half = prompt.history[(len(prompt.history) + 1) // 2 :]
            self._prompt = replace(prompt, history=newer_half)
        elif refusal.is_too_long and prompt.context:
            self._prompt = replace(prompt, context=())
        elif refusal.is_too_long and self._halve_tool_results():
            pass
        elif refusal.refuses_system_role and self._system_role:
            self._system_role = False
        elif self._tools and (refusal.may_refuse_tools or refusal.is_too_long):
            self._server.logged("The model is asked again without tools.", refusal)
            self._tools = []
            if refusal.never_takes_tools and not self._tool_messages:
                self._abilities.no_tools_until = self._ctx.clock.now() + _FORGET_TOOLS_REFUSAL_S
        else:
            return False
        return True

    def _halve_tool_results(self) -> bool:
        results = (message for message in self._tool_messages if message["role"] == "tool")
        long_ones = [message for message in results if len(message["content"]) > 1000]
        for message in long_ones:
            message["content"] = f"{message['content'][: len(message['content']) // 2]}\n[Cut off.]"
        return bool(long_ones)

    def _check_whole(self) -> None:
        if not (why := self._completion.cut_short):
            return
        told, cause = _CUT_SHORT[why]
        if not self._has_text:
            told = f"The model gave no answer. {told}"
        raise (self.failure if why in ("broken", "endless") else self._early_end)(told, cause)

    async def _run_tools(self) -> AsyncGenerator[str]:
        """Meanwhile it yields empty chunks, or the chat would take the responder for stalled."""
        completion = self._completion
        running = asyncio.create_task(self._toolbox.run(completion.tool_calls))
        try:
            while not running.done():
                try:
                    async with self._ctx.clock.timeout(_SIGN_OF_LIFE_S):
                        await asyncio.wait([running])
                except TimeoutError:
                    yield ""
        finally:
            running.cancel()
        request = {
            "role": "assistant",
            "content": "".join(self._round_text),
            "tool_calls": [call_as_sent(call) for call in completion.tool_calls],
            **completion.reasoning_fields,
        }
        self._tool_messages += [request, *running.result()]
