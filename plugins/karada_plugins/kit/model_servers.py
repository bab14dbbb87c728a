"""Connecting to a model's server: its address, its key, an HTTP client and its error messages."""

import ipaddress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Annotated

import httpx
from pydantic import AfterValidator, SecretStr

__all__ = ["ApiKey", "BaseUrl", "complaint", "connect", "locate", "printable"]

CONNECT_TIMEOUT_S = 10.0

# Many servers drop an idle connection after 5 s, which must not race with its next use.
_LIMITS = httpx.Limits(max_keepalive_connections=20, keepalive_expiry=4)


def _base_url(value: str) -> str:
    """People give the server's address alone, or the whole endpoint, as often as the base."""
    try:
        url = httpx.URL(value.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ValueError("it must be a URL like http://127.0.0.1:11434/v1")
    path = url.path.rstrip("/")
    return str(url.copy_with(path=path.removesuffix("/chat/completions") if path else "/v1"))


def _api_key(value: SecretStr) -> SecretStr:
    key = value.get_secret_value().strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("a key is printable ASCII")
    return SecretStr(key)


BaseUrl = Annotated[str, AfterValidator(_base_url)]
"""A setting's type: the address of an OpenAI-compatible API. One with no path gets `/v1`."""
ApiKey = Annotated[SecretStr, AfterValidator(_api_key)]
"""A setting's type: a secret that fits in an HTTP header."""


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
