"""`[plugins.proxy]`."""

from pydantic import BaseModel

from karada_host import wire
from karada_plugins.kit.model_servers import ApiKey, BaseUrl


class Settings(BaseModel):
    base_url: BaseUrl
    api_key: ApiKey | None = None
    starts_in_reasoning: bool | None = None
    speak: bool = True
    avatar: wire.Name | None = None
