"""The `[plugins.matrix]` table."""

import re
from typing import Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator

from karada_plugins.kit.bots import BotSettings


class Settings(BotSettings):
    id_pattern = r"@[^\s:]+:\S+|!\S+"
    id_example = 'a user ("@you:example.org") or a room\'s id ("!abc:example.org", not its #alias)'

    homeserver: HttpUrl = Field(description="The address of the account's server")
    user: str | None = Field(
        None, description="The account's name or full id, to go with a password"
    )
    password: SecretStr | None = Field(None, description="The account's password")
    token: SecretStr | None = Field(
        None, description="An access token, instead of a user and password"
    )

    @field_validator("homeserver", mode="before")
    @classmethod
    def _with_scheme(cls, url: object) -> object:
        return f"https://{url.strip()}" if isinstance(url, str) and "://" not in url else url

    @field_validator("token")
    @classmethod
    def _token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        if not re.fullmatch(r"[!-~]+", value := token.get_secret_value().strip()):
            raise ValueError("an access token is one word of plain letters, digits and signs")
        return SecretStr(value)

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.token) == bool(self.password) or (self.password and not self.user):
            raise ValueError("set either user and password, or token")
        return self
