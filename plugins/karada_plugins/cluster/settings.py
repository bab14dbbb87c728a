"""`[plugins.cluster]`."""

from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator
from redis.asyncio.connection import Connection, parse_url


class Settings(BaseModel):
    url: SecretStr = Field(description="The address of the Redis that the nodes share")
    name: str = Field(
        "karada",
        pattern=r"^[\w.:-]{1,64}$",
        description="Nodes with the same name form one cluster",
    )
    lease_s: float = Field(3, ge=0.5, le=60, description="How long a silent node is waited for")

    @field_validator("url")
    @classmethod
    def _usable(cls, secret: SecretStr) -> SecretStr:
        """The library's own complaints are not passed on, since they may quote the password."""
        url = secret.get_secret_value().strip()
        try:
            options = dict(parse_url(url))
            parts = urlsplit(url)
            database = "" if parts.scheme == "unix" else parts.path.strip("/")
            if int(database or 0) < 0 or not (options.get("host") or options.get("path")):
                raise ValueError
            if "@" in parts.fragment or "@" in parts.query.partition("=")[0]:
                raise ValueError
            options.pop("connection_class", Connection)(**options)  # type: ignore[operator]
        except (ValueError, TypeError):
            raise ValueError(
                "write it like redis://HOST:6379/0, rediss://USER:PASSWORD@HOST or unix:///PATH, "
                "with any / ? # or % in the password percent-encoded, and only redis-py's options"
            ) from None
        return SecretStr(url)

    @property
    def address(self) -> str:
        """Where Redis is, without the password."""
        parts = urlsplit(self.url.get_secret_value())
        return parts.netloc.rpartition("@")[2] or parts.path

    @property
    def beat_s(self) -> float:
        """How often a node renews its lease, or tries to reach Redis."""
        return self.lease_s / 6
