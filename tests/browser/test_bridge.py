"""What a host app does with `/view`, with the older systems' folders as skins."""

import json

from tests.browser import anatomy, pages
from tests.support import needs, skins
from tests.support.serving import serving, wait_for

FLUTTER = """window.heard = [];
window.flutter_inappwebview = { callHandler: (name, details) => heard.push([name, details]) };"""
CHANNEL = "window.heard = []; window.KaradaApp = { postMessage: (text) => heard.push(text) };"
TOKENS = '[server]\ntoken = "control-0123456789"\nview_token = "watch-0123456789"\n'


def claims(served):
    return [each["state"] for each in served.http.get("/api/karada/contexts").json()["contexts"]]


def test_calls_before_the_model_loads_are_kept_and_twice_is_once(open_page, served):
    early = (
        CHANNEL
        + """addEventListener("DOMContentLoaded", () => {
        karada.start("Talking"); karada.start("talk"); karada.setEmotion("sad", 0.5) })"""
    )
    page = open_page(f"{served.url}/view?fps=5", script=early)
    wait_for(lambda: claims(served) == ["talk"])
    wait_for(lambda: served.http.get("/api/karada/state/face").json() == {"sad": 0.5})

    page.evaluate("karada.start('write'); karada.start('write')")
    wait_for(lambda: claims(served) == ["talk", "write"])
    page.evaluate("karada.stop('talking'); karada.stop('talk'); karada.setEmotion()")
    pages.shows(page, "write")
    heard = [json.loads(text) for text in page.evaluate("heard")]
    assert heard.count({"type": "ready", "status": "loaded"}) == 1
    assert heard[-1] == {"type": "state", "state": "write"}

    page.close()
    wait_for(lambda: claims(served) == [])


def test_synths_and_aicos_page_calls_work(open_page, served):
    page = open_page(f"{served.url}/view?fps=5", script=CHANNEL)
    for call, held in {
        "VRMAnimations.play('think')": ["think"],
        "VRMAnimations.play('Write', {animation: 'x.fbx'})": ["write"],
        "VRMAnimations.play('idle')": [],
        "startAnimationGroup('talking')": ["talk"],
        "stopAnimationGroup('talking')": [],
    }.items():
        page.evaluate(call)
        wait_for(lambda held=held: claims(served) == held, call)
    page.evaluate("VRMAnimations.play('write', {playOnce: true})")
    wait_for(lambda: claims(served) == ["write"])
    wait_for(lambda: claims(served) == [])

    page.evaluate("VRMAnimations.setFaceValues({sad: 0.5}); VRMAnimations.setFaceValues({sad: 7})")
    wait_for(lambda: served.http.get("/api/karada/state/face").json() == {"sad": 0.5})
    assert any("by 10" in text for text in page.evaluate("heard"))
    with page.expect_response("**/animations/talk_var2.vrma") as fetched:
        page.evaluate("VRMAnimations.preload('talk_var2.vrma')")
    assert fetched.value.ok


def test_a_watcher_plays_states_for_itself_alone(open_page):
    with serving(config=TOKENS) as served:
        served.http.headers["Authorization"] = "Bearer control-0123456789"
        page = open_page(f"{served.url}/view?fps=10&token=watch-0123456789")
        page.evaluate("karada.start('think')")
        assert pages.shows(page, "think")["file"].endswith("think.vrma")
        assert served.state == "idle"

        page.evaluate("karada.start('nod')")
        pages.shows(page, "nod")
        pages.shows(page, "think")
        page.evaluate("karada.stop('think')")
        pages.shows(page, "idle")


def test_aicos_folder_and_calls_work_unchanged(open_page, tmp_path):
    talk, idle = needs.shared("clips/hyperfy_talk.glb"), needs.shared("clips/quaternius_idle.glb")
    files = {"models/avatar.glb": needs.shared("models/rpm_aico.glb"), "viewer.js": "// theirs"}
    files |= {"animations/idle.glb": idle, "animations/idle_var1.glb": idle}
    files |= {"animations/talking.glb": talk, "animations/talking_var1.glb": idle}
    skins.write(tmp_path / "avatar", files)
    config = "[plugins.rotation.talk]\ninterval_s = [0.5, 0.5]"
    with serving("--skins", tmp_path, "--skin", "avatar", config=config) as served:
        page = open_page(f"{served.url}/view?fps=10", script=FLUTTER)
        assert ["ready", {"status": "loaded"}] in page.evaluate("heard")

        page.evaluate("startTalking(); setAvatarEmotion('playful')")
        varied = pages.wait_until(page, lambda frame: frame["file"].endswith("talking_var1.glb"))
        anatomy.assert_stands(varied)
        pages.wait_until(page, lambda frame: frame["expressions"]["mouthSmileLeft"] > 0.5)
        page.evaluate("stopTalking(); setAvatarEmotion('neutral')")
        pages.wait_until(page, lambda frame: frame["expressions"]["mouthSmileLeft"] == 0)
        pages.shows(page, "idle")


def test_synths_flat_clips_work_unchanged_and_an_emotion_picks_its_subfolder(open_page, tmp_path):
    files = {
        "Idle.fbx": "mixamo_idle2.fbx",
        "Thinking.fbx": "mixamo_thinking.fbx",
        "Texting And Walking.fbx": "Texting And Walking.fbx",
        "idle/happy/Clap.fbx": "noprefix_clapping.fbx",
    }
    clips = {f"animations/{name}": needs.shared(f"clips/{file}") for name, file in files.items()}
    skins.write(tmp_path / "Rei", clips)
    with serving("--skins", tmp_path, "--skin", "Rei") as served:
        page = open_page(f"{served.url}/view?fps=10")
        served.http.post("/api/karada/face", json={"values": {"happy": 0.9}})
        for state, clip in {
            "think": "Thinking.fbx",
            "write": "Texting%20And%20Walking.fbx",
            "idle": "happy/Clap.fbx",
        }.items():
            served.http.post("/api/karada/action", json={"state": state})
            assert pages.shows(page, state)["file"].endswith(clip)
            anatomy.assert_stands(pages.frame_after(page, 0.5), state)
