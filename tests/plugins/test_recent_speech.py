"""What a page that joins during speech is told of the lines before."""

import pytest


async def test_the_setup_has_the_last_lines_as_far_as_they_were_spoken(karada):
    host = await karada("viewer")
    began = host.server.now()

    async def spoken():
        lines = (await host.http.get("/api/viewer/setup")).json()["spoken"]
        return [(each["lipsync"], each["start"] - began, each["end"] - began) for each in lines]

    host.server.set_current_audio(None, 5, "replaced")
    await host.clock.advance(1)
    host.server.set_current_audio(None, 5, "stopped", starts_at=began + 1.5)
    await host.clock.advance(2)
    host.server.stop_audio()
    replaced = ("replaced", pytest.approx(0), pytest.approx(1.5))
    stopped = ("stopped", pytest.approx(1.5), pytest.approx(3))
    assert await spoken() == [replaced, stopped]
    await host.clock.advance(2)
    assert await spoken() == [stopped]
    await host.clock.advance(2)
    assert await spoken() == []
    host.server.set_current_audio(None, 600, "too long to send again")
    assert await spoken() == []
