"""`[plugins.llm]`."""

from typing import Any

from pydantic import BaseModel, JsonValue, field_validator

from karada_plugins.kit.model_servers import ApiKey, BaseUrl


class Settings(BaseModel):
    base_url: BaseUrl = "http://127.0.0.1:11434/v1"
    model: str | None = None
    api_key: ApiKey | None = None
    system_prompt: str | None = None
    teach_tags: bool = True
    starts_in_reasoning: bool | None = None
    options: dict[str, JsonValue] = {}

    @field_validator("options")
    @classmethod
    def _leave_karadas_fields(cls, options: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted({"model", "messages", "stream"} & options.keys()):
            raise ValueError(f"Karada sets {taken[0]} itself")
        return options
