"""What the first release wrote opens whole."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import httpx
import pytest

from karada_host import Host, load_config
from karada_host.testing import ManualClock
from tests.plugins.cluster.conftest import recovered
from tests.support.cluster import RedisServer

RELEASE = Path(__file__).parent / "3c125fb"


async def test_its_config_state_skin_and_upload_open(tmp_path):
    folder = shutil.copytree(RELEASE, tmp_path / "release")
    data = folder / "data"
    tokens = json.loads((data / "state.json").read_text())["tokens"]
    meta = json.loads((data / "skins/temp/wave/meta.json").read_text())
    config = load_config(
        folder / "karada.toml", {"server": {"data_dir": data, "public_view": True}}
    )
    clock = ManualClock(datetime.fromisoformat(meta["created_at"]).timestamp())
    async with (
        Host(config, clock=clock) as host,
        httpx.AsyncClient(transport=httpx.ASGITransport(host), base_url="http://localhost") as http,
    ):
        server, think = host.server, host.server.state("ponder")
        assert (think.name, think.priority, think.clips[0].name) == ("think", 12, "Think.glb")
        assert server.state("wave").clips[0].descriptor == {"play_once": True}
        assert (server.skin.name, server.skin.model.name) == ("Mika", "model.glb")
        assert server.skin.persona == json.loads((data / "skins/Mika/persona.json").read_text())
        assert host.assets.problems == []
        uploads = await http.get("/api/animations/uploads", params={"token": tokens["token"]})
        assert "wave" in [each["upload_id"] for each in uploads.json()["uploads"]]
        await server.activate_skin("Kara")
    assert json.loads((data / "state.json").read_text())["tokens"] == tokens


@pytest.mark.slow
async def test_its_cluster_carries_on_from_redis(tmp_path):
    shutil.copy(RELEASE / "dump.rdb", tmp_path)
    redis = RedisServer(str(tmp_path))
    redis.start()
    try:
        plugins = {"enable": ["cluster"], "cluster": {"url": redis.url, "lease_s": 1.5}}
        async with Host({"server": {"data_dir": tmp_path}, "plugins": plugins}) as host:
            await recovered(host.server)
            state, contexts = host.server.get_full_state(), host.server.get_contexts()
    finally:
        redis.kill()
    assert (state["face_values"], state["vrm_model"]["name"]) == ({"happy": 0.75}, "B")
    assert [(each.state, each.source) for each in contexts] == [
        ("think", "python"),
        ("write", "agent"),
    ]
    assert (contexts[0].context_id, contexts[0].priority) == ("kept", 42)
