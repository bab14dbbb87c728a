import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import BaseModel, field_validator

from karada_host import KaradaError, create_app, hookimpl, load_config
from karada_host.config.state_file import StateFile
from tests.support.skins import model, write

TEXT = '[server]\nport = 9000\n\n[skins]\ndir = "my skins"\nactive = "初音"\n'


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc" / "karada.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_is_read_however_it_was_saved(file, encoding, newline):
    file.write_text(TEXT, encoding, newline=newline)
    config = load_config(file)
    assert (config.server.port, config.skins.active) == (9000, "初音")
    assert config.skins.dir == file.parent / "my skins"


def test_flags_beat_the_environment_which_beats_the_file(file, monkeypatch, tmp_path):
    file.write_text(TEXT, "utf-8")
    monkeypatch.setenv("KARADA_SERVER__PORT", "9001")
    monkeypatch.setenv("KARADA_SKINS__DIR", "here")
    monkeypatch.setenv("KARADA_PLUGINS__ENABLE", '["a"]')
    monkeypatch.setenv("KARADA_PLUGINS__DISABLE", '["b", "c"]')
    assert load_config(file).server.port == 9001
    config = load_config(file, {"server": {"port": 9002}, "plugins": {"enable": ["b"]}})
    assert (config.server.port, config.skins.dir) == (9002, tmp_path / "here")
    assert (config.plugins.enable, config.plugins.disable) == (["a", "b"], ["c"])


def test_the_working_folders_file_is_the_default(file, monkeypatch):
    assert load_config().server.port == 8420
    file.write_text(TEXT, "utf-8")
    monkeypatch.chdir(file.parent)
    assert load_config().server.port == 9000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[server]\n\nprot = 1", "line 3: server.prot: unknown key 'prot'. Did you mean 'port'?"),
        ("[sever]\nport = 1", "line 1: sever: unknown key 'sever'. Did you mean 'server'?"),
        ("[server]\nport = 'x'", "line 2: server.port: Input should be a valid integer"),
        ("[states.a]\nprio = 1", "line 2: states.a.prio: unknown key"),
        ("[server\n", "not valid TOML: Expected ']'"),
        ('[skins]\ndir = "C:\\Users"', "single quotes"),
        ("[skins]\ndir = 'gone'", "line 2: skins.dir: there is no folder"),
        ("[skins]\nactive = 'Karra'", "line 2: skins.active: unknown skin 'Karra'. Did you mean"),
        ("[plugins]\nenable = ['rets']", "line 2: plugins.enable.0: unknown plugin 'rets'. Did"),
        ("[plugins]\nenabled = []", "Did you mean 'enable'?"),
        ("[plugins]\nrest = 1", "this must be a table"),
        ("[plugins.rest]\nspeed = 1", "line 2: plugins.rest.speed: unknown key"),
        ("[server]\nallowed_origins = ['a.example']", "a scheme and a host"),
        ("[server]\ntoken = 'same'\nview_token = 'same'", "must differ"),
        ("[skins]\ndir = '~no such user'", "line 2: skins.dir: ~no such user is nobody's home"),
        ("[states.think]\naliases = ['Talk']", "line 2: states.think.aliases: 'Talk' already"),
        ("version = 2", "line 1: version"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(file, text, message):
    file.write_text(text, "utf-8")
    with pytest.raises(KaradaError, match=f"karada.toml.*{re.escape(message)}"):
        create_app(file)


def test_a_mistake_in_the_environment_names_the_variable(file, monkeypatch):
    monkeypatch.setenv("KARADA_SERVER__PORT", "high")
    with pytest.raises(KaradaError, match=r"^KARADA_SERVER__PORT: server\.port"):
        load_config()


def test_a_missing_or_miscoded_file_is_named(file):
    with pytest.raises(KaradaError, match=r"karada\.toml: No such file"):
        load_config(file)
    file.write_text(TEXT, "shift_jis")
    with pytest.raises(KaradaError, match="line 6: this is not UTF-8"):
        load_config(file)


async def test_the_chosen_skin_is_remembered_unless_the_config_names_one(karada, tmp_path):
    write(tmp_path / "skins", {"A/a.vrm": model("a"), "B/b.vrm": model("b")})
    skins = {"dir": tmp_path / "skins"}
    await (await karada(skins=skins)).server.activate_skin("b")
    assert (await karada(skins=skins)).server.skin.name == "B"
    assert (await karada(skins=skins | {"active": "A"})).server.skin.name == "A"
    saved = json.loads((tmp_path / "data/state.json").read_text())
    assert saved == {"version": 1, "skins": {"default": "B"}}


async def test_a_damaged_memory_is_reported_and_the_host_starts(karada, tmp_path, caplog):
    write(tmp_path / "data", {"state.json": '{"skins":'})
    assert (await karada()).server.skin.name == "Kara"
    assert "state.json is ignored" in caplog.text


def test_only_valid_json_in_the_environment_is_taken_for_a_list(file, monkeypatch):
    monkeypatch.setenv("KARADA_SERVER__TOKEN", "[not a list")
    assert load_config().server.token.get_secret_value() == "[not a list"
    monkeypatch.setenv("KARADA_PLUGINS__ENABLE", "[llm]")
    with pytest.raises(KaradaError, match=re.escape('a valid list, like ["a", "b"]')):
        load_config()


def test_a_token_that_came_out_empty_leaves_no_door_open(file, monkeypatch):
    monkeypatch.setenv("KARADA_SERVER__PORT", "")
    assert load_config().server.port == 8420
    monkeypatch.setenv("KARADA_SERVER__TOKEN", "")
    with pytest.raises(KaradaError, match=r"KARADA_SERVER__TOKEN: .*not empty"):
        load_config()


class Room(BaseModel):
    name: str = ""


class Fussy:
    class Settings(BaseModel):
        keys: int = 0
        folders: tuple[Path, ...] = ()
        rooms: list[Room] | None = None
        mood: str = ""

        @field_validator("mood")
        @classmethod
        def _known(cls, mood):
            return {"calm": "calm"}[mood]

    @hookimpl
    def karada_settings(self):
        return self.Settings

    @hookimpl
    def karada_state_priorities(self, ctx):
        self.settings = ctx.settings


def test_a_plugins_settings_may_have_any_shape_and_come_from_the_environment(file, monkeypatch):
    file.write_text("plugins.So-Fussy.folders = ['a']")
    monkeypatch.setenv("KARADA_PLUGINS__SO_FUSSY__KEYS", "3")
    create_app(file, plugins={"so-fussy": (both := Fussy())})
    create_app(plugins={"so-fussy": (environment := Fussy())})
    assert (both.settings.keys, both.settings.folders) == (3, (file.parent / "a",))
    assert environment.settings.keys == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[plugins.fussy.rooms]]\nnmae = 'a'", "rooms.0.nmae: unknown key 'nmae'. Did you mean"),
        ("plugins.fussy.mood = 'wild'", "plugin fussy: karada_settings: KeyError: 'wild'"),
    ],
)
def test_a_mistake_deep_in_a_plugins_settings_is_named(file, text, message):
    file.write_text(text)
    with pytest.raises(KaradaError, match=re.escape(message)):
        create_app(file, plugins={"fussy": Fussy})


def test_skins_chosen_at_the_same_moment_are_all_remembered(tmp_path):
    memory, avatars = StateFile(tmp_path), [str(number) for number in range(16)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: memory.remember("skins", name, name), avatars))
    assert [memory.recall("skins", name) for name in avatars] == avatars


async def test_a_plugin_can_tell_which_of_its_settings_the_user_gave(karada):
    class Settings(BaseModel):
        given: int = 1
        left_out: int = 2

    class Curious:
        @hookimpl
        def karada_settings(self):
            return Settings

        @hookimpl
        def karada_lifespan(self, ctx):
            self.given = ctx.settings.model_fields_set

    await karada(curious := Curious(), plugins={"curious": {"given": 1}})
    assert curious.given == {"given"}
