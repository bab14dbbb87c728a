"""`GET /api/karada/check`."""

from karada_skins import BUILT_IN
from tests.library.specimens import bvh
from tests.support import skins


async def test_it_tells_of_the_running_hosts_skins_as_the_disk_is_now(karada, tmp_path):
    folder, model = skins.write(tmp_path / "skins", {}), (BUILT_IN / "model.vrm").read_bytes()
    host = await karada("check", skins={"dir": folder})
    assert (await host.http.get("/api/karada/check")).json()["findings"] == []

    files = {"Loose.vrm": model, "Cut/model.vrm": model[:9000], "Mika/model.vrm": model[:9000]}
    skins.write(folder, files | {"Mika/idle.glb": 2, "Mika/wag.bvh": bvh()})
    answer = await host.http.get("/api/karada/check")
    report = answer.json()
    assert {(each["level"], each["skin"], each["file"]) for each in report["findings"]} == {
        ("error", None, "Cut/model.vrm"),
        ("error", "Mika", "Mika/model.vrm"),
        ("error", "Mika", "Mika/wag.bvh"),
        ("warning", None, "Loose.vrm"),
    }
    assert not report["ok"]
    mika, kara = report["skins"]
    assert mika == {"name": "Mika", "own": True, "model": None}
    assert (kara["own"], kara["model"]["file"]) == (False, "Kara/model.vrm")
    assert str(tmp_path) not in answer.text
