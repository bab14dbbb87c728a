"""`karada state`, `karada do` and `karada say`: commands to a running server."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from karada_host.client._connection import UNREACHABLE, Address, Connection
from karada_host.errors import KaradaError
from karada_host.library.text import FileError, decode

F = TypeVar("F", bound=Callable[..., Any])

TIMEOUT_S = 10.0


def server_options(command: F) -> F:
    """Give a click command the options `url`, `token`, `avatar` and `config` of `find_server`."""
    options = [
        click.option("--url", help="The server. Else KARADA_URL, else the one in the config."),
        click.option("--token", help="Its token. Else KARADA_TOKEN, else the one in the config."),
        click.option("--avatar", metavar="NAME", help="Else KARADA_AVATAR, else the first."),
        click.option("--config", type=Path, metavar="FILE", help="Instead of ./karada.toml."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("state")
@click.option("--json", "as_json", is_flag=True, help="Print the full state as JSON.")
@server_options
def state(as_json: bool, **server: Any) -> None:
    """Show what the avatar is doing."""
    full = _request("GET", "/api/karada/state", None, "animation", **server)
    if as_json:
        click.echo(json.dumps(full, indent=2, ensure_ascii=False))
        return
    animation, expression, audio = full["animation"], full["expression"], full["audio"]
    rows = {
        "state": animation["state"],
        "clip": f"{animation['file']} ({animation['phase']}, {animation['time_in_clip']:.1f} s in)",
        "avatar": full["avatar"],
        "skin": full["skin"],
        "face": ", ".join(f"{name} {value:g}" for name, value in full["face_values"].items()),
        "expression": expression and f"{expression['name']} {expression['intensity']:g}",
        "speech": audio and f"{audio['offset_s']:.1f} of {audio['audio_duration_s']:.1f} s",
    }
    for label, value in rows.items():
        if value:
            click.echo(f"{label:<11}{value}")


@click.command("do")
@click.argument("state")
@click.option("--gesture", is_flag=True, help="Play it once, over whatever shows.")
@click.option("--loop/--once", default=None, help="Else as the clip says.")
@click.option("--ttl", "ttl_s", type=float, metavar="SECONDS", help="End it by then (300).")
@click.option("--priority", type=int, help="Instead of the state's own.")
@click.option("--wait", is_flag=True, help="If it is outranked, show it afterwards.")
@click.option("--context", "context_id", metavar="ID", help="The context to take or to replace.")
@server_options
def do(url: str, token: str, avatar: str, config: Path, **action: Any) -> None:
    """Play STATE. `karada do idle` ends it."""
    result = _request("POST", "/api/karada/action", action, "action", url, token, avatar, config)
    if result["status"] != "ok":
        raise KaradaError(f"{result['action']} was not played: {result['reason']}")
    click.echo(result["action"])


@click.command("say")
@click.argument("text", nargs=-1, required=True)
@click.option("--wait", is_flag=True, help="Return once it has been spoken.")
@click.option("--priority", default=0, help="A higher one cuts in at the end of a sentence.")
@click.option("--literal", is_flag=True, help="Read it as it stands, with no tags or Markdown.")
@server_options
def say(text: tuple[str, ...], wait: bool, priority: int, literal: bool, **server: Any) -> None:
    """Say TEXT, or with `-` the standard input."""
    try:
        words = decode(sys.stdin.buffer.read()) if text == ("-",) else " ".join(text)
    except FileError:
        raise KaradaError("the standard input is not UTF-8 text") from None
    body = {"text": words, "wait": wait, "priority": priority, "literal": literal}
    timeout = None if wait else TIMEOUT_S
    said = _request("POST", "/api/karada/say", body, "status", **server, timeout=timeout)
    if said["status"] != "ok":
        raise KaradaError(f"the speech was {said['status']}")


def _request(
    method: str,
    path: str,
    body: object,
    expected: str,
    url: str | None,
    token: str | None,
    avatar: str | None,
    config: Path | None,
    timeout: float | None = TIMEOUT_S,
) -> dict[str, Any]:
    address = find_server(url, token, avatar, config)
    try:
        with closing(Connection(address, timeout)) as line:
            answer = line.request(method, path, body)
    except KaradaError as error:
        if error.status == 401:
            fault = "refused the token" if address.token else "needs a token"
            raise KaradaError(f"{address.url} {fault}: give --token or set KARADA_TOKEN") from None
        if error.status == UNREACHABLE and address.url in str(error):
            raise KaradaError(f"{error}\nStart it with `karada serve`, or give --url.") from None
        raise
    if expected not in answer:
        raise KaradaError(f"{address.url} answered, but not as Karada does: is the URL right?")
    return answer


def find_server(
    url: str | None, token: str | None, avatar: str | None, config: Path | None
) -> Address:
    """The running server that a command talks to, with `locate(path)` and `headers` for requests.

    What is not given comes from the environment, or is as `karada serve` would have it here.
    """
    address = Address.of(url, token, avatar)
    named = bool((url or os.environ.get("KARADA_URL", "")).strip())
    if named and address.token:
        return address

    from karada_host.config.model import load_config
    from karada_host.config.state_file import StateFile
    from karada_host.web.access import is_loopback, local_name

    settings = load_config(config).server
    if not named:
        if not settings.port:
            raise KaradaError("server.port is 0, so the port is not known: give --url")
        host = local_name(settings.host)
        address = Address.of(f"{host}:{settings.port}{settings.root_path}", token, avatar)
    # This machine's token is for this machine's server, and goes to no other.
    host = urlsplit(address.url).hostname or ""
    if address.token or not (is_loopback(host) or host == settings.host.lower()):
        return address
    if settings.token:
        return replace(address, token=settings.token.get_secret_value())
    return replace(address, token=StateFile(settings.data_dir).recall("tokens", "token"))
