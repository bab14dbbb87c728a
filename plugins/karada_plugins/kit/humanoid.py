"""The bones that a body needs, by VRM's names and, where a file declares none, by their own."""

from karada_host.files import REQUIRED_BONES, missing_landmarks

__all__ = ["OPTIONAL", "REQUIRED", "missing_landmarks"]

REQUIRED = REQUIRED_BONES
"""A VRM that lacks one of these does not show."""
OPTIONAL = {
    "chest": ("chest",),
    "neck": ("neck",),
    "shoulders": ("leftShoulder", "rightShoulder"),
    "toes": ("leftToes", "rightToes"),
    "eyes": ("leftEye", "rightEye"),
    "fingers": ("leftIndexProximal", "rightIndexProximal"),
}
"""The parts that clips play without, each with the bones by which it is known."""
