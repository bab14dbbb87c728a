"""`[plugins.proxy]`."""

from pydantic import BaseModel, Field

from karada_host import wire
from karada_plugins.kit.model_servers import ApiKey, BaseUrl


class Settings(BaseModel):
    base_url: BaseUrl = Field(
        description="The real endpoint: an OpenAI-compatible server, Anthropic's or Ollama."
    )
    api_key: ApiKey | None = Field(
        None, description="The endpoint's key, for callers that bring none of their own."
    )
    starts_in_reasoning: bool | None = Field(
        None,
        description="Whether models send </think> with no <think>. Left out, it is found out.",
    )
    speak: bool = Field(True, description="Speak the replies, which makes them public to viewers.")
    avatar: wire.Name | None = Field(
        None, description="Whose body moves, unless a request names one. Left out, the first."
    )
    teach_tags: bool = Field(
        False, description="Add the avatar's expressions and gestures to the agent's system prompt."
    )
    strip_tags: bool = Field(
        False, description="Take tags such as [em_grin] out of the agent's copy of a reply."
    )
    tool_wait_s: float = Field(
        60,
        ge=0,
        le=3600,
        description="How many seconds the avatar thinks after a tool call, awaiting its result.",
    )
