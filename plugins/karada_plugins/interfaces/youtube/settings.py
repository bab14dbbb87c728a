"""`[plugins.youtube]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from karada_plugins.kit.model_servers import ApiKey, BaseUrl

_VIDEO = re.compile(
    r"(?:^|[?&]v=|youtu\.be/|/(?:live|video|embed|shorts)/)([\w-]{11})(?:$|[/?&#])", re.ASCII
)


def _video_id(value: str) -> str:
    if not (found := _VIDEO.search(value.strip())):
        raise ValueError("it must be one stream's address, as in youtube.com/watch?v=… (use Share)")
    return found[1]


class Settings(BaseModel):
    stream: Annotated[str, AfterValidator(_video_id)] = Field(
        description="The stream's address", json_schema_extra={"address": False}
    )
    api_key: ApiKey = Field(description="A key for the YouTube Data API v3")
    daily_quota: int = Field(10_000, ge=100, description="The units that Karada may use in a day")
    hours_a_day: float = Field(5, gt=0, le=24, description="How long that quota has to last")
    base_url: BaseUrl = Field(
        "https://www.googleapis.com/youtube/v3", description="The API's address"
    )
