import pytest
from quart import Blueprint, has_request_context

from karada_host import endpoint, hookimpl, wire


def plugin(before_each=None):
    routes = Blueprint("direct", __name__)
    if before_each:
        routes.before_app_request(before_each)

    @routes.post("/direct")
    @endpoint(direct=True, status=201)
    async def view(role: str, body: wire.Action) -> list[object]:
        return [role, body.state, has_request_context(), 1 / (body.priority or 0)]

    return type("Direct", (), {"karada_routes": hookimpl(lambda self: routes)})


async def nothing():
    pass


@pytest.mark.parametrize("before_each", [None, nothing])
async def test_it_answers_as_through_quart_which_it_skips_if_no_plugin_needs_it(
    karada, before_each
):
    host = await karada(plugin(before_each), limits={"json_bytes": 1024})
    done = await host.http.post("/direct", json={"state": "é", "priority": 2})
    assert (done.status_code, done.headers["content-type"]) == (201, "application/json")
    assert done.json() == ["control", "é", bool(before_each), 0.5]
    for body, status, cause in [
        ({}, 400, "state: Field required"),
        ({"state": "x" * 2000}, 413, "limits.json_bytes"),
        ({"state": "x"}, 502, "ZeroDivisionError"),
    ]:
        refused = await host.http.post("/direct", json=body)
        assert (refused.status_code, cause in refused.json()["error"]) == (status, True)
    assert (await host.http.options("/direct")).headers["allow"]


def test_a_view_that_needs_quart_cannot_be_direct():
    async def view(name: str, body: wire.Action) -> str:
        return name

    with pytest.raises(TypeError, match="no URL variables"):
        endpoint(direct=True)(view)
