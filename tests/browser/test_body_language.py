"""The head, eyes, chest and hands with the words and the state, frame by frame."""

import math
import uuid

import numpy as np
import pytest

from tests.browser import anatomy
from tests.browser.puppet import Puppet
from tests.browser.test_face import STILL, wear

STRESSES = [[0.5, 1], [1.2, 0.4], [4, 0.9]]
VISEMES = [[0, "sil", 0], [0.3, "aa", 0.8], [1.6, "sil", 0], [3, "oh", 0.8], [5, "sil", 0]]
QUESTION = {"visemes": VISEMES, "stresses": STRESSES, "question": True, "ends_sentence": True}
STEP_S = 0.1


@pytest.fixture
def puppet(open_page, served):
    return Puppet(open_page, served)


def say(puppet, lipsync, seconds=5.2, ago=0):
    now = puppet.page.evaluate("puppet.now()")
    timing = {"server_time": now, "offset_s": ago, "audio_duration_s": seconds}
    puppet.tell("tts-play", url=None, text=None, lipsync={"version": 1, **lipsync}, **timing)


def adopt(puppet, served, **persona):
    set_up(puppet, served, persona=persona)


def set_up(puppet, served, **fields):
    """Gives the page another setup. It has that once it asks for the new setup's idle clip."""
    setup = served.http.get("/api/viewer/setup").json() | fields
    setup["server_time"] = puppet.page.evaluate("puppet.now()")
    setup["states"][0]["url"] += (mark := f"?{uuid.uuid4()}")
    puppet.page.route("**/api/viewer/setup", lambda route: route.fulfill(json=setup), times=1)
    with puppet.page.expect_request(lambda request: mark in request.url):
        puppet.tell("skin", name="another")


def head(frame):
    """Degrees: down, to the figure's left, and about the line of sight."""
    x, y, z, w = frame["head"]
    sines = 2 * (w * x - y * z), 2 * (w * y + x * z), 2 * (w * z + x * y)
    return np.degrees(np.arcsin(sines))


def take(puppet, lipsync=None, descriptor=STILL, state="talk", seconds=7):
    """The frames of a clip, by their time to a tenth of a second."""
    puppet.play(state, ago=0, descriptor=descriptor)
    puppet.after(1)
    if lipsync is not None:
        say(puppet, lipsync)
    frames = puppet.step(STEP_S, round(seconds / STEP_S))
    return {round((index + 1) * STEP_S, 1): frame for index, frame in enumerate(frames)}


def added(spoken, silent):
    return {time: head(frame) - head(silent[time]) for time, frame in spoken.items()}


def rise(spoken, silent, time, bone):
    return anatomy.at(spoken[time], bone)[1] - anatomy.at(silent[time], bone)[1]


def test_a_question_has_a_breath_nods_a_pause_and_a_tilt(puppet):
    silent, spoken = take(puppet), take(puppet, QUESTION)
    turned = added(spoken, silent)
    assert turned[0.6][0] > 4 > turned[1.3][0] > 1, "a stronger stress has a deeper nod"
    assert abs(turned[2.5]).max() < 0.1
    assert spoken[0.6]["expressions"]["browsUp"] > 0.5
    assert not spoken[1.3]["expressions"].get("browsUp")
    assert abs(turned[5][2]) > 6
    assert rise(spoken, silent, 0.3, "leftUpperArm") > 0.002
    assert rise(spoken, silent, 2.8, "leftHand") < -0.02
    assert abs(rise(spoken, silent, 4.5, "leftHand")) < 0.001
    assert abs(turned[7]).max() < 0.1

    stated = take(puppet, QUESTION | {"question": False})
    assert abs(added(stated, silent)[5][2]) < 0.1


def test_an_interruption_lets_the_head_go_without_a_jump(puppet):
    puppet.play("idle", descriptor=STILL)
    puppet.after(1)
    say(puppet, QUESTION)
    frames = [puppet.after(4.8)]
    puppet.tell("tts-stop")
    angles = np.array([head(frame) for frame in frames + puppet.step(1 / 30, 45)])
    assert abs(angles[-1] - angles[0])[2] > 4
    assert abs(np.diff(angles, axis=0)).max() < 1.5


def test_a_persona_tones_each_habit_down_or_switches_all_off(puppet, served):
    silent, full = take(puppet), take(puppet, QUESTION)
    adopt(puppet, served, body_language={"nods": 0.5, "brows": False, "question_tilt": "much"})
    toned = take(puppet, QUESTION)
    fully, partly = added(full, silent), added(toned, silent)
    assert partly[0.6][0] == pytest.approx(fully[0.6][0] / 2, abs=0.3)
    assert not toned[0.6]["expressions"].get("browsUp")
    assert partly[5][2] == pytest.approx(fully[5][2], abs=0.1), "a bad value has no effect"

    adopt(puppet, served, body_language=False)
    off = take(puppet, QUESTION, descriptor={})
    assert max(abs(angles).max() for angles in added(off, silent).values()) < 0.1
    assert max(abs(rise(off, silent, time, "leftHand")) for time in off) < 0.001


def test_the_eyes_leave_to_think_and_the_head_follows(puppet):
    still, thinking = take(puppet, state="think"), take(puppet, descriptor={}, state="think")
    assert min(frame["gaze"]["y"] for frame in thinking.values()) > 0.4
    assert max(angles[0] for angles in added(thinking, still).values()) < -2
    aside = [frame["gaze"]["x"] * added(thinking, still)[t][1] for t, frame in thinking.items()]
    assert np.median(aside) > 2, "the head turns the way that the eyes do"


def test_the_eyes_hold_the_user_to_listen_and_at_a_sentences_end(puppet):
    def off_the_user(frame):
        """Degrees, for eyes whose whole range is 20."""
        down, left, _ = head(frame)
        return math.hypot(left + 20 * frame["gaze"]["x"], 20 * frame["gaze"]["y"] - down)

    listening = take(puppet, descriptor={}, state="listen").values()
    assert max(map(off_the_user, listening)) < 2 < max(abs(head(f)[:2]).max() for f in listening)
    assert max(map(off_the_user, take(puppet, descriptor={}, seconds=9).values())) > 8
    for _ in range(8):
        say(puppet, {"visemes": [[0, "aa", 1], [1, "sil", 0]]}, seconds=1.1)
        assert off_the_user(puppet.after(1)) < 2


def test_an_avatar_that_stands_turned_looks_at_the_camera_to_listen(puppet):
    def looks(state):
        """Degrees to the figure's left, of the head and of the eyes."""
        frames = take(puppet, descriptor={}, state=state, seconds=2).values()
        return np.mean([head(f)[1] + np.array([0, 20 * f["gaze"]["x"]]) for f in frames], axis=0)

    puppet.page.evaluate("karada.setStaging({angle: -30})")
    face, eyes = looks("listen")
    assert 18 < face < 28
    assert eyes == pytest.approx(30, abs=2)
    assert abs(looks("idle")[0]) < 5


def test_a_late_joiner_shows_the_same_head_eyes_hands_and_lips(open_page, served, puppet):
    late = Puppet(open_page, served)
    lipsync = QUESTION | {"consonants": [[0, "sil", 0], [3.9, "PP", 1], [4.1, "sil", 0]]}
    start = puppet.page.evaluate("puppet.now()") + 2
    missed = {"start": start, "end": start + 2, "audio_duration_s": 2, "lipsync": lipsync}
    puppet.play("think")
    puppet.step(0.25, 8)
    puppet.play("talk")
    say(puppet, lipsync, seconds=2)
    puppet.step(0.25, 8)
    say(puppet, lipsync)
    puppet.step(1 / 30, 3)

    late.after(4.1)
    late.play("talk", ago=2.1)
    say(late, lipsync, ago=0.1)
    set_up(late, served, spoken=[missed])
    # They draw at different rates, too.
    for one, other in zip(puppet.step(0.05, 100)[1::2], late.step(0.1, 50), strict=True):
        assert head(one) == pytest.approx(head(other), abs=0.05)
        assert one["gaze"] == pytest.approx(other["gaze"], abs=0.005)
        assert anatomy.distance(one, other) < 0.001
        for name in ("oh", "browsUp", "blink"):
            weights = [frame["expressions"].get(name, 0) for frame in (one, other)]
            assert weights[0] == pytest.approx(weights[1], abs=0.01), name


def test_whatever_a_plugin_puts_in_a_lipsync_leaves_the_body_whole(puppet):
    puppet.play("talk")
    puppet.after(1)
    for junk in (
        {"stresses": "all", "consonants": 7, "question": "yes", "ends_sentence": []},
        {"stresses": [None, [0.2], ["a", 1], [0.3, 1e300], [-1e300, -5]], "consonants": [[]]},
        {"stresses": [[0.1, 1]] * 5000, "consonants": [[0.3, "PP", 1e300], [0, "__proto__", 1]]},
    ):
        say(puppet, {"visemes": [[0, "aa", 1]], **junk})
        for frame in puppet.step(0.1, 6):
            assert abs(head(frame)).max() < 25
            assert all(0 <= weight <= 1 for weight in frame["expressions"].values())


def word(puppet, consonant, seconds=0.02):
    """The faces of "a", a consonant and "a" again, at 30 frames a second."""
    keys = [[0, "sil", 0], [0.31, consonant, 1], [0.31 + seconds, "sil", 0]]
    say(puppet, {"visemes": [[0, "aa", 1]], "consonants": keys}, seconds=1)
    return [frame["expressions"] for frame in puppet.step(1 / 30, 18)[3:]]


def test_the_lips_close_on_the_briefest_p_and_blend_with_the_vowels(puppet):
    puppet.play("talk", descriptor=STILL)
    opening = [face["aa"] for face in word(puppet, "PP")]
    assert (opening[0], min(opening), opening[-1]) == pytest.approx((1, 0, 1), abs=0.001)
    assert any(0.1 < weight < 0.9 for weight in opening)


def test_consonants_take_the_shapes_that_a_model_has(puppet):
    puppet.play("talk", descriptor=STILL)
    wear(puppet, "models/rpm_aico.glb")
    p, f, ch = (word(puppet, name, 0.2)[8] for name in ("PP", "FF", "CH"))
    assert p["mouthPressLeft"] > 0.3 > 0.001 > p["jawOpen"]
    assert f["mouthRollLower"] > 0.5 > 0.2 > f["jawOpen"]
    assert ch["mouthFunnel"] > 0.3

    wear(puppet, "models/vrm0_cool_loops.vrm")
    for name in ("PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR"):
        face = word(puppet, name, 0.2)[8]
        [weight] = [face[morph] for morph in face if morph.endswith(f"vrc_v_{name.lower()}")]
        assert weight > 0.49
