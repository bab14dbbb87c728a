import asyncio
from contextlib import asynccontextmanager
from typing import Literal, Protocol

import pytest
from pydantic import BaseModel, SecretStr
from quart import Blueprint

from karada_host import KaradaError, KaradaTransport, Mount, SocketMessage, endpoint, hookimpl
from karada_host.testing import TestHost, settle
from tests.support.skins import PLAIN, write


def plugin(name="culprit", **hooks):
    """A plugin of these hooks, marked as such unless they are already."""
    marked = {h: f if hasattr(f, "karada_impl") else hookimpl(f) for h, f in hooks.items()}
    return type(name, (), {hook: staticmethod(function) for hook, function in marked.items()})


def explode():
    raise RuntimeError("boom")


async def hang():
    await asyncio.Event().wait()


def wrapper():
    return (yield)


class Greeter(Protocol):
    def greet(self): ...


class Poke(BaseModel):
    type: Literal["poke"] = "poke"


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"karada_state_prioritys": lambda: {}}, "Did you mean 'karada_state_priorities'"),
        ({"karada_state_priorities": lambda ctxx: {}}, "Did you mean 'ctx'"),
        ({"karada_state_priorities": lambda ctx=None: {}}, "ctx would never be passed"),
        (
            {"karada_state_priorities": lambda: {"wave": "high"}},
            "wave: Input should be a valid int",
        ),
        ({"karada_state_priorities": explode}, r"RuntimeError: boom \(test_plugins.py, line \d+"),
        ({"karada_state_priorities": hang}, "must not be async"),
        ({"karada_state_aliases": lambda: {"wave": "hi"}}, "valid list"),
        ({"karada_animation_overrides": lambda: {"think": {"loops": []}}}, "think.loops"),
        ({"karada_search_paths": lambda: ["/no/such/folder"]}, "not point to a directory"),
        ({"karada_transports": lambda: [object()]}, "KaradaTransport"),
        ({"karada_routes": lambda: "routes"}, "not a Blueprint"),
        ({"karada_routes": lambda: Mount("/healthz", hang)}, "the core already serves /healthz"),
        ({"karada_routes": lambda: Mount("/x", hang, "open")}, "access is one of"),
        ({"karada_socket_messages": lambda: [Poke]}, "not a SocketMessage"),
        ({"karada_socket_messages": lambda: [SocketMessage(BaseModel)]}, "needs a field"),
        ({"karada_services": lambda: {Greeter: object()}}, "Greeter service lacks greet"),
        ({"karada_settings": lambda: {}}, "karada_settings returned a bad value"),
        ({"karada_lifespan": explode}, "boom"),
        ({"karada_lifespan": lambda: 3}, "not an async context manager"),
        ({"karada_lifespan": lambda ctx: ctx.service(Greeter)}, "needs a Greeter service"),
        ({"karada_plan": hookimpl(wrapper=True)(wrapper)}, "use tryfirst or trylast"),
    ],
)
async def test_a_broken_plugin_stops_start_up_with_its_name_and_the_cause(karada, hooks, cause):
    with pytest.raises(KaradaError, match=f"plugin culprit.*{cause}"):
        await karada(plugin(**hooks))


async def test_a_hook_without_its_mark_is_refused(karada):
    class Forgetful:
        def karada_state_priorities(self):
            return {}

    with pytest.raises(KaradaError, match="forgetful: karada_state_priorities lacks @hookimpl"):
        await karada(Forgetful)


async def test_config_beats_later_plugins_which_beat_earlier_ones(karada):
    def giving(name, priorities, **order):
        return plugin(name, karada_state_priorities=hookimpl(**order)(lambda: priorities))

    host = await karada(
        giving("insistent", {"c": 1}, tryfirst=True),
        giving("early", {"a": 2, "b": 2, "c": 2, "d": 2}),
        giving("late", {"A": 3, "b": 3, "c": 3}),
        giving("modest", {"d": 4}, trylast=True),
        states={"b": {"priority": 9}},
    )
    assert [host.server.state(name).priority for name in "abcd"] == [3, 9, 1, 2]


async def test_a_plugin_brings_aliases_clips_and_overrides(karada, tmp_path):
    write(tmp_path / "clips", {"hello/Wave.glb": 1, "spare/Deep.glb": 1})
    host = await karada(
        plugin(
            karada_state_aliases=lambda: {"wave": ["hello"]},
            karada_search_paths=lambda: [tmp_path / "clips"],
            karada_animation_overrides=lambda: {"think": {"loop": ["Deep.glb"]}},
        )
    )
    assert host.server.get_animation_variants("hello")["other"] == ["Wave.glb"]
    assert host.server.get_animation_variants("think")["loop"] == ["Deep.glb"]


async def test_each_plugin_has_its_own_settings_folder_and_others_services(karada):
    class Settings(BaseModel):
        word: str = "hi"

    class Polite:
        def __init__(self, word):
            self.greet = lambda: word

    seen = {}
    user = plugin(
        "user",
        karada_services=lambda ctx: seen.update({ctx.data_dir.name: ctx.service(Greeter).greet()}),
    )
    provider = plugin(
        "provider",
        karada_settings=lambda: Settings,
        karada_services=lambda ctx: {Greeter: Polite(ctx.settings.word)},
    )
    await karada(user, provider, plugins={"provider": {"word": "ciao"}})
    assert seen == {"user": "ciao"}


async def test_lifespans_are_entered_once_and_left_in_reverse(karada):
    steps = []

    async def lifespan(ctx):
        steps.append(f"+{ctx.name}")
        yield
        steps.append(f"-{ctx.name}")

    async def never_leaves():
        yield
        await hang()

    host = await karada(
        plugin("a", karada_lifespan=lifespan),
        plugin("stuck", karada_lifespan=never_leaves),
        plugin("b", karada_lifespan=asynccontextmanager(lifespan)),
    )
    async with host:
        pass
    assert steps == ["+a", "+b", "-b", "-a"]


async def test_a_spawned_task_restarts_with_back_off(karada, caplog):
    starts = []

    async def lifespan(ctx):
        async def work():
            starts.append(ctx.clock.now())
            explode()

        ctx.spawn(work)

    host = await karada(plugin(karada_lifespan=lifespan))
    await host.clock.advance(10)
    assert [start - starts[0] for start in starts] == [0, 1, 3, 7]
    assert "plugin culprit" in caplog.messages[0]


@pytest.mark.parametrize(("fault", "cause"), [(explode, "boom"), (hang, "no answer within")])
async def test_a_plugin_that_raises_or_hangs_harms_nobody_else(dressed, caplog, fault, cause):
    class Faulty(KaradaTransport):
        async def broadcast_animation(self, payload):
            await fault()

    phases = []
    culprit = plugin(
        karada_on_turn=lambda: fault(),
        karada_state_for_phase=lambda: "no such state",
        karada_plan=lambda: "no plan",
        karada_transports=lambda: [Faulty()],
        karada_socket_messages=lambda: [SocketMessage(Poke, lambda *_: fault())],
    )
    bystander = plugin("bystander", karada_on_turn=lambda phase: phases.append(phase))
    host = await dressed(PLAIN, bystander, culprit, "websocket")
    viewer = host.viewer()
    await viewer.send({"type": "poke"})
    await viewer.send({"type": "ping"})
    async with host.server.turn() as turn:
        await turn.generating()
    assert (viewer.states, len(viewer.of("pong"))) == (["idle", "think", "write", "idle"], 1)
    assert phases == ["accepted", "generating", "finished"]

    await host.clock.advance(10)
    assert cause in viewer.of("error")[0]["message"]
    assert all("plugin culprit" in message for message in caplog.messages)
    for part in ("karada_on_turn", "karada_state_for_phase", "karada_plan", "Faulty"):
        assert any(part in message for message in caplog.messages)
    assert not any(record.exc_info for record in caplog.records)


@pytest.mark.parametrize("path", ["/view", "/mounted/below"])
async def test_a_route_that_raises_answers_with_the_cause_but_no_secret(karada, caplog, path):
    class Settings(BaseModel):
        key: SecretStr

    async def leak(*_):
        raise RuntimeError("refused hunter2hunter2")

    routes = Blueprint("routes", __name__)
    routes.get("/view")(leak)
    culprit = plugin(
        karada_settings=lambda: Settings, karada_routes=lambda: [routes, Mount("/mounted", leak)]
    )
    host = await karada(culprit, plugins={"culprit": {"key": "hunter2hunter2"}})
    response = await host.http.get(path)
    await settle()
    assert response.status_code == 502
    assert "plugin culprit" in response.json()["error"]
    assert "refused ***" in response.json()["error"]
    assert "hunter2" not in caplog.text


async def test_with_no_plugin_the_core_serves_only_its_health_and_the_skin_files(karada):
    host = await karada()
    model = host.server.get_full_state()["vrm_model"]["url"]
    paths = {"/healthz": 200, model: 200, "/": 404, "/api/karada/state": 404}
    assert {path: (await host.http.get(path)).status_code for path in paths} == paths


async def test_a_task_group_that_fails_in_a_lifespan_ends_that_lifespan_alone(karada, caplog):
    fuse, steps = asyncio.Event(), []

    async def crash():
        await fuse.wait()
        explode()

    async def doomed():
        async with asyncio.TaskGroup() as group:
            group.create_task(crash())
            yield

    async def bystander():
        yield
        steps.append("left")

    host = await karada(
        "rest", plugin(karada_lifespan=doomed), plugin("bystander", karada_lifespan=bystander)
    )
    viewer = host.viewer()
    fuse.set()
    await settle()
    await host.http.post("/api/karada/action", json={"state": "think"})
    assert (viewer.states, steps) == (["idle", "think"], [])
    assert "plugin culprit: karada_lifespan failed: RuntimeError: boom" in caplog.text


async def test_a_lifespan_that_never_starts_is_named(karada):
    clocks = []
    culprit = plugin(karada_lifespan=lambda ctx: clocks.append(ctx.clock) or hang())
    starting = asyncio.create_task(karada(culprit))
    await settle()
    await clocks[0].advance(60)
    with pytest.raises(KaradaError, match=r"plugin culprit.*did not start within 60 s"):
        await starting


async def test_a_host_that_has_stopped_or_could_not_start_serves_nothing(karada, tmp_path, caplog):
    async with await karada() as stopped:
        pass
    broken = TestHost({"server": {"data_dir": tmp_path}}, {"x": plugin(karada_lifespan=explode)})
    for host in (stopped, broken, broken):
        assert (await host.http.get("/healthz")).status_code == 503
    assert caplog.text.count("boom") == 1


async def test_a_listener_that_is_cancelled_holds_up_no_message(karada):
    def cancelled(_):
        raise asyncio.CancelledError

    host = await karada()
    host.server.listen(cancelled)
    assert host.server.connect(cancelled).closed
    viewer = host.viewer()
    for state in ("talk", "think"):
        await host.server.play_animation(state)
    assert (viewer.states, host.server.viewers) == (["idle", "talk", "think"], 1)


@pytest.mark.parametrize("error", [KaradaError, TimeoutError])
async def test_a_handlers_error_is_told_in_its_own_words_but_without_secrets(karada, error):
    class Settings(BaseModel):
        keys: tuple[SecretStr, ...]

    async def refuse(*_):
        raise error(f"the bank refused {secret}")

    secret = f"swordfish-{error.__name__}"
    culprit = plugin(
        karada_settings=lambda: Settings,
        karada_socket_messages=lambda: [SocketMessage(Poke, refuse)],
    )
    viewer = (await karada(culprit, plugins={"culprit": {"keys": [secret]}})).viewer()
    await viewer.send({"type": "poke"})
    assert "the bank refused ***" in viewer.of("error")[0]["message"]


async def test_a_mount_hides_no_route_and_no_deeper_mount(karada):
    def saying(status):
        async def app(scope, receive, send):
            raise KaradaError("here", status)

        return app

    routes = Blueprint("routes", __name__)

    @routes.get("/a/own")
    @endpoint()
    async def own():
        return {"made": True}, 201

    mounts = [Mount(path, saying(410 + depth)) for depth, path in enumerate(["/", "/a", "/a/b"])]
    host = await karada(plugin(karada_routes=lambda: [*mounts, routes]))
    paths = {"/healthz": 200, "/ab": 410, "/a": 411, "/a/c": 411, "/a/b/c": 412, "/a/own": 201}
    assert {path: (await host.http.get(path)).status_code for path in paths} == paths


@pytest.mark.parametrize("requires", [["metrics"], "metrics"])
async def test_a_required_plugin_comes_on(karada, requires):
    host = await karada(type("Needy", (), {"karada_requires": requires}))
    assert (await host.http.get("/metrics")).status_code == 200
