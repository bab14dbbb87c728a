"""`[plugins.twitch]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, SecretStr


def _login(value: str) -> str:
    """People give `Name`, `#name`, `@name` or the channel's address."""
    name = r"(?:(?:https?://)?(?:\w+\.)?twitch\.tv/(?:popout/)?|[#@])?(\w{1,25})(?:[/?].*)?"
    if not (found := re.fullmatch(name, value.strip().lower(), re.ASCII)):
        raise ValueError("it must be the name in the channel's address, as in twitch.tv/NAME")
    return found[1]


def _token(value: SecretStr) -> SecretStr:
    token = value.get_secret_value().strip().removeprefix("oauth:")
    if not re.fullmatch(r"[!-~]*", token):
        raise ValueError("a token is letters and digits, without spaces")
    return SecretStr(token)


def _url(value: str) -> str:
    if not re.fullmatch(r"wss?://\S+", value.strip()):
        raise ValueError("it must start with wss:// or ws://")
    return value.strip()


Login = Annotated[str, AfterValidator(_login)]


class Settings(BaseModel, coerce_numbers_to_str=True):
    channel: Login = Field(
        description="The name in twitch.tv/NAME", json_schema_extra={"address": False}
    )
    token: Annotated[SecretStr, AfterValidator(_token)] | None = Field(
        None, description="To answer in the chat too: a token with chat:read and chat:edit"
    )
    username: Login | None = Field(None, description="The token's account, if not the channel's")
    url: Annotated[str, AfterValidator(_url)] = Field(
        "wss://irc-ws.chat.twitch.tv:443", description="The address of the IRC WebSocket"
    )
