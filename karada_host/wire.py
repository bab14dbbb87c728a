"""The messages that the core sends to viewers, and the request for a state."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, StringConstraints

__all__ = [
    "PROTOCOL",
    "SERVER_MESSAGES",
    "Action",
    "AnimationInfo",
    "ContextInfo",
    "Descriptor",
    "Error",
    "FaceValues",
    "FullState",
    "ModelInfo",
    "Name",
    "Priority",
    "Seconds",
    "StateInfo",
    "Weight",
]

PROTOCOL = 1

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Priority = Annotated[int, Field(ge=0, le=1_000_000)]
Seconds = Annotated[float, Field(ge=0, le=31_536_000)]
Weight = Annotated[float, Field(ge=0, le=1)]
Descriptor = dict[str, Any]


def _not_on_synths_scale(value: object) -> object:
    if isinstance(value, int | float) and 1 < value <= 10:
        raise ValueError("face values run from 0 to 1: divide SyntH's, which run to 10, by 10")
    return value


_FaceValue = Annotated[Weight, BeforeValidator(_not_on_synths_scale)]
FaceValues = Annotated[dict[Name, _FaceValue], Field(max_length=256)]
Aliases = dict[Name, list[Name]]


class Action(BaseModel):
    """A request for a state."""

    state: Name = Field(validation_alias=AliasChoices("state", "action"))
    context_id: Name | None = None
    priority: Priority | None = None
    loop: bool | None = None
    ttl_s: Seconds | None = None
    wait: bool = False
    gesture: bool = False


class Timing(BaseModel):
    started_at: str = Field(description="When this play began: ISO 8601, UTC, in milliseconds")
    time_in_clip: float
    current_frame: int


class ClipInfo(BaseModel):
    name: str
    duration: float | None
    fps: float
    version: str = Field(description="Changes when the file behind the URL does")
    sections: dict[str, tuple[float, float] | None] = Field(
        description="The intro, loop and outro, each [start, end] in seconds"
    )


class Emotions(BaseModel):
    dominant: str | None
    values: dict[str, float]


class AnimationDetail(BaseModel):
    action: str
    phase: Literal["intro", "loop", "outro"]
    animation: str
    descriptor: Descriptor | None
    clip: ClipInfo
    timing: Timing
    expressions: Any
    blink: Any
    eye_movement: Any
    emotions: Emotions
    lipsync: Any
    priority: int
    source: str


class ModelInfo(BaseModel):
    name: str
    url: str
    hash: str | None


class AnimationInfo(Timing):
    file: str = Field(description="The clip's bare name")
    url: str
    state: str
    loop: bool
    descriptor: Descriptor | None
    animation_id: str
    phase: Literal["intro", "loop", "outro"]
    play_section: Literal["outro"] | None
    clip: ClipInfo
    timing: Timing


class ExpressionInfo(BaseModel):
    name: str
    intensity: float


class AudioInfo(BaseModel):
    url: str | None
    audio_duration_s: float
    offset_s: float
    lipsync_data: Any


class FullState(BaseModel):
    avatar: str
    skin: str
    vrm_model: ModelInfo
    animation: AnimationInfo
    face_values: dict[str, float]
    expression: ExpressionInfo | None
    audio: AudioInfo | None


class StateInfo(BaseModel):
    """A state, with the clip that it plays first."""

    name: str
    priority: int
    aliases: list[str]
    source: str = Field(description="The place that its clips come from")
    loop: bool
    url: str
    descriptor: Descriptor | None
    clip: ClipInfo


class ContextInfo(BaseModel):
    """A claim on the body, and why it shows or waits."""

    context_id: str
    state: str
    priority: int
    source: str
    showing: bool
    reason: str
    expires_in_s: float | None


class Stamped(BaseModel):
    seq: int = Field(description="Rises with every change; a replay repeats the latest")
    server_time: float = Field(description="Unix seconds")


def _optional() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class VrmAnimation(Stamped):
    """Play this clip."""

    type: Literal["vrm_animation"] = "vrm_animation"
    file: str
    state: str
    loop: bool
    descriptor: Descriptor | None
    animation_id: str
    animation_state: AnimationDetail
    play_section: Literal["outro"] | None = _optional()
    reset_eyes: bool | None = _optional()
    restore: bool | None = _optional()


class VrmModel(Stamped, ModelInfo):
    """Show this model."""

    type: Literal["vrm_model"] = "vrm_model"


class VrmFace(Stamped):
    """The emotion values."""

    type: Literal["vrm_face"] = "vrm_face"
    values: dict[str, float]


class VrmExpressionSet(Stamped, ExpressionInfo):
    """Override the face."""

    type: Literal["vrm_expression_set"] = "vrm_expression_set"


class VrmExpressionClear(Stamped):
    """End the override."""

    type: Literal["vrm_expression_clear"] = "vrm_expression_clear"


class PreloadAnimation(Stamped):
    """Load this clip ahead of need."""

    type: Literal["preload_animation"] = "preload_animation"
    animation: str
    descriptor: Descriptor | None
    version: str


class AnimationSummary(Stamped):
    """Which state shows. It never restarts playback."""

    type: Literal["animation_state"] = "animation_state"
    state: str
    animation_file: str


class TtsPlay(Stamped):
    """Play this audio, which began `offset_s` before `server_time`."""

    type: Literal["tts-play"] = "tts-play"
    url: str | None
    text: str | None
    audio_duration_s: float
    offset_s: float
    lipsync: Any


class TtsStop(Stamped):
    """Fall silent at once."""

    type: Literal["tts-stop"] = "tts-stop"


class SkinChanged(Stamped):
    """The skin was switched, or its persona or states changed."""

    type: Literal["skin"] = "skin"
    name: str


class StateFull(Stamped, FullState):
    """Everything at once. It ends a replay."""

    type: Literal["state_full"] = "state_full"
    session_id: str
    protocol: int = PROTOCOL
    accepts: list[str]


class Error(BaseModel):
    """A message was refused. The socket stays open."""

    type: Literal["error"] = "error"
    message: str


SERVER_MESSAGES: tuple[type[BaseModel], ...] = (
    VrmAnimation,
    VrmModel,
    VrmFace,
    VrmExpressionSet,
    VrmExpressionClear,
    PreloadAnimation,
    AnimationSummary,
    TtsPlay,
    TtsStop,
    SkinChanged,
    StateFull,
    Error,
)
