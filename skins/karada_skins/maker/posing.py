"""Turns a take's controls into bone rotations, and keeps the feet where they stand.

All controls are in degrees but `shift` and `crouch`, in metres. Positive values mean:

    hips    shift (to her left), crouch, sway (left hip up), swivel (to her left),
            hinge (tipping forwards)
    spine   bow (forwards), lean (to her left), twist (to her left)
    head    nod (down), tilt (to her left), turn (to her left)
    arm     shrug, out (from hanging), forward, roll (forearm towards the belly), elbow,
            palm (turning forwards), wrist (towards the palm), wave (towards the thumb)
    hand    curl (all fingers), spread, split (index and middle apart),
            and thumb, index, middle, ring, little (one finger's curl)

Arm and hand controls are named with their side, as in `left.elbow`.
"""

from collections.abc import Mapping

import numpy as np

from .maths import Floats, X, Y, Z, about, compose, inverse, mirrored, rotate, unit, vectors
from .skeleton import FINGER_JOINTS, FINGERS, THUMB, THUMB_JOINTS, position

Controls = Mapping[str, Floats]
Rotations = dict[str, Floats]

SIDES = {"left": 1, "right": -1}
TOE_OUT = 8
# Metres a degree by which the hips go back as they tip forwards, to keep the balance.
SEAT_BACK = 0.0003
# A straight knee snaps when it starts to bend, so it stays just short of straight.
LONGEST_REACH = 0.9985


def solve(controls: Controls) -> tuple[Floats, Rotations]:
    """The hips' position and each bone's rotation, at every frame."""
    rotations = _trunk(controls)
    hips = _hips_position(controls, rotations["hips"])
    for side, sign in SIDES.items():
        for bone, rotation in (_arm(controls, side) | _fingers(controls, side)).items():
            rotations[side + bone] = rotation if sign > 0 else mirrored(rotation)
        rotations |= _leg(side, hips, rotations["hips"])
    return hips, rotations


def _bent(pitch: Floats, yaw: Floats, roll: Floats, share: float) -> Floats:
    return compose(about(Y, share * yaw), about(X, share * pitch), about(Z, -share * roll))


def _trunk(c: Controls) -> Rotations:
    # The spine undoes the hips' sway, so that the chest stays level above them.
    spine = c["bow"], c["twist"], c["lean"] + c["sway"]
    head = c["nod"], c["turn"], c["tilt"]
    return {
        "hips": compose(about(Y, c["swivel"]), about(Z, c["sway"]), about(X, c["hinge"])),
        "spine": _bent(*spine, 0.4),
        "chest": _bent(*spine, 0.35),
        "upperChest": _bent(*spine, 0.25),
        "neck": _bent(*head, 0.4),
        "head": _bent(*head, 0.6),
    }


def _arm(controls: Controls, side: str) -> Rotations:
    def c(name: str) -> Floats:
        return controls[f"{side}.{name}"]

    hanging = about(Z, c("out") - c("shrug") - 90)
    # Forearm and hand share the palm's turn, so that neither elbow nor wrist is wrung.
    half_turn = about(X, -c("palm") / 2)
    return {
        "Shoulder": about(Z, c("shrug")),
        "UpperArm": compose(about(X, -c("forward")), hanging, about(X, c("roll"))),
        "LowerArm": compose(about(Y, -c("elbow")), half_turn),
        "Hand": compose(half_turn, about(Z, -c("wrist")), about(Y, -c("wave"))),
    }


def _fingers(controls: Controls, side: str) -> Rotations:
    curl, spread = controls[f"{side}.curl"], controls[f"{side}.spread"]
    rotations = {}
    split = controls[f"{side}.split"]
    for finger, fan, apart in zip(FINGERS, (-1, -0.3, 0.4, 1.2), (-1, 1, 0, 0), strict=True):
        own = curl + controls[f"{side}.{finger.lower()}"]
        for joint, share in zip(FINGER_JOINTS, (0.9, 1.1, 0.7), strict=True):
            rotations[finger + joint] = about(Z, -share * own)
        knuckle = f"{finger}Proximal"
        rotations[knuckle] = compose(about(Y, fan * spread + apart * split), rotations[knuckle])
    own = curl + controls[f"{side}.thumb"]
    folding = unit(Y + 0.9 * np.cross(Y, unit(THUMB)))
    for joint, share in zip(THUMB_JOINTS, (0.35, 0.45, 0.55), strict=True):
        rotations[f"Thumb{joint}"] = about(folding, share * own)
    return rotations


def _leg_length() -> float:
    return float(position("leftUpperLeg")[1] - position("leftFoot")[1])


def _hip_to_ankle(side: str, hips: Floats, pelvis: Floats) -> Floats:
    socket = hips + rotate(pelvis, position(f"{side}UpperLeg") - position("hips"))
    return position(f"{side}Foot") - socket


def _hips_position(c: Controls, pelvis: Floats) -> Floats:
    """As high as both feet can reach the floor from, less the crouch."""
    back = -SEAT_BACK * c["hinge"]
    at_floor = vectors(c["shift"], 0, back)
    limits = []
    for side in SIDES:
        x, y, z = _hip_to_ankle(side, at_floor, pelvis).T
        limits.append(y + np.sqrt((LONGEST_REACH * _leg_length()) ** 2 - x**2 - z**2))
    # A soft minimum, so that weight passes from leg to leg without a bump.
    softness = 0.0005
    height = -softness * np.logaddexp(-limits[0] / softness, -limits[1] / softness)
    return vectors(c["shift"], height - c["crouch"], back)


def _leg(side: str, hips: Floats, pelvis: Floats) -> Rotations:
    """Thigh and shin are of one length, so the knee is the apex of an isosceles triangle."""
    foot = about(Y, SIDES[side] * TOE_OUT)
    reach = rotate(inverse(foot), _hip_to_ankle(side, hips, pelvis))
    bend = np.degrees(np.arccos(np.linalg.norm(reach, axis=-1) / _leg_length()))
    x, y, z = unit(reach).T
    sideways, forwards = np.degrees(np.arctan2(x, -y)), np.degrees(np.arcsin(z))
    thigh = compose(foot, about(Z, sideways), about(X, -forwards - bend))
    knee = about(X, 2 * bend)
    return {
        f"{side}UpperLeg": compose(inverse(pelvis), thigh),
        f"{side}LowerLeg": knee,
        f"{side}Foot": compose(inverse(compose(thigh, knee)), foot),
    }
