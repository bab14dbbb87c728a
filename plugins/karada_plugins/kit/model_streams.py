"""What `llm` and `proxy` both know of OpenAI-compatible servers. It is no contract with others."""

import ipaddress
import json
import re
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator, SecretStr

from karada_plugins.kit.reasoning import ReasoningFilter, ReasoningModels

CONNECT_TIMEOUT_S = 10.0
LARGEST_EVENT = 16 * 1024 * 1024

# Many servers drop an idle connection after 5 s, which must not race with its next use.
_LIMITS = httpx.Limits(max_keepalive_connections=20, keepalive_expiry=4)
_LINE_END = re.compile(rb"[\r\n]")  # `splitlines` would also cut at U+2028, within a JSON string


def _base_url(value: str) -> str:
    """People give the server's address alone, or the whole endpoint, as often as the base."""
    try:
        url = httpx.URL(value.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ValueError("it must be a URL like http://localhost:11434/v1")
    path = url.path.rstrip("/")
    return str(url.copy_with(path=path.removesuffix("/chat/completions") if path else "/v1"))


def _api_key(value: SecretStr) -> SecretStr:
    key = value.get_secret_value().strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("a key is printable ASCII")
    return SecretStr(key)


BaseUrl = Annotated[str, AfterValidator(_base_url)]
ApiKey = Annotated[SecretStr, AfterValidator(_api_key)]


def locate(base_url: str, path: str, query: bytes = b"") -> httpx.URL:
    """The URL of a percent-encoded `path` below the base, whose own query it keeps."""
    base = httpx.URL(base_url)
    target = base.raw_path.partition(b"?")[0].rstrip(b"/") + path.encode()
    query = b"&".join(filter(None, (base.query, query)))
    return base.copy_with(raw_path=target + (b"?" + query if query else b""))


def printable(base_url: str) -> str:
    """The URL less the parts that may hold a secret."""
    return str(httpx.URL(base_url).copy_with(userinfo=b"", query=None))


def connect(base_url: str, api_key: SecretStr | None = None) -> httpx.AsyncClient:
    """A client that waits as long as a model takes, and keeps nothing between requests."""
    host = httpx.URL(base_url).host
    try:
        local = not ipaddress.ip_address(host).is_global
    except ValueError:
        local = host == "localhost"
    return httpx.AsyncClient(
        headers={"authorization": f"Bearer {api_key.get_secret_value()}"} if api_key else None,
        timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
        limits=_LIMITS,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        follow_redirects=True,
        # A machine's HTTP_PROXY cannot reach a model on that machine.
        transport=httpx.AsyncHTTPTransport(limits=_LIMITS) if local else None,
    )


def complaint(answer: object) -> str:
    """The words of an error, in any of the shapes that servers give them."""
    while isinstance(answer, dict | list) and answer:
        if isinstance(answer, list):
            answer = answer[0]
        else:
            answer = answer.get("error") or answer.get("message") or answer.get("detail") or ""
    return " ".join(str(answer).split())[:300]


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
