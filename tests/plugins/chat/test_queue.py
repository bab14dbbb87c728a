import asyncio
import random
from collections import defaultdict

import pytest

from karada_host import KaradaError, hookimpl
from karada_host.testing import settle
from karada_plugins.contracts import Exchange, Responder
from tests.plugins.chat.cast import Actor, Turns, outcome, pass_time_until, read, showing


@pytest.fixture
def actor():
    return Actor()


@pytest.fixture
def start(karada, actor):
    return lambda **settings: karada("chat", actor, plugins={"chat": settings})


async def test_a_reply_streams_while_the_body_thinks_then_writes(start, actor):
    host = await start()
    reply = actor.submit("hi")
    await actor.say("hi", "<think>Hmm", "</think>\n\n")
    assert showing(host) == "think"
    await actor.say("hi", "Hel")
    assert (await anext(reply), showing(host)) == ("Hel", "write")
    await actor.say("hi", "lo", None)
    assert (await read(reply), showing(host)) == ("lo", "idle")
    assert actor.last == ["accepted", "generating", "finished"]


async def test_a_conversation_keeps_its_order_while_others_run_beside_it(start, actor):
    await start(parallel=2)
    for text in ("a1", "a2", "b1", "c1"):
        actor.submit(text, text[0])
    await settle()
    assert actor.asked == ["a1", "b1"]
    await actor.say("a1", "ok", None)
    assert actor.asked == ["a1", "b1", "c1"]
    await actor.say("b1", "ok", None)
    assert actor.asked == ["a1", "b1", "c1", "a2"]


async def test_a_full_backlog_refuses_until_there_is_room(start, actor):
    await start(backlog=3, conversation_backlog=2)
    a1, _, a3, _, c1 = (actor.submit(text, text[0]) for text in ("a1", "a2", "a3", "b1", "c1"))
    for refused, words in ((a3, "earlier messages"), (c1, "Too many")):
        _, error = await outcome(refused)
        assert (error.status, words in str(error)) == (429, True)
    await a1.aclose()
    await settle()
    assert await actor.exchange("c2", "ok", conversation="c") == "ok"


@pytest.mark.parametrize(
    ("text", "hints", "words"),
    [
        (" \n", {}, "empty"),
        ("x" * 20_001, {}, "over 20,000 characters"),
        ("hi", {"avatar": "nobody"}, "unknown avatar"),
        ("hi", {"states": {"generating": "wirte"}}, "Did you mean 'write'"),
        ("hi", {"states": {"typing": "write"}}, "unknown phase"),
    ],
    ids=range(5),
)
async def test_a_bad_message_is_refused_and_moves_nothing(start, actor, text, hints, words):
    viewer = (await start()).viewer()
    with pytest.raises(KaradaError, match=words):
        await read(actor.submit(text, **hints))
    await settle()
    assert viewer.states == ["idle"]


@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (KaradaError("The oracle sleeps."), "The oracle sleeps."),
        (RuntimeError("secret detail"), "Something went wrong with the reply. Try again."),
        ("x" * 200_001, "The reply would not end, so it was cut off."),
    ],
    ids=["refusal", "bug", "endless"],
)
async def test_a_failure_is_told_briefly_and_frees_the_body(start, actor, ending, told):
    host = await start()
    reply = actor.submit("hi")
    await actor.say("hi", "Half", ending)
    text, error = await outcome(reply)
    assert (text, str(error), showing(host)) == ("Half", told, "idle")
    assert actor.last == ["accepted", "generating", "failed"]
    assert await actor.exchange("again", "Whole") == "Whole"
    assert actor.prompts[-1].history == ()


async def test_a_reply_of_nothing_but_reasoning_fails(start, actor):
    await start()
    with pytest.raises(KaradaError, match="no answer"):
        await actor.exchange("hi", "<think>and so on")
    await settle()
    assert actor.last == ["accepted", "failed"]


async def test_a_silent_responder_times_out_but_one_that_reasons_has_longer(start, actor):
    host = await start(silence_s=10, timeout_s=60)
    silent, reasoning = actor.submit("silent", "a"), actor.submit("reasoning", "b")
    for _ in range(6):
        await actor.say("reasoning", "")
        await host.clock.advance(9)
    assert actor.closed == ["silent"]
    await host.clock.advance(7)
    assert [(await outcome(reply))[1].status for reply in (silent, reasoning)] == [504, 504]
    assert showing(host) == "idle"


@pytest.mark.parametrize("when", ["at once", "while it waits", "while it is read"])
async def test_closing_the_stream_cancels_the_reply(start, actor, when):
    host = await start()
    reply = actor.submit("hi")
    if when == "while it is read":
        reader = asyncio.create_task(read(reply))
        await actor.say("hi", "Half")
        reader.cancel()
    else:
        if when == "while it waits":
            await settle()
        await reply.aclose()
    await settle()
    assert actor.closed == actor.asked
    assert (actor.last[0], actor.last[-1], showing(host)) == ("accepted", "failed", "idle")
    assert await actor.exchange("next", "ok") == "ok"


async def test_a_reply_that_nobody_reads_still_frees_the_queue(start, actor):
    await start(parallel=1)
    actor.submit("unread")
    await actor.say("unread", "ok", None)
    assert await actor.exchange("next", "ok") == "ok"


async def test_stopping_the_host_tells_those_who_wait(start, actor):
    host = await start()
    replies = [actor.submit("first"), actor.submit("second")]
    await settle()
    await host.__aexit__()
    assert [(await outcome(reply))[1].status for reply in replies] == [503, 503]


async def test_history_keeps_tags_drops_reasoning_and_is_bounded(start, actor):
    await start(history_chars=30)
    await actor.exchange("one", "<think>x</think> [em_grin:0.5] Hi [em_nope]", author="Ren")
    await actor.exchange("two", "2" * 12)
    assert actor.prompts[-1].history == (Exchange("one", "Ren", "[em_grin:0.5]Hi"),)
    await actor.exchange("three", "3")
    assert actor.prompts[-1].history == (Exchange("two", None, "2" * 12),)


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("Let me see. [em_sad]</think>\n\n[em_grin]Hi", "[em_grin]Hi"),
        ("Hi.</think>\n", "Hi."),
        ("End it with `</think>`, or </think> alone", "End it with `</think>`, or </think> alone"),
    ],
)
@pytest.mark.parametrize("cut", [list, str.splitlines], ids=["letters", "lines"])
async def test_a_lone_closing_mark_takes_back_what_came_before(start, actor, written, reply, cut):
    await start()
    stream = actor.submit("one")
    await actor.say("one", *cut(written), None)
    assert (await read(stream)).strip() == reply.removeprefix("[em_grin]")
    await actor.exchange("two", "ok")
    assert actor.prompts[-1].history == (Exchange("one", None, reply),)


async def test_each_avatar_and_interface_has_its_own_conversations(karada, actor):
    host = await karada("chat", actor, avatars={"mika": {}, "rei": {}})
    mika = host.viewer(avatar="mika")
    await actor.exchange("a", "ok", avatar="rei")
    await actor.exchange("b", "ok", avatar="rei", interface="other")
    assert mika.states == ["idle"]
    await actor.exchange("c", "ok")
    assert [(p.server.avatar, p.history) for p in actor.prompts] == [
        ("rei", ()),
        ("rei", ()),
        ("mika", ()),
    ]


async def test_the_conversation_that_was_quiet_longest_is_forgotten(start, actor):
    await start(conversations=2)
    for name in "abacab":
        await actor.exchange("hi", "ok", conversation=name)
    assert [len(prompt.history) for prompt in actor.prompts] == [0, 0, 1, 0, 2, 0]


async def test_config_picks_among_the_responders(karada, actor):
    await karada("chat", actor, plugins={"chat": {"responder": "Echo"}})
    assert (await read(actor.submit("hi"))).startswith("You said: hi")
    with pytest.raises(KaradaError, match=r"chat\.responder.*'llm'.*Known: echo, actor"):
        await karada("chat", Actor(), plugins={"chat": {"responder": "llm"}})


class Unreliable(Turns):
    name = "unreliable"

    def __init__(self):
        super().__init__()
        self.began, self.running, self.most = defaultdict(list), set(), 0

    @hookimpl
    def karada_services(self):
        return {Responder: self}

    async def respond(self, prompt):
        dice = random.Random(prompt.text)
        self.began[prompt.conversation].append((prompt.text, prompt.conversation in self.running))
        self.running.add(prompt.conversation)
        self.most = max(self.most, len(self.running))
        try:
            for chunk in ("[em_gr", "in]Re: ", prompt.text, " [do_greet]", "done."):
                await self.ctx.clock.sleep(3600 if dice.random() < 0.02 else dice.random() / 2)
                if dice.random() < 0.04:
                    raise dice.choice([KaradaError("No."), ConnectionResetError()])
                yield chunk
        finally:
            self.running.discard(prompt.conversation)


@pytest.mark.parametrize("seed", range(3))
async def test_200_conversations_with_failures_and_cancellations_all_end(karada, seed):
    dice, model = random.Random(seed), Unreliable()
    settings = {"parallel": 50, "backlog": 500, "silence_s": 3}
    host = await karada("chat", "speech", model, plugins={"chat": settings})
    tasks_before, ended = asyncio.all_tasks(), defaultdict(list)

    async def converse(conversation, text, reply, patience_s):
        try:
            async with host.clock.timeout(patience_s):
                said, error = await outcome(reply)
        except TimeoutError:
            return "cancelled"
        whole = f"Re: {text} done."
        assert whole.startswith(said) if error else said == whole
        if not (error and error.status == 429):
            ended[conversation].append(text)
        return error.status if error else "answered"

    readers = []
    for turn in range(3):
        for conversation in map(str, dice.sample(range(200), 200)):
            text = f"{seed}/{conversation}/{turn}"
            reply = model.submit(text, conversation, speak=dice.random() < 0.02)
            patience_s = dice.uniform(0, 8) if dice.random() < 0.2 else 1e6
            readers.append(asyncio.create_task(converse(conversation, text, reply, patience_s)))
        await host.clock.advance(0.3)
    await pass_time_until(host, lambda: asyncio.all_tasks() <= tasks_before)
    await host.clock.advance(10)

    outcomes = [reader.result() for reader in readers]
    assert set(outcomes) == {"answered", "cancelled", 400, 429, 502, 504}
    assert all(texts == sorted(texts) for texts in (*ended.values(), *model.began.values()))
    assert not any(overlapped for began in model.began.values() for _, overlapped in began)
    assert model.most == 50
    assert len(model.phases) == len(outcomes) - outcomes.count(429)
    endings = [phases[-1] for phases in model.phases.values()]
    assert set(endings) == {"finished", "failed"}
    assert endings.count("finished") == outcomes.count("answered")
    assert host.server.get_contexts() == []
    assert host.server.get_current_animation_state()["state"] == "idle"
