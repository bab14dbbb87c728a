import json
import signal
import socket
import tomllib

import pytest
from websockets.sync.client import connect

from karada_host import load_config
from tests.support.serving import run, serving, wait_for
from tests.support.skins import model, write
from tests.support.sockets import bare_viewer, until

NO_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def distribution(folder, name, source, metadata=""):
    """Lay a plugin out as pip would, and give the environment in which it is installed."""
    info = f"karada_{name}-1.0.dist-info"
    files = {
        f"karada_{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: karada-{name}\nVersion: 1.0\n{metadata}",
        f"{info}/entry_points.txt": f"[karada]\n{name} = karada_{name}\n",
    }
    return {"PYTHONPATH": str(write(folder, files))}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_serve_prints_its_urls_and_stops_cleanly_with_viewers_connected(number):
    with serving() as served, connect(served.ws_url, proxy=None) as viewer, bare_viewer(served.url):
        until(viewer, "state_full")
        served.process.send_signal(number)
        assert served.process.wait(30) == 0
        assert f"{served.url}/view" in served.log
        assert "Traceback" not in served.log
        assert "ERROR" not in served.log


def test_other_scripts_work_in_a_locale_without_utf_8(tmp_path):
    persona = b"\xef\xbb\xbf" + '{"name": "初音"}'.encode()
    write(
        tmp_path / "衣装/初音",
        {"初音.vrm": model(), "persona.json": persona, "animations/踊る/a.glb": 1},
    )
    config = f"\ufeff[skins]\ndir = '{tmp_path}/衣装'\nactive = '初音'\n"
    with serving(config=config, env=NO_UTF8 | {"LOGGING_LEVEL": "Debug"}) as served:
        assert served.http.get("/api/karada/skins").json()[0]["persona"] == {"name": "初音"}
        assert served.http.get("/skins/初音/初音.vrm").content == model()
        served.http.post("/api/karada/action", json={"state": "踊る", "context_id": "a\nERROR b"})
        wait_for(lambda: "[KaradaStateServer] default: 踊る" in served.log)
        assert "\nERROR" not in served.log


def test_a_given_token_is_never_printed():
    env = {"KARADA_SERVER__TOKEN": "control-secret", "LOGGING_LEVEL": "debug"}
    with serving(env=env) as served:
        served.http.post(
            "/api/karada/action?token=control-secret",
            json={"state": "talk", "context_id": "control-secret"},
        )
        wait_for(lambda: "asked for talk" in served.log)
        assert "control-secret" not in served.log


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("serve", "--port", port, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr == f"Error: port {port} is in use: pick another with --port\n"


@pytest.mark.parametrize(
    ("source", "metadata", "cause"),
    [
        ("1 / 0", "", "plugin odd failed to import: ZeroDivisionError"),
        ("def (", "", "plugin odd failed to import: SyntaxError"),
        ("import absent", "Provides-Extra: odd\n", 'pip install "karada-odd[odd]"'),
    ],
)
def test_a_plugin_that_cannot_be_imported_is_named(tmp_path, source, metadata, cause):
    env = distribution(tmp_path, "odd", source, metadata)
    result = run("serve", "--enable", "odd", env=env, cwd=tmp_path)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_plugins_lists_all_and_imports_only_those_that_are_on(tmp_path):
    env = distribution(tmp_path, "odd", "raise SystemExit('imported')")
    result = run("plugins", "--json", "--disable", "rest", env=env, cwd=tmp_path)
    rows = {row.pop("name"): row for row in json.loads(result.stdout)}
    assert rows["odd"] == {
        "enabled": False,
        "distribution": "karada-odd",
        "version": "1.0",
        "hooks": [],
    }
    assert (rows["rest"]["enabled"], rows["rotation"]["enabled"]) == (False, True)
    assert rows["rotation"]["hooks"] == ["karada_settings", "karada_plan", "karada_lifespan"]


def test_init_writes_a_valid_config_and_never_overwrites_one(tmp_path):
    file = tmp_path / "karada.toml"
    assert run("init", cwd=tmp_path).returncode == 0
    assert tomllib.loads(file.read_text())["version"] == 1
    file.write_text(file.read_text().replace("\n# ", "\n"))  # every example, switched on
    assert load_config(file).states["think"].aliases == ["ponder"]
    again = run("init", cwd=tmp_path)
    assert (again.returncode, "already exists" in again.stderr) == (1, True)
    assert "\n# " not in file.read_text()


def test_init_says_when_it_hides_the_settings_that_the_studio_saved(tmp_path):
    for folder in ("data", "first", "second"):
        (tmp_path / folder).mkdir()
    saved, env = tmp_path / "data/karada.toml", {"KARADA_SERVER__DATA_DIR": str(tmp_path / "data")}
    assert str(saved) not in run("init", cwd=tmp_path / "first", env=env).stdout
    saved.write_text("version = 1")
    assert str(saved) in run("init", cwd=tmp_path / "second", env=env).stdout


BUSY = """
import asyncio, time
from karada_host import hookimpl

@hookimpl
async def karada_lifespan(ctx):
    asyncio.get_running_loop().run_in_executor(None, time.sleep, 600)
    yield
    time.sleep(600)
"""


def test_a_plugin_that_blocks_cannot_keep_serve_from_stopping(tmp_path):
    with serving("--enable", "busy", env=distribution(tmp_path, "busy", BUSY)) as served:
        served.process.terminate()
        assert served.process.wait(30) == 0
        assert "still busy" in served.log
