import asyncio
import itertools

import pytest

from karada_host import KaradaError, hookimpl, hookspec


class Specs:
    @hookspec
    def karada_cheer(self, ctx, name, times=1):
        """Everybody answers."""

    @hookspec(firstresult=True)
    def karada_pick(self, name):
        """One answers."""


class Declarer:
    @hookimpl
    def karada_hookspecs(self):
        return Specs

    @hookimpl
    def karada_lifespan(self, ctx):
        self.hooks = ctx.hooks


def fan(title, function, **options):
    """A plugin of this name, with `function` as its implementation of both hooks."""
    marked = {
        hook: staticmethod(hookimpl(**options)(function))
        for hook in ("karada_cheer", "karada_pick")
    }
    return type(title, (), marked)


def saying(answer, **options):
    return fan(str(answer), lambda: answer, **options)


@pytest.fixture
def hooks_with(karada):
    async def start(*plugins):
        declarer = Declarer()
        start.host = await karada(*plugins, declarer)
        return declarer.hooks

    return start


async def slow(ctx, name):
    await asyncio.sleep(0)
    return f"{ctx.name}: {name}"


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
async def test_plain_and_async_answer_with_their_own_ctx_in_any_order_of_enabling(karada, order):
    declarer = Declarer()
    plugins = [declarer, fan("Plain", lambda ctx, name: f"{ctx.name}: {name}"), fan("Slow", slow)]
    await karada(*(plugins[index] for index in order), saying(None))
    assert sorted(await declarer.hooks.karada_cheer(name="x")) == ["plain: x", "slow: x"]


async def test_tryfirst_leads_then_later_plugins_then_trylast(hooks_with):
    plugins = saying("first", tryfirst=True), saying("a"), saying(0), saying("last", trylast=True)
    hooks = await hooks_with(*plugins)
    assert await hooks.karada_cheer(name="x") == ["first", 0, "a", "last"]


async def test_firstresult_stops_at_the_first_answer(hooks_with):
    asked = []
    hooks = await hooks_with(fan("Weak", lambda: asked.append(1)), saying("b"), saying(None))
    assert (await hooks.karada_pick(name="x"), asked) == ("b", [])


async def test_with_no_implementation_there_is_no_answer(hooks_with):
    hooks = await hooks_with()
    assert await hooks.karada_cheer(name="x") == []
    assert await hooks.karada_pick(name="x") is None


async def test_a_default_is_passed_on_and_a_wrong_call_raises(hooks_with):
    class Counter:
        @hookimpl
        def karada_cheer(self, times):
            return times

    hooks = await hooks_with(Counter)
    assert await hooks.karada_cheer(name="x") == [1]
    with pytest.raises(TypeError, match="karada_cheer needs the argument name"):
        await hooks.karada_cheer()
    with pytest.raises(TypeError, match="Did you mean 'name'"):
        await hooks.karada_cheer(nam="x")
    with pytest.raises(AttributeError, match="Did you mean 'karada_cheer'"):
        await hooks.karada_chear(name="x")


@pytest.mark.parametrize("error", [ValueError("no"), SystemExit(), asyncio.CancelledError()])
async def test_a_failure_is_kept_to_its_plugin(hooks_with, caplog, error):
    async def fail():
        raise error

    hooks = await hooks_with(saying("a"), fan("Broken", fail))
    assert await hooks.karada_cheer(name="x") == ["a"]
    assert await hooks.karada_pick(name="x") == "a"
    assert "plugin broken: karada_cheer failed" in caplog.text
    broken = hooks.karada_cheer.implementations[0]
    assert broken.plugin == "broken"
    with pytest.raises(type(error)):
        await broken(name="x")


async def hang():
    await asyncio.Event().wait()


async def test_one_that_hangs_is_passed_over_and_the_caller_can_be_cancelled(hooks_with, caplog):
    hooks = await hooks_with(saying("a"), fan("Stuck", hang))
    waits, leaves = (asyncio.create_task(hooks.karada_cheer(name="x")) for _ in range(2))
    await hooks_with.host.clock.advance(9)
    leaves.cancel()
    await hooks_with.host.clock.advance(1)
    assert (await waits, leaves.cancelled()) == (["a"], True)
    assert "plugin stuck: karada_cheer failed: TimeoutError: no answer within 10 s" in caplog.text


async def test_a_hook_that_nobody_declares_is_an_error_unless_it_is_optional(karada):
    await karada(saying("a", optionalhook=True))
    with pytest.raises(KaradaError, match=r"plugin a: unknown hook .*No enabled plugin declares"):
        await karada(saying("a"))


async def test_an_implementation_is_checked_against_the_declaration(hooks_with):
    with pytest.raises(KaradaError, match="plugin odd: karada_cheer: unknown argument 'nam'"):
        await hooks_with(fan("Odd", lambda nam: None, optionalhook=True))


async def test_two_plugins_may_declare_the_same_function_but_not_the_same_name(karada):
    class Rival:
        @hookimpl
        def karada_hookspecs(self):
            return type("Other", (), {"karada_cheer": hookspec(lambda name: None)})

    await karada(Declarer, type("Twin", (Declarer,), {}))
    with pytest.raises(
        KaradaError, match=r"plugin rival: .*declarer already declares karada_cheer"
    ):
        await karada(Declarer, Rival)


async def test_a_declaration_without_the_mark_is_an_error(karada):
    class Forgetful:
        @hookimpl
        def karada_hookspecs(self):
            return type("Unmarked", (), {"karada_cheer": lambda name: None})

    with pytest.raises(KaradaError, match=r"plugin forgetful: .*marked @hookspec"):
        await karada(Forgetful)
