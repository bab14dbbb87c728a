"""`karada mcp`, started by the official client from the config that it prints."""

import json
from contextlib import aclosing
from importlib.metadata import EntryPoint

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters, stdio_client

from karada_host import find_server, serve
from karada_host.cli import karada as cli
from karada_host.client import AsyncClient
from karada_plugins.agents.mcp.command import Relay
from tests.support.serving import free_port, serving

pytestmark = pytest.mark.slow

TOOLS = ["list_abilities", "play_state", "set_expression", "say", "stop_speaking"]


def printed_config(*options):
    result = CliRunner().invoke(cli, ["mcp", "--print-config", *options])
    return json.loads(result.stdout)["mcpServers"]["karada"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_that_starts_first_drives_the_server_once_it_runs(
    mode, tmp_path, monkeypatch
):
    port, folder = free_port(), tmp_path / "José の Karada"
    folder.mkdir()
    config = f"[server]\nport = {port}\ntoken = 'a-secret'"
    (folder / "karada.toml").write_text(config)
    monkeypatch.chdir(folder)
    launch = StdioServerParameters(**printed_config(), cwd=tmp_path)

    with (tmp_path / "stderr").open("w") as stderr:
        async with Client(stdio_client(launch, stderr), mode=mode) as mcp:
            offline = (await mcp.list_tools()).tools
            assert [tool.name for tool in offline] == TOOLS
            early = await mcp.call_tool("say", {"text": "Hello."})
            assert early.is_error
            assert "karada serve --enable mcp" in early.content[0].text

            with serving("--enable", "mcp", "--port", port, config=config) as served:
                assert (await mcp.list_tools()).tools == offline
                assert (await mcp.call_tool("list_abilities")).structured_content["name"] == "Kara"
                wrong = await mcp.call_tool("play_state", {"state": "gret"})
                assert wrong.is_error
                assert "Did you mean 'greet'?" in wrong.content[0].text
                await mcp.call_tool("say", {"text": "こんにちは、José. " * 20})
                viewer = AsyncClient(served.url, "a-secret")
                async with aclosing(viewer.events("tts-play")) as heard:
                    assert (await anext(heard))["text"].startswith("こんにちは、José.")
    assert "Traceback" not in (tmp_path / "stderr").read_text()


@pytest.mark.parametrize(
    ("plugins", "token", "avatar", "cause"),
    [
        ((), "a-secret", None, "runs without its mcp plugin"),
        (("mcp",), "wrong", None, "set KARADA_TOKEN"),
        (("mcp",), "to-watch", None, "this token only watches"),
        (("mcp",), "a-secret", "nobody", "unknown avatar 'nobody'"),
    ],
)
async def test_the_model_is_told_why_the_server_refuses(karada, plugins, token, avatar, cause):
    host = await karada(*plugins, server={"port": 0, "token": "a-secret", "view_token": "to-watch"})
    async with (
        serve(host),
        Client(Relay(lambda: find_server(host.url, token, avatar, None))) as mcp,
    ):
        result = await mcp.call_tool("list_abilities")
    assert result.is_error
    assert cause in result.content[0].text


async def test_a_server_without_speech_offers_fewer_tools(karada):
    host = await karada("mcp", server={"port": 0})
    async with serve(host), Client(Relay(lambda: find_server(host.url, None, None, None))) as mcp:
        assert [tool.name for tool in (await mcp.list_tools()).tools] == TOOLS[:3]


def test_the_printed_config_keeps_the_token_out_of_the_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = printed_config("--url", "127.0.0.1:9000", "--avatar", "rei", "--token", "a-secret")
    assert config["args"][2:] == ["mcp", "--url", "127.0.0.1:9000", "--avatar", "rei"]
    assert config["env"] == {"KARADA_TOKEN": "a-secret"}


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch):
    def load(entry):
        raise ModuleNotFoundError("No module named 'mcp'", name="mcp")

    monkeypatch.setattr(EntryPoint, "load", load)
    result = CliRunner().invoke(cli, ["mcp", "--print-config"])
    assert result.exit_code == 1
    assert 'pip install "karada-host[mcp]"' in result.output
