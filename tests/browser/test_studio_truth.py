"""The studio shows nothing that is not so, and says why when something does not happen."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import pages
from tests.browser.test_uploads import GREET, MODEL, drop
from tests.support import skins
from tests.support.serving import free_port, serving, wait_for

CHARACTER = "/?fps=2#character"
SIZE = (640, 400)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("skins")


@pytest.fixture(scope="module")
def served(folder):
    with serving("--skins", folder, config="[plugins.uploads]\npromote = true") as served:
        yield served


def test_a_damaged_model_and_a_stray_one_are_told_of(open_page, tmp_path):
    files = {"Mika/model.vrm": MODEL[:5000], "Mika/animations/greet/hi.vrma": GREET}
    skins.write(tmp_path, files | {"Loose.vrm": MODEL})
    with serving("--skins", tmp_path, "--skin", "Mika") as served:
        page = open_page(served.url + CHARACTER, size=SIZE)
        expect(page.locator("#borrowed")).to_contain_text("This is Kara’s model")
        problems = page.locator("[data-panel=problems]")
        expect(problems).to_contain_text("Mika/model.vrm")
        expect(problems).to_contain_text("Loose.vrm")
        button(page, "Kara").click()
        expect(page.locator("#borrowed")).to_be_empty()
        page.close()


def test_a_button_says_when_the_server_cannot_be_reached(open_page, served):
    page = open_page(served.url + CHARACTER, size=SIZE)
    expect(button(page, "Kara")).to_be_visible()
    page.route("**/activate*", lambda route: route.abort())
    button(page, "Kara").click()
    expect(page.locator("#notices")).to_contain_text("the server cannot be reached")


def test_a_button_says_who_holds_the_body(open_page, served):
    page = open_page(served.url + CHARACTER, size=SIZE)
    note = page.locator("[data-panel=states]").get_by_role("status")
    claim = {"state": "talk", "context_id": "other", "priority": 99, "loop": True}
    served.http.post("/api/karada/action", json=claim)
    pages.shows(page, "talk")
    button(page, "idle").click()
    expect(note).to_contain_text("holds the body with “talk”. End it")
    button(page, "think").click()
    expect(note).to_contain_text("“think” plays when that ends")
    served.http.delete("/api/karada/contexts/other")
    pages.shows(page, "think")
    expect(note).to_be_empty()


def test_the_face_panel_shows_what_the_model_can_and_does_show(open_page, served, folder):
    faces = {"beam": {"targets": {"happy": 1}}, "ears": {"targets": {"noSuchMorph": 1}}}
    skins.write(
        folder, {"Plain/model.vrm": MODEL, "Plain/persona.json": {"facial_expressions": faces}}
    )
    served.http.post("/api/skins/Plain/activate")
    page = open_page(served.url + CHARACTER, size=SIZE)
    expect(button(page, "ears")).to_be_disabled()
    expect(button(page, "beam")).to_be_enabled()
    served.http.post("/api/karada/face", json={"values": {"joy": 0.8, "aa": 0.5}})
    expect(page.get_by_label("happy")).to_have_value("0.8")
    expect(page.get_by_role("slider", name="aa")).to_have_value("0.5")
    page.get_by_label("happy").fill("0.2")
    wait_for(lambda: served.http.get("/api/karada/state/face").json() == {"aa": 0.5, "happy": 0.2})
    served.http.delete("/api/skins/Plain")


def test_files_are_taken_once_and_can_be_removed(open_page, served, folder):
    page = open_page(served.url + CHARACTER, size=SIZE)
    page.on("dialog", lambda dialog: dialog.accept())
    drop(page, {"Rin.vrm": MODEL})
    expect(page.locator("h1")).to_have_text("Rin")
    drop(page, {"Rin (1).vrm": MODEL})
    expect(page.locator(".notice").last).to_have_text("You already have this model, as Rin.")

    page.get_by_label("Play as").fill("think")
    drop(page, {"Hm.vrma": GREET})
    expect(page.get_by_label("Play as")).to_have_value("")
    button(page, "Keep in Rin").dblclick()
    expect(button(page, "Keep in Rin")).to_have_count(0)
    assert page.locator(".notice.error").all_inner_texts() == []

    page.get_by_text("Manage Rin").click()
    button(page, "Remove animations/think/Hm.vrma").click()
    wait_for(lambda: not (folder / "Rin/animations/think/Hm.vrma").exists(), "the clip to go")
    button(page, "Remove the skin Rin").click()
    expect(page.locator("[data-panel=skins] .tiles button")).to_have_text(["Kara"])
    assert not (folder / "Rin").exists()


def test_a_restart_keeps_the_held_state_and_asks_for_a_changed_token(open_page):
    port = free_port()

    def server(token):
        config = f"[server]\ntoken = {json.dumps(token)}\npublic_view = true"
        return serving("--port", port, config=config)

    def enter(token):
        page.get_by_label("Token", exact=True).fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(button(page, "think")).to_be_visible()
        assert "token" not in page.url

    with server("first-0123456789") as served:
        page = open_page(served.url + CHARACTER, size=SIZE)
        page.get_by_role("button", name="Take control").click()
        expect(page.locator("#unlock")).to_contain_text("karada.toml")
        enter(f"{served.url}/?token=first-0123456789")
        button(page, "think").click()
        pages.shows(page, "think")
        smile = {"name": "smile", "intensity": 1}
        served.http.post("/api/karada/expression?token=first-0123456789", json=smile)
        expect(button(page, "smile")).to_have_attribute("aria-pressed", "true")
    with server("first-0123456789") as served:
        wait_for(lambda: pages.inspect(page) and served.state == "think", "the claim")
        expect(button(page, "smile")).to_have_attribute("aria-pressed", "false")
    with server("second-0123456789"):
        expect(page.locator("#blocker")).to_contain_text("has changed")
        enter("second-0123456789")
