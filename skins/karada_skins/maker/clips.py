"""What Kara does: one function a clip. Other people's models play these too, so the poses keep the
hands clear of both a big head on short arms and a small head on long ones.
"""

from collections.abc import Callable

from .take import FPS, Pose, Take, both, left, right

STANCE: Pose = both(
    out=18, forward=2, roll=12, elbow=14, palm=-14, wrist=2, curl=16, ring=4, little=8, index=-5
)
BREATH: Pose = {"bow": -1.3, "nod": 0.9} | both(shrug=1.6, out=1.2, elbow=1.5)
WEIGHT_LEFT: Pose = {"shift": 0.012, "sway": 2, "lean": -1, "tilt": 2.2}

# Hands held ready in front of the waist, which all talking starts from.
CONVERSING: Pose = both(out=2, forward=8, roll=-14, elbow=52, palm=42, wrist=-8, spread=4)


def _standing(seconds: float, breaths: int) -> Take:
    take = Take(seconds, STANCE)
    take.swing(BREATH, seconds / breaths)
    return take


def _once(take: Take) -> Take:
    take.descriptor["play_once"] = True
    return take


def idle() -> Take:
    take = _standing(8, breaths=2)
    take.swing(WEIGHT_LEFT, 8)
    take.swing({"turn": 2.5, "swivel": 1.5} | left(forward=-2) | right(forward=2), 8, phase=0.15)
    return take


def look_around() -> Take:
    take = _standing(5.5, breaths=2)
    take.hold({"turn": 20, "nod": -5, "tilt": -3}, 0.2, 2.6, fall=0.9)
    take.hold({"twist": 9, "swivel": 1.5} | WEIGHT_LEFT, 0.3, 2.8, rise=0.9, fall=1)
    take.hold({"turn": -19, "nod": -2, "tilt": -6}, 2, 4.9, rise=0.8)
    take.hold({"twist": -9, "swivel": -1.5, "shift": -0.012, "sway": -2}, 2.1, 5.2, 1, 1)
    return take


def stretch() -> Take:
    take = _standing(5, breaths=1)
    take.hold(both(elbow=118, forward=16, curl=58, palm=-20), 0.1, 4.3, rise=0.8, fall=1.1)
    take.beat({"crouch": 0.008, "bow": 5, "nod": 5}, 0.7, 1.2)
    arched = both(out=22, forward=-8, roll=-80, elbow=-6, shrug=9, wrist=14)
    take.hold(arched | {"bow": -8, "nod": -9}, 0.8, 4.2, rise=0.9, fall=1.1)
    take.swing({"lean": 6, "tilt": 4, "shift": -0.008}, 2, during=(1.6, 3.7))
    take.beat({"crouch": 0.008, "bow": 3, "nod": 4}, 4.2, 1)
    take.feel(1, 3.5, blink=1)
    return take


def sway() -> Take:
    take = _standing(4.6, breaths=1)
    span = (0.2, 4.3)
    take.hold(both(out=9, wrist=-32, curl=-6), *span)
    take.swing({"shift": 0.018, "sway": 2, "lean": 3.5, "tilt": 6}, 1.3, during=span)
    take.swing({"twist": 6} | left(forward=-9) | right(forward=9), 1.3, 0.1, during=span)
    take.hold({"crouch": 0.007}, *span, rise=0.3, fall=0.4)
    take.swing({"crouch": 0.005, "nod": 1.5}, 0.65, 0.25, during=span)
    take.feel(0.4, 4, smile=0.8)
    return take


def peer() -> Take:
    take = _standing(4.4, breaths=1)
    take.hold({"bow": 11, "nod": -10} | both(forward=-22, out=3, wrist=-22), 0.2, 4, rise=0.8)
    take.hold({"tilt": 12, "lean": 3, "shift": -0.008}, 0.6, 2.6)
    take.hold({"tilt": -10, "lean": -3, "shift": 0.008}, 2, 4.1)
    return take


def think() -> Take:
    intro, loop, outro = 1.2, 4.8, 0.9
    take = Take(intro + loop + outro, STANCE)
    end = take.seconds - 0.12
    chin = right(out=-7, forward=47, roll=21, elbow=101, palm=52, wrist=-4, curl=56, index=-46)
    take.hold(chin, 0, end, rise=0.62)
    take.hold(left(out=-2, forward=24, roll=42, elbow=62, palm=20, curl=14), 0.05, end, rise=0.6)
    take.hold({"tilt": 8, "nod": -7, "turn": 9, "shift": -0.012, "sway": -2.5}, 0, end)
    whole = (0, end)
    take.swing(BREATH, loop / 2, during=whole)
    take.swing({"turn": 5, "tilt": 2.5, "twist": 2, "shift": 0.004}, loop, during=whole)
    for tap in (2, 2.4, 2.8, 4.6, 5):
        take.beat(right(index=22), tap, 0.38)
    take.feel(0.2, intro + loop + 0.2, puzzled=1, thoughtBubbles=1)
    take.gaze(0.4, 0.8)
    first, last = round(intro * FPS), round((intro + loop) * FPS)
    take.descriptor |= {
        "intro": {"start_frame": 0, "end_frame": first},
        "loop": {"start_frame": first, "end_frame": last},
        "outro": {"start_frame": last, "end_frame": len(take.times) - 1},
    }
    return take


def write() -> Take:
    typing = both(out=6, forward=28, roll=15, elbow=58, palm=-52, wrist=-10, curl=18, spread=6)
    take = Take(4.8, STANCE | typing | {"bow": 4, "nod": 8})
    take.swing(BREATH, 2.4)
    take.swing({"turn": 5, "tilt": 2, "twist": 1.5, "shift": 0.005}, 4.8)
    take.swing({"nod": 0.8}, 0.6)
    take.feel(keyboard=1)
    take.gaze(0, -0.6)
    for hand, phase in ((left, 0), (right, 0.5)):
        take.swing(hand(elbow=4.5, wrist=-7), 0.4, phase)
        take.swing(hand(roll=5), 1.6, phase / 2)
        for finger, period in {"index": 0.4, "middle": 0.48, "ring": 0.6, "little": 0.8}.items():
            take.swing(hand(**{finger: 13}), period, phase + period)
    return take


def listen() -> Take:
    take = _standing(7.2, breaths=2)
    take.pose({"bow": 4, "nod": -2, "tilt": 6, "turn": -3} | both(forward=-2, elbow=5))
    take.swing({"tilt": 2, "turn": 1.5, "shift": 0.004}, 7.2)
    for at, depth in ((1.9, 5), (4.9, 6), (5.45, 3.5)):
        take.beat({"nod": depth, "bow": 0.15 * depth}, at, 0.7)
    take.feel(smile=0.25)
    take.descriptor |= {"play_once": False, "fallback": True}
    take.gaze(0, 0)
    return take


def _talking(seconds: float) -> Take:
    take = Take(seconds, STANCE, CONVERSING)
    take.swing(BREATH, seconds)
    take.swing(WEIGHT_LEFT, seconds)
    return take


def talk() -> Take:
    take = _talking(4.8)
    take.swing({"turn": 4, "twist": 2.5}, 2.4)
    take.swing(left(elbow=7, roll=-6) | right(elbow=-7, roll=6), 4.8)
    for at, hand in ((0.6, right), (1.35, right), (2.3, left), (3.05, both), (3.95, left)):
        take.beat(hand(forward=5, elbow=22, roll=-18, palm=20, wrist=-9, curl=-10), at, 1.05)
        take.beat({"nod": 4, "bow": 1, "crouch": 0.002}, at + 0.1)
    return take


def offer() -> Take:
    take = _talking(3.2)
    take.hold(both(out=7, forward=6, roll=-32, elbow=18, palm=36, curl=-12, spread=6), 0.15, 2.9)
    take.hold({"tilt": -7, "nod": -3} | both(shrug=6), 0.25, 2.8)
    for at in (1.1, 1.8):
        take.beat(both(elbow=-10, wrist=-9) | {"nod": 4, "crouch": 0.004}, at)
    return take


def make_a_point() -> Take:
    take = _talking(3.2)
    finger = right(out=12, forward=18, roll=-22, elbow=52, palm=-62, curl=55, index=-66, thumb=10)
    take.hold(finger | left(elbow=-25) | {"tilt": 6, "twist": 5}, 0.15, 2.9)
    for at in (1, 1.5, 2):
        take.beat(right(elbow=-12, wrist=10) | {"nod": 4.5, "bow": 1.5}, at, 0.5)
    return take


def weigh_up() -> Take:
    take = _talking(4)
    for hand, side, start in ((left, 1, 0.15), (right, -1, 1.7)):
        open_hand = hand(out=8, forward=8, roll=-32, elbow=22, palm=38, curl=-12, spread=6)
        take.hold(
            open_hand | {"turn": 9 * side, "tilt": 6 * side, "twist": 5 * side}, start, start + 2.1
        )
        take.beat(hand(elbow=-11, wrist=-8) | {"nod": 4, "crouch": 0.003}, start + 1)
    return take


def greet() -> Take:
    take = _standing(2.8, breaths=1)
    raised = right(
        out=26, forward=34, roll=-62, elbow=72, palm=-22, wrist=-10, curl=-14, spread=14, thumb=-15
    )
    take.hold(raised, 0.05, 2.65, rise=0.5)
    take.hold({"tilt": 9, "lean": 4, "shift": -0.01} | left(out=7, wrist=-22), 0.1, 2.65)
    take.swing(right(roll=-13, wave=-17) | {"lean": 0.8}, 0.48, during=(0.4, 2.2))
    take.beat({"crouch": 0.012}, 0.25)
    take.feel(0.3, 2.1, happy=1)
    return _once(take)


def nod() -> Take:
    take = _standing(1.4, breaths=1)
    take.beat({"nod": -4}, 0.16, 0.36)
    take.beat({"nod": 16, "bow": 3, "crouch": 0.004}, 0.42, 0.55)
    take.beat({"nod": 11, "bow": 2, "crouch": 0.003}, 0.9, 0.62)
    return _once(take)


def shake() -> Take:
    take = _standing(1.6, breaths=1)
    take.hold({"nod": 4} | both(shrug=3), 0.05, 1.5, rise=0.3, fall=0.5)
    take.swing({"turn": 18, "twist": 3}, 0.56, during=(0.05, 1.5))
    return _once(take)


def giggle() -> Take:
    take = _standing(1.5, breaths=1)
    hugged = both(shrug=9, forward=14, roll=2, elbow=108, palm=5, curl=50)
    take.hold(hugged | {"bow": 6, "nod": -7, "crouch": 0.012}, 0, 1.38, rise=0.3, fall=0.5)
    take.swing({"twist": 7, "tilt": 8, "lean": 2}, 0.56, during=(0.05, 1.36))
    take.swing({"crouch": 0.004, "nod": 2} | both(shrug=3), 0.2, during=(0.15, 1.25))
    take.feel(0, 1.25, happy=1, blush=0.6)
    return _once(take)


CLIPS: dict[str, Callable[[], Take]] = {
    "idle/idle": idle,
    "idle/idle_var1": look_around,
    "idle/idle_var2": stretch,
    "idle/idle_var3": sway,
    "idle/idle_var4": peer,
    "think/think": think,
    "write/write": write,
    "listen/listen": listen,
    "talk/talk": talk,
    "talk/talk_var1": offer,
    "talk/talk_var2": make_a_point,
    "talk/talk_var3": weigh_up,
    "greet/greet": greet,
    "nod/nod": nod,
    "shake/shake": shake,
}
