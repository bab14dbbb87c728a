"""How the host reads skins' files, for plugins that take files in or check them. All block."""

from karada_host.library.descriptors import read_descriptor
from karada_host.library.folders import Problem, state_for_file
from karada_host.library.formats import (
    CLIP_SUFFIXES,
    MODEL_SUFFIXES,
    ClipInfo,
    playable_clip,
    read_clip,
    read_model,
    showable_model,
)
from karada_host.library.formats.humanoid import REQUIRED_BONES, Fault, missing_landmarks
from karada_host.library.formats.models import model_bones, model_faults
from karada_host.library.persona import read_persona
from karada_host.library.text import FileError

__all__ = [
    "CLIP_SUFFIXES",
    "MODEL_SUFFIXES",
    "REQUIRED_BONES",
    "ClipInfo",
    "Fault",
    "FileError",
    "Problem",
    "missing_landmarks",
    "model_bones",
    "model_faults",
    "playable_clip",
    "read_clip",
    "read_descriptor",
    "read_model",
    "read_persona",
    "showable_model",
    "state_for_file",
]
