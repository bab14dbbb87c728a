import asyncio
import gc

from karada_host.hooks.discovery import DEFAULTS
from karada_host.testing import settle


async def test_nothing_is_left_of_changes_turns_and_viewers(karada):
    """The quick form of the soak benchmark."""
    host = await karada(*DEFAULTS)

    async def churn():
        for _ in range(200):
            viewer = host.viewer()
            await viewer.send({"type": "action", "state": "talk", "wait": True})
            async with host.server.turn() as turn:
                await turn.generating()
                await host.server.play_animation("greet", gesture=True)
            viewer.session.close()
        await host.clock.advance(600)
        await settle()
        gc.collect()
        return len(gc.get_objects()), len(asyncio.all_tasks())

    await churn()
    objects, tasks = await churn()
    later_objects, later_tasks = await churn()
    assert later_tasks == tasks
    assert later_objects - objects < 100
