"""A busy chat on the injected clock. It notes how old each message is when its answer is heard."""

import random
import re
from dataclasses import dataclass, field

from karada_plugins.contracts import LiveEvent
from tests.plugins.live.stream import Model, Source, viewer


@dataclass
class Outcome:
    messages: int = 0
    paid: int = 0
    ages: list = field(default_factory=list)
    paid_answered: int = 0
    thanks: int = 0


def plugins():
    chance = random.Random(1)

    def reply(prompt):
        model.delay_s = chance.uniform(0.3, 2)
        return f"Answer {prompt.text.split()[0]} is here. " + "And so on. " * chance.randint(0, 8)

    return Source(), (model := Model(reply, keep=1))


async def flood(host, source, seconds, per_second=50, each_minute=lambda: None):
    """One in 1,500 messages is paid, one in 20 names the avatar, and all are by new viewers."""
    chance, outcome, start = random.Random(2), Outcome(), host.clock.now()

    def hear(message):
        if message.type == "tts-play":
            if found := re.match(r"Answer ([pu])(\d+)", message.payload["text"]):
                heard_at = message.payload["server_time"] - message.payload["offset_s"]
                outcome.ages.append(heard_at - start - int(found[2]))
                outcome.paid_answered += found[1] == "p"
            outcome.thanks += message.payload["text"].startswith("Thank")

    host.server.listen(hear)
    await host.clock.advance(0)
    for second in range(seconds):
        for _ in range(per_second):
            outcome.messages += 1
            name, paid = f"viewer{outcome.messages}", chance.random() < 1 / 1500
            outcome.paid += paid
            text = f"{'p' if paid else 'u'}{second} hello" + " Kara" * (chance.random() < 0.05)
            source.write(name, text, paid=paid)
            if paid or chance.random() < 1 / 1000:
                source.feed.add(LiveEvent(kind="cheer" if paid else "gift", viewer=viewer(name)))
        await host.clock.advance(1)
        if second % 60 == 59:
            each_minute()
    await host.clock.advance(60)
    return outcome
