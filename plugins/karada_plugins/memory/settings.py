"""`[plugins.memory]`."""

from pydantic import BaseModel, Field


class Settings(BaseModel):
    keep_days: float = Field(
        365, gt=0, le=36_500, description="Exchanges that are older than this are erased"
    )
    recall_chars: int = Field(
        3000, ge=0, le=100_000, description="How much of older exchanges the model is reminded of"
    )
