"""The avatar's part in a proxied completion: it reads along, and changes nothing."""

import httpx

from karada_host import Context, KaradaStateServer
from karada_plugins.agents.proxy.settings import Settings
from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.performance import Performance
from karada_plugins.kit.reasoning import ReasoningModels
from karada_plugins.kit.tags import TagParser

_DATA_OPENS_WITH = ("{", "[{", '["', "<tool_call>")
"""JSON and tool calls are for the agent, not for ears."""


class ReplyObserver:
    """The avatar thinks from now on, until the answer is whole or `leave` is called."""

    def __init__(
        self, ctx: Context[Settings], server: KaradaStateServer, reasoning_models: ReasoningModels
    ) -> None:
        self._performance = Performance(ctx, server, "proxy", speak=ctx.settings.speak)
        self._reasoning_models, self._parser = reasoning_models, TagParser(server)
        self._completion: Completion | None = None
        self._is_data: bool | None = None
        self._unsorted: list[str] = []
        self._first_words = ""

    def begin(self, response: httpx.Response) -> None:
        if response.is_success:
            self._completion = Completion(response, self._reasoning_models)

    def leave(self) -> None:
        self._performance.fail()

    def read(self, data: bytes, last: bool) -> None:
        """Call it before the caller gets these bytes: with the last, it may hang up at once."""
        completion, performance = self._completion, self._performance
        if completion is None:
            return
        text = completion.feed(data) + (completion.flush() if last else "")
        whole = last or completion.ended  # callers hang up at the end mark, which is no failure
        if self._is_data is None:
            text = self._sort(text, whole)
        if self._is_data or completion.calls_tools:
            performance.generating()
        if not self._is_data:
            performance.feed(text)
        if completion.error is not None:
            performance.fail()
        elif whole:
            performance.finish()

    def _sort(self, text: str, whole: bool) -> str:
        """All the text so far, once its first words after any reasoning show what it is."""
        self._unsorted.append(text)
        for part in self._parser.feed(text):
            self._first_words += "".join(part.split()) if isinstance(part, str) else ""
        if not whole and any(each[:-1].startswith(self._first_words) for each in _DATA_OPENS_WITH):
            return ""
        self._is_data = self._first_words.startswith(_DATA_OPENS_WITH)
        return "".join(self._unsorted)
