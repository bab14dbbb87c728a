"""The model's server: one request to it, and the text of its answer."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from functools import cached_property
from typing import Any

import httpx

from karada_host import Context, KaradaError
from karada_plugins.kit import model_servers
from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning_models import ReasoningModels
from karada_plugins.llm.refusals import RefusedError
from karada_plugins.llm.settings import Settings

_LARGEST_MODEL_LIST = 8 * 1024 * 1024
_AFTER_FINISH_S = 10.0
"""How long to wait for more from a server that gave a finish reason, but no end mark."""


class ModelServer:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx, self._settings = ctx, ctx.settings
        self._found_model: str | None = None
        self._reasoning_models = ReasoningModels(ctx.settings.starts_in_reasoning, ctx.log)

    @cached_property
    def client(self) -> httpx.AsyncClient:
        return model_servers.connect(self._settings.base_url, self._settings.api_key)

    def new_completion(self) -> Completion:
        choices = self._settings.options.get("n")
        return Completion(self._reasoning_models, choices if isinstance(choices, int) else 1)

    async def ask(self, fields: dict[str, Any], completion: Completion) -> AsyncGenerator[str]:
        """The answer's text, with an empty chunk for each sign of life."""
        url = model_servers.locate(self._settings.base_url, "/chat/completions")
        body = {**fields, "model": await self._model_name(), "stream": True}
        # A tool or a plugin may give half a surrogate pair, which UTF-8 cannot hold.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        headers = {"content-type": "application/json"}
        async with self.client.stream("POST", url, content=content, headers=headers) as response:
            await self._check_status(response)
            chunks, answered, broken = response.aiter_bytes(), False, False
            try:
                while not completion.ended:
                    finished = completion.stopped and (answered or completion.calls_tools)
                    if (data := await self._next(chunks, finished)) is None:
                        break
                    text = completion.feed(data)
                    answered = answered or bool(text.strip())
                    yield text
            except (httpx.TransportError, httpx.DecodingError):
                broken = True  # the completion knows whether that lost anything
        yield completion.flush(broken)

    async def _next(self, chunks: AsyncIterator[bytes], finished: bool) -> bytes | None:
        if not finished:
            return await anext(chunks, None)
        try:
            async with self._ctx.clock.timeout(_AFTER_FINISH_S):
                return await anext(chunks, None)
        except TimeoutError:
            return None

    async def _check_status(self, response: httpx.Response) -> None:
        if not response.is_success:
            self._found_model = None  # it may have been unloaded
            raise RefusedError(response.status_code, await model_servers.read_complaint(response))

    async def _model_name(self) -> str:
        """Without the setting: the server's only chat model, since a guess could cost money."""
        if name := self._settings.model or self._found_model:
            return name
        url = model_servers.locate(self._settings.base_url, "/models")
        async with self.client.stream("GET", url) as response:
            await self._check_status(response)
            listing = await model_servers.read_start(response, _LARGEST_MODEL_LIST)
        try:
            ids = (model["id"] for model in json.loads(listing)["data"])
            names = [name for name in ids if "embed" not in name.lower()]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            names = []
        if len(names) != 1:
            cause = f"set plugins.llm.model. The server has: {', '.join(names[:40]) or 'none'}"
            raise KaradaError(self.logged("No model is chosen.", cause), 502)
        self._found_model = str(names[0])
        return self._found_model

    def logged(self, words: str, cause: object) -> str:
        """The `words` for the sender. The address and the cause go to the log only."""
        address = model_servers.printable(self._settings.base_url)
        self._ctx.log.warning("%s %s: %s", words, address, cause)
        return words
