"""Asking the model. The sender hears a failure in a few words; the log has its cause."""

import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property

import httpx

from karada_host import Context, KaradaError
from karada_plugins.contracts import Prompt
from karada_plugins.kit.model_servers import complaint, connect, locate, printable
from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning import ReasoningModels
from karada_plugins.llm.messages import compose
from karada_plugins.llm.settings import Settings

_TOO_LONG = re.compile(
    r"context.(size|length|window)|prompt is too long|too many tokens|maximum model length", re.I
)
_NO_SYSTEM_ROLE = re.compile(
    r"(system|developer).{0,40}(not (supported|enabled)|unsupported)|not support '?system"
    r"|only user and assistant roles|roles must alternate",
    re.I,
)
_REFUSALS = {
    401: "The model's server refused Karada's key.",
    403: "The model's server refused Karada's key.",
    404: "The model was not found.",
    429: "The model is busy. Try again soon.",
    503: "The model is not ready. Try again soon.",
}
_FAILED = "The model failed to answer. Try again."


class _RefusedError(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class ModelResponder:
    name = "llm"

    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx, self._settings = ctx, ctx.settings
        self._name = ctx.settings.model
        self._system_role = True
        self._reasoning_models = ReasoningModels(ctx.settings.starts_in_reasoning, ctx.log)

    @cached_property
    def client(self) -> httpx.AsyncClient:
        return connect(self._settings.base_url, self._settings.api_key)

    async def respond(self, prompt: Prompt) -> AsyncGenerator[str]:
        try:
            async with self._ask(prompt) as response:
                completion = Completion(response, self._reasoning_models)
                with suppress(httpx.TransportError):  # whether that lost anything is judged below
                    async for data in response.aiter_bytes():
                        yield completion.feed(data)
                        if completion.ended or completion.error is not None:
                            break
                yield completion.flush()
                self._check(completion)
        except httpx.HTTPError as error:
            cause = f"{str(error) or type(error).__name__}. Is it running?"
            raise self._failure("The model cannot be reached.", cause) from None
        except _RefusedError as error:
            self._name = self._settings.model  # the one that was found may have been unloaded
            words = _REFUSALS.get(error.status, _FAILED)
            if _TOO_LONG.search(str(error)):
                words = "The message is too long for the model."
            raise self._failure(words, f"status {error.status}: {error}") from None

    def _check(self, completion: Completion) -> None:
        if completion.error is not None:
            raise self._failure(_FAILED, completion.error)
        if not completion.ended:
            cause = "its answer had no end mark: it broke off, or base_url is not an OpenAI API"
            raise self._failure("The model's reply was cut off.", cause)
        if completion.out_of_tokens:
            self._ctx.log.warning("the model ran out of tokens before its reply ended")

    @asynccontextmanager
    async def _ask(self, prompt: Prompt) -> AsyncIterator[httpx.Response]:
        """A model that refuses the prompt's length or its system role is asked again without."""
        settings, remembered, system_role = self._settings, len(prompt.history), self._system_role
        url, name = locate(settings.base_url, "/chat/completions"), await self._model_name()
        while True:
            messages = compose(prompt, settings, remembered, system_role)
            body = {**settings.options, "model": name, "messages": messages, "stream": True}
            async with self.client.stream("POST", url, json=body) as response:
                if response.is_success:
                    self._system_role = system_role
                    yield response
                    return
                refusal = await _refusal(response)
            if remembered and _TOO_LONG.search(str(refusal)):
                remembered //= 2
            elif system_role and _NO_SYSTEM_ROLE.search(str(refusal)):
                system_role = False
            else:
                raise refusal

    async def _model_name(self) -> str:
        """Without the setting: the server's only chat model, since a guess could cost money."""
        if not self._name:
            response = await self.client.get(locate(self._settings.base_url, "/models"))
            if not response.is_success:
                raise await _refusal(response)
            try:
                names = [m["id"] for m in response.json()["data"] if "embed" not in m["id"].lower()]
            except (ValueError, LookupError, TypeError, AttributeError):
                names = []
            if len(names) != 1:
                cause = f"set plugins.llm.model. The server has: {', '.join(names[:40]) or 'none'}"
                raise self._failure("No model is chosen.", cause)
            self._name = str(names[0])
        return self._name

    def _failure(self, words: str, cause: str) -> KaradaError:
        self._ctx.log.warning("%s %s: %s", words, printable(self._settings.base_url), cause)
        return KaradaError(words, 502)


async def _refusal(response: httpx.Response) -> _RefusedError:
    await response.aread()
    try:
        cause = complaint(response.json())
    except ValueError:
        cause = complaint(response.text)
    return _RefusedError(response.status_code, cause)
