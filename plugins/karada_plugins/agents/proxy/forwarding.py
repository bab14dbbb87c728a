"""What of a request and its answer crosses the proxy: all but Karada's own, and one hop's."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

import httpx

from karada_host import KaradaError, visit
from karada_plugins.agents.proxy.settings import Settings
from karada_plugins.kit.model_servers import locate

PREFIX = "/v1"

Headers = list[tuple[bytes, bytes]]

_ONE_HOP = {
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"proxy-authenticate", b"proxy-authorization", b"content-length"),
}
# A browser's `Referer` can hold the token, and Ollama refuses an `Origin` that it does not know.
_NOT_SENT = _ONE_HOP | {
    *(b"host", b"expect", b"accept-encoding", b"x-karada-token", b"cookie", b"origin", b"referer"),
    *(b"forwarded", b"x-real-ip", b"x-original-uri", b"x-original-url"),
}
_NOT_RETURNED = _ONE_HOP | {
    *(b"content-encoding", b"date", b"set-cookie", b"alt-svc", b"strict-transport-security"),
    b"content-security-policy",
}
_ADDED = [
    (b"x-accel-buffering", b"no"),  # or nginx would gather the stream
    (b"content-security-policy", b"sandbox"),  # a page from there must not run as one of Karada's
]
_KEY_HEADERS = (b"authorization", b"api-key", b"x-api-key")
_OWN_QUERY = ("token", "avatar")
_URL_PUNCTUATION = "%/:@!$&'()*+,;=?"


def request_for(scope: Mapping[str, Any], body: bytes, settings: Settings) -> httpx.Request:
    is_token = visit(scope).is_token

    def holds_token(value: str) -> bool:
        return is_token(value.strip()) or is_token(value.partition(" ")[2].strip())

    headers = [
        (name, value)
        for name, value in scope["headers"]
        if name not in _NOT_SENT
        and not name.startswith(b"x-forwarded-")
        and not holds_token(value.decode("latin-1"))
    ]
    if settings.api_key and not any(name in _KEY_HEADERS for name, _ in headers):
        headers.append((b"authorization", f"Bearer {settings.api_key.get_secret_value()}".encode()))
    headers.append((b"accept-encoding", b"identity"))  # a compressor would hold tokens back
    query = "&".join(
        pair
        for pair in quote(scope["query_string"], _URL_PUNCTUATION).split("&")
        if unquote_plus(pair.partition("=")[0]) not in _OWN_QUERY
        and not holds_token(unquote_plus(pair.partition("=")[2]))
    )
    url = locate(settings.base_url, path_of(scope), query.encode())
    return httpx.Request(scope["method"], url, headers=headers, content=body)


def path_of(scope: Mapping[str, Any]) -> str:
    """The path below `/v1` as the caller encoded it, since a model's name may hold `%2F`."""
    path: str = scope["path"].removeprefix(scope["root_path"]).removeprefix(PREFIX)
    if ".." in path.replace("\\", "/").split("/"):
        raise KaradaError(f"the path leads out of {PREFIX}")
    raw = quote(scope.get("raw_path") or b"", _URL_PUNCTUATION)
    tails = (raw[at:] for at in range(len(raw)) if raw.startswith(f"{PREFIX}/", at - len(PREFIX)))
    return next((tail for tail in tails if unquote(tail) == path), quote(path))


def headers_of(response: httpx.Response) -> Headers:
    headers = [(name.lower(), value) for name, value in response.headers.raw]
    hidden = _NOT_RETURNED
    if "content-encoding" not in response.headers:
        hidden = hidden - {b"content-length"}
    kept = [h for h in headers if h[0] not in hidden and not h[0].startswith(b"access-control-")]
    return [*kept, *_ADDED]
