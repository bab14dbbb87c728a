"""What of a request and its answer crosses the proxy: all but Karada's own, and one hop's."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

import httpx

from karada_host import KaradaError, visit
from karada_plugins.agents.proxy.settings import Settings
from karada_plugins.kit.model_servers import locate

_OLLAMA_ROUTES = (
    *("chat", "generate", "embed", "embeddings", "tags", "show", "ps", "version"),
    *("pull", "push", "create", "copy", "delete", "blobs"),
)
MOUNTS = ("/v1", *(f"/api/{name}" for name in _OLLAMA_ROUTES))
"""The rest of `/api` is Karada's own."""

Headers = list[tuple[bytes, bytes]]

_ONE_HOP = {
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"proxy-authenticate", b"proxy-authorization", b"content-length"),
}
# A browser's `Referer` can hold the token, and Ollama refuses an `Origin` that it does not know.
_NOT_SENT = _ONE_HOP | {
    *(b"host", b"expect", b"accept-encoding", b"x-karada-token", b"cookie", b"origin", b"referer"),
    *(b"forwarded", b"x-real-ip", b"x-original-uri", b"x-original-url"),
    b"x-karada-silent",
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
_OWN_QUERY = ("token", "avatar", "silent")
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
        key = settings.api_key.get_secret_value().encode()
        headers.append((b"authorization", b"Bearer " + key))
        if is_for_anthropic(scope):  # servers of this API take one or the other
            headers.append((b"x-api-key", key))
    headers.append((b"accept-encoding", b"identity"))  # a compressor would hold tokens back
    query = "&".join(
        pair
        for pair in quote(scope["query_string"], _URL_PUNCTUATION).split("&")
        if unquote_plus(pair.partition("=")[0]) not in _OWN_QUERY
        and not holds_token(unquote_plus(pair.partition("=")[2]))
    )
    url = _upstream_url(settings.base_url, path_of(scope), query.encode())
    return httpx.Request(scope["method"], url, headers=headers, content=body)


def _upstream_url(base_url: str, path: str, query: bytes) -> httpx.URL:
    """The base stands for `/v1`. Ollama's own `/api` is beside that."""
    if not path.startswith("/api/"):
        return locate(base_url, path.removeprefix("/v1"), query)
    base = httpx.URL(base_url)
    root = base.copy_with(path=base.path.removesuffix("/v1").removesuffix("/api") or "/")
    return locate(str(root), path, query)


def path_of(scope: Mapping[str, Any]) -> str:
    """The path below Karada's root as the caller encoded it: a model's name may hold `%2F`."""
    path: str = scope["path"].removeprefix(scope["root_path"])
    if ".." in path.replace("\\", "/").split("/"):
        raise KaradaError("the path leads out of the API")
    raw = quote(scope.get("raw_path") or b"", _URL_PUNCTUATION)
    for at in range(3 * len(scope["root_path"]) + 1):  # the root may be there, and encoded
        if raw.startswith("/", at) and unquote(raw[at:]) == path:
            return raw[at:]
    return quote(path)


def is_for_anthropic(scope: Mapping[str, Any]) -> bool:
    has_version = any(name == b"anthropic-version" for name, _ in scope["headers"])
    return has_version or scope["path"].removeprefix(scope["root_path"]).startswith("/v1/messages")


def is_silent(scope: Mapping[str, Any]) -> bool:
    """Whether `X-Karada-Silent` or `?silent` asks that the avatar stay out of this call."""
    query = parse_qsl(scope["query_string"], keep_blank_values=True)
    values = [value for name, value in scope["headers"] if name == b"x-karada-silent"]
    values += [value for name, value in query if name == b"silent"]
    return any(value.strip().lower() not in (b"0", b"false", b"no", b"off") for value in values)


def headers_of(response: httpx.Response, rewritten: bool) -> Headers:
    headers = [(name.lower(), value) for name, value in response.headers.raw]
    hidden = _NOT_RETURNED
    if not rewritten and "content-encoding" not in response.headers:
        hidden = hidden - {b"content-length"}
    kept = [h for h in headers if h[0] not in hidden and not h[0].startswith(b"access-control-")]
    return [*kept, *_ADDED]
