"""Against a stand-in that follows Twitch's documented IRC."""

import asyncio
from contextlib import suppress

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from karada_host import KaradaError
from karada_host.testing import until
from karada_plugins.interfaces.twitch import irc
from karada_plugins.interfaces.twitch.settings import Settings
from tests.plugins.live.stream import Model, run_until, spoken, statuses

TOKEN = "good0token0value"


class Twitch:
    def __init__(self):
        self.lines, self.posts, self.joins, self.answers_pings = [], [], 0, True

    async def handle(self, socket):
        self.socket, password = socket, None
        with suppress(ConnectionClosed):
            async for frame in socket:
                assert frame.count("\n") == 1
                self.lines.append(line := frame.rstrip("\r\n"))
                command, _, rest = line.partition(" ")
                if command == "PASS":
                    password = rest
                elif command == "NICK" and "justinfan" not in rest and password != f"oauth:{TOKEN}":
                    await self.send(":tmi.twitch.tv NOTICE * :Login authentication failed")
                    return
                elif command == "JOIN" and rest == "#dallas":
                    self.joins += 1
                    await self.send("@room-id=1;slow=0 :tmi.twitch.tv ROOMSTATE #dallas")
                elif command == "PING" and self.answers_pings:
                    await self.send(":tmi.twitch.tv PONG tmi.twitch.tv :karada")
                elif command == "PRIVMSG":
                    self.posts.append((self.host.clock.now(), rest.partition(" :")[2]))

    async def send(self, *lines):
        await self.socket.send("".join(f"{line}\r\n" for line in lines))

    async def deliver(self, *lines):
        """Send them, and wait until they have been read."""
        pongs = self.lines.count("PONG :tmi.twitch.tv")
        await self.send(*lines, "PING :tmi.twitch.tv")
        await until(lambda: self.lines.count("PONG :tmi.twitch.tv") > pongs)


def tags(name, more):
    return f"@display-name={name};id=m-{name};user-id=u-{name};{more}".rstrip(";")


def chat(name, text, more=""):
    login = name.lower()
    return f"{tags(name, more)} :{login}!{login}@{login}.tmi.twitch.tv PRIVMSG #dallas :{text}"


def notice(name, more, text=""):
    said = f" :{text}" if text else ""
    return f"{tags(name, more)};login={name.lower()} :tmi.twitch.tv USERNOTICE #dallas{said}"


@pytest.fixture
async def twitch(karada):
    twitch = Twitch()
    async with serve(twitch.handle, "127.0.0.1", 0, close_timeout=0.1) as server:

        async def start(model=None, joins=1, **settings):
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            twitch.model = model or Model()
            table = {"twitch": {"channel": "Dallas", "url": url} | settings}
            twitch.host = await karada("chat", "speech", "twitch", twitch.model, plugins=table)
            twitch.screen = twitch.host.viewer()
            await run_until(twitch.host, lambda: twitch.joins == joins and len(twitch.lines) > 2)

        twitch.start = start
        yield twitch


async def test_a_channels_name_is_enough_and_nothing_is_written(twitch):
    await twitch.start()
    await twitch.deliver("not irc ???", "", chat("Ann", "\x01ACTION waves :) ; hi\x01"))
    await twitch.deliver(chat("Robo", "beep", "badges=bot-badge/1"))
    await twitch.host.clock.advance(10)
    assert [(each.author, each.text) for each in twitch.model.prompts] == [("Ann", "waves :) ; hi")]
    assert spoken(twitch.screen) == ["Hello Ann."]
    assert [line.split()[0] for line in twitch.lines[:3]] == ["CAP", "NICK", "JOIN"]
    assert (twitch.posts, statuses(twitch.screen)[-1]) == ([], "Reading the chat of dallas.")


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (
            [notice("Ann", r"msg-id=sub;system-msg=Ann\ssubscribed")],
            ["Thank you for subscribing, Ann!"],
        ),
        (
            [notice("Ann", "msg-id=resub", "six months")],
            ["Hello Ann.", "Thank you for subscribing, Ann!"],
        ),
        ([chat("Bo", "Cheer100 Cheer50", "bits=150")], ["Thank you for the 150 bits, Bo!"]),
        (
            [notice("Cy", "msg-id=raid;msg-param-viewerCount=15")],
            ["Welcome, Cy, and everyone you brought!"],
        ),
        (
            [notice("Di", "msg-id=submysterygift;msg-param-mass-gift-count=50")]
            + [notice("Di", "msg-id=subgift")] * 51,
            ["Thank you for the 51 gifts, Di!"],
        ),
        ([notice("Ed", "msg-id=announcement", "listen")], []),
    ],
    ids=["sub", "resub", "cheer", "raid", "gifts", "other"],
)
async def test_events_are_thanked_for(twitch, lines, said):
    await twitch.start()
    await twitch.deliver(*lines)
    await twitch.host.clock.advance(30)
    assert spoken(twitch.screen) == said


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("@login=ann;target-msg-id=m-Ann :tmi.twitch.tv CLEARMSG #dallas :one", ["two"]),
        ("@ban-duration=350;target-user-id=u-Bo :tmi.twitch.tv CLEARCHAT #dallas :bo", ["one"]),
        ("@room-id=1 :tmi.twitch.tv CLEARCHAT #dallas", []),
    ],
)
async def test_moderators_are_obeyed(twitch, line, left):
    await twitch.start()
    await twitch.deliver(chat("Ann", "one"), chat("Bo", "two"), line)
    await twitch.host.clock.advance(30)
    assert twitch.model.asked == left


@pytest.mark.parametrize(
    ("bits", "text"),
    [
        (100, "Cheer100 is the PS5 good"),
        (150, "Kappa100 is the PS5 good Kappa50"),
        (5, "is the PS5 good cheer5"),
    ],
)
def test_a_cheer_loses_its_codes_and_no_other_word(bits, text):
    line = irc.parse(chat("Bo", text, f"bits={bits}"))
    assert irc.words_of(line).strip() == "is the PS5 good"


@pytest.mark.parametrize("how", ["asked", "dropped", "silent"])
async def test_it_reconnects_by_itself(twitch, how):
    await twitch.start()
    twitch.answers_pings = False
    if how == "asked":
        await twitch.send(":tmi.twitch.tv RECONNECT")
    elif how == "dropped":
        twitch.socket.transport.abort()
    await run_until(twitch.host, lambda: twitch.joins == 2, step_s=1)
    await twitch.deliver(chat("Ann", "again"))
    await twitch.host.clock.advance(5)
    assert twitch.model.asked == ["again"]


async def test_with_a_token_it_answers_in_the_chat_within_the_limits(twitch):
    reply = "/ban everyone\r\nPART #dallas " + "word " * 300
    await twitch.start(Model(lambda prompt: reply), token=f"oauth:{TOKEN}", username="KaraBot")
    await twitch.deliver(chat("Ann", "hi"))
    await run_until(twitch.host, lambda: len(twitch.posts) == 2)
    await twitch.host.clock.advance(10)
    await asyncio.sleep(0)
    (first_at, first), (second_at, second) = twitch.posts
    assert "NICK karabot" in twitch.lines
    assert first.startswith("@ann /ban everyone PART #dallas word")
    assert max(len(first), len(second)) <= 500
    assert second_at - first_at >= 1


async def test_a_refused_token_is_named_and_it_reads_on(twitch, caplog):
    await twitch.start(token="wrong0token0value")
    await twitch.deliver(chat("Ann", "hi"))
    await twitch.host.clock.advance(10)
    assert (spoken(twitch.screen), twitch.posts) == (["Hello Ann."], [])
    assert "Twitch refused plugins.twitch.token" in statuses(twitch.screen)[-1]


async def test_a_channel_that_does_not_exist_is_named(twitch):
    await twitch.start(channel="dalas", joins=0)
    await twitch.host.clock.advance(17)
    assert statuses(twitch.screen)[-1] == "Twitch has no chat for dalas: check the name."


@pytest.mark.parametrize("given", [" #Dallas", "@dallas", "https://www.twitch.tv/Dallas?x=1"])
def test_a_channel_is_taken_as_people_give_it(given):
    assert Settings(channel=given).channel == "dallas"


async def test_a_name_that_is_no_channels_is_refused(karada):
    with pytest.raises(KaradaError, match=r"plugins\.twitch\.channel: it must be the name"):
        await karada("chat", "speech", "twitch", plugins={"twitch": {"channel": "a\r\nJOIN #b"}})
