"""`[plugins.speech]`."""

from pydantic import BaseModel, Field, field_validator

from karada_plugins.speech.scripts import SCRIPTS


class Settings(BaseModel):
    voice: str | None = None
    lead_s: float = Field(0.1, ge=0, le=5)
    timeout_s: float = Field(30, gt=0, le=3600)
    max_queue: int = Field(64, ge=1)
    max_audio_s: float = Field(600, gt=0, le=86_400)
    total_bytes: int = Field(2 * 2**30, ge=1)
    speak_actions: bool = False
    first_clause: bool = True
    scripts: dict[str, str] = Field({}, json_schema_extra={"file_only": False})

    @field_validator("scripts")
    @classmethod
    def _known_scripts(cls, voices: dict[str, str]) -> dict[str, str]:
        for script in voices:
            if script.lower() not in SCRIPTS:
                raise ValueError(f"{script!r} is not a script. Known: {', '.join(SCRIPTS)}")
        return {script.lower(): voice for script, voice in voices.items()}
