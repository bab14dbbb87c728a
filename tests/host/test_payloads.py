import json

from karada_host import wire


async def test_every_kind_of_animation_message_is_what_its_model_would_give(karada):
    host = await karada()
    viewer = host.viewer()
    await host.server.set_face_values({"happy": 0.9})
    for state in host.server.states:
        await host.server.play_animation(state, context_id="each")
        await host.server.stop_animation("each")
        await host.clock.advance(5)
    messages = viewer.of("vrm_animation")
    assert {"restore", "play_section"} <= {key for each in messages for key in each}
    for each in messages:
        model = wire.VrmAnimation.model_validate_json(json.dumps(each), strict=True)
        assert model.model_dump(mode="json") == each
