"""Reading a model's answer from its bytes, streamed or whole."""

import json
import re
from typing import Any

import httpx

from karada_plugins.kit.model_servers import complaint
from karada_plugins.kit.reasoning import ReasoningFilter, ReasoningModels

__all__ = ["Completion"]

LARGEST_EVENT = 16 * 1024 * 1024

_LINE_END = re.compile(rb"[\r\n]")  # `splitlines` would also cut at U+2028, within a JSON string


class Completion:
    """Reads the first choice of a completion or a response from its bytes, streamed or whole."""

    def __init__(self, response: httpx.Response, reasoning_models: ReasoningModels) -> None:
        self.ended = False
        """Whether the server said that this is all."""
        self.out_of_tokens = False
        self.calls_tools = False
        self.error: str | None = None
        self._streamed = "json" not in response.headers.get("content-type", "").lower()
        self._unread = bytearray()
        self._reasoning_models, self._model = reasoning_models, ""
        self._opening: ReasoningFilter | None = None
        self._reasons_apart = False

    def feed(self, data: bytes) -> str:
        """The reply's text in these bytes. Of reasoning, only `<think>` blocks are left in it."""
        *lines, rest = _LINE_END.split(data) if self._streamed else [data]
        if lines:
            lines[0], self._unread = bytes(self._unread) + lines[0], bytearray()
        if len(self._unread) < LARGEST_EVENT:
            self._unread += rest
        return self._past_opening("".join(map(self._read_line, lines)))

    def flush(self) -> str:
        """The text that is left when the bytes end."""
        if self._streamed:
            return self.feed(b"\n")
        text, self._unread = self._read(_parse(self._unread)), bytearray()
        self.ended = self.ended or bool(text)
        return self._past_opening(text)

    def _past_opening(self, text: str) -> str:
        if self._opening is None:
            if self._reasons_apart or not text:
                return text
            self._opening = ReasoningFilter(self._reasoning_models, self._model)
        text = self._opening.feed(text)
        whole = self.ended and not self.out_of_tokens and self.error is None
        return text + (self._opening.release() if whole else "")

    def _read_line(self, line: bytes) -> str:
        field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if field == b"error":  # llama.cpp's older way
            self.error = complaint(_parse(value))
        elif field == b"data" and value.strip() == b"[DONE]":
            self.ended = True
        elif field == b"data":
            return self._read(_parse(value))
        return ""

    def _read(self, event: dict[str, Any]) -> str:
        self._model = _text(event.get("model"))[:200] or self._model
        if event.get("error") or event.get("type") in ("error", "response.failed"):
            self.error = complaint(event.get("response") or event)
        if str(event.get("type", event.get("object"))).startswith("response"):
            return self._read_response(event)
        for choice in _objects(event.get("choices")):
            if not choice.get("index"):
                return self._read_choice(choice)
        return ""

    def _read_choice(self, choice: dict[str, Any]) -> str:
        if reason := choice.get("finish_reason"):
            self.ended, self.out_of_tokens = True, reason == "length"
        said = choice.get("delta") or choice.get("message")
        if not isinstance(said, dict):
            return _text(choice.get("text"))
        self._reasons_apart |= bool(said.get("reasoning_content") or said.get("reasoning"))
        self.calls_tools |= bool(said.get("tool_calls") or said.get("function_call"))
        return _text(said.get("content") or said.get("refusal"))

    def _read_response(self, event: dict[str, Any]) -> str:
        kind, items = event.get("type"), _objects(event.get("output") or [event.get("item")])
        self.ended |= kind in (None, "response.completed", "response.incomplete")
        self.calls_tools |= any(str(item.get("type")).endswith("_call") for item in items)
        if kind is None:
            return "".join(_text(item.get("content")) for item in items)
        return _text(event.get("delta")) if kind == "response.output_text.delta" else ""


def _parse(data: bytes | bytearray) -> dict[str, Any]:
    try:
        event = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(content: object) -> str:
    """Content is a string, or a list of parts of which some are reasoning."""
    if isinstance(content, str):
        return content
    parts = (part for part in _objects(content) if part.get("type") in ("text", "output_text"))
    return "".join(_text(part.get("text")) for part in parts)
