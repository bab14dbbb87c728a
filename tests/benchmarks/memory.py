"""How often recall finds the evidence, and what memory adds to the first token.

    python -m tests.benchmarks.memory recall
    python -m tests.benchmarks.memory speed [exchanges]

Both read LoCoMo (Maharana et al., ACL 2024) from ../shared/data/memory, and go through a real host.
"""

import asyncio
import itertools
import json
import random
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing

from karada_host import Host, hookimpl
from karada_host.hooks.discovery import DEFAULTS
from karada_plugins.contracts import Address, Chat, ChatStore, Responder, StoredExchange
from karada_plugins.memory import sqlite
from tests.support.needs import SHARED

LOCOMO = SHARED / "memory/locomo.json"
TUNED_ON = ("26", "30", "41")
ROUNDS = 200


class Listener:
    """A model that notes its prompt. It answers only when told to, or nothing would be stored."""

    name, answers = "listener", False

    @hookimpl
    def karada_services(self):
        return {Responder: self}

    async def respond(self, prompt):
        self.prompt, self.asked_at = prompt, (time.perf_counter(), time.process_time())
        yield "I see." if self.answers else ""


@asynccontextmanager
async def hosting(*plugins):
    with tempfile.TemporaryDirectory() as folder:
        off = [name for name in DEFAULTS if name not in plugins]
        config = {"server": {"data_dir": folder}, "plugins": {"disable": off}}
        async with Host(config, plugins={"listener": (model := Listener())}) as host:
            host.model = model
            yield host


async def ask(host, text, conversation):
    """The milliseconds until the model had its prompt, on the clock and of the processor."""
    began = time.perf_counter(), time.process_time()
    reply = host.service(Chat).submit(text, interface="api", conversation=conversation)
    await asyncio.gather(anext(reply), return_exceptions=True)
    await asyncio.gather(anext(reply), return_exceptions=True)
    return [(end - start) * 1000 for start, end in zip(began, host.model.asked_at, strict=True)]


async def store(host, name, exchanges, author=None):
    """In batches, which is the only difference from how the chat saves them."""
    address, memory = Address(host.server.avatar, "api", name), host.service(ChatStore)
    began = time.time() - len(exchanges)
    stored = [
        StoredExchange(str(number), began + number, text, author, reply, reply)
        for number, (text, reply) in enumerate(exchanges)
    ]
    for at in range(0, len(stored), 5000):
        batch = stored[at : at + 5000]
        await memory._database._file.run(
            lambda db, b=batch: sqlite.save(db, address, b), create=True
        )


def within(texts, chars):
    totals = itertools.accumulate(map(len, texts))
    return " ".join(text for text, total in zip(texts, totals, strict=True) if total <= chars)


def baselines(exchanges, questions):
    """For each question, the last 12,000 characters, and BM25's best 3,000."""
    texts = [" ".join(each) for each in exchanges]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE said USING fts5(text, tokenize=porter)")
        db.executemany("INSERT INTO said VALUES (?)", zip(texts))
        for question in questions:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            rows = db.execute("SELECT text FROM said(?) ORDER BY rank", [words])
            yield within(texts[::-1], 12_000), within([text for (text,) in rows], 3000)


async def recall(conversations):
    hits = {}
    async with hosting("memory", "chat") as host:
        for each in conversations:
            await store(host, each["id"], each["exchanges"], each["author"])
            questions = [question["question"] for question in each["questions"]]
            found = baselines(each["exchanges"], questions)
            for question, (last, bm25) in zip(each["questions"], found, strict=True):
                await ask(host, question["question"], each["id"])
                prompt = host.model.prompt
                history = " ".join(f"{e.text} {e.reply}" for e in prompt.history)
                shown = last, bm25, f"{last} {bm25}", " ".join([history, *prompt.context])
                evidence = " ".join(question["evidence"].split())
                group = hits.setdefault("tuned on" if each["id"] in TUNED_ON else "held out", [])
                group.append([evidence in " ".join(text.split()) for text in shown])
    print("conversations  questions  last 12,000   BM25   both   Karada")
    for group, rows in hits.items():
        shares = "".join(f"{statistics.mean(column):9.1%}" for column in zip(*rows, strict=True))
        print(f"{group:15}{len(rows):9}   {shares}")


async def speed(conversations, most):
    """All the exchanges are in the conversation that is asked, which is the slowest case."""
    dice = random.Random(0)
    turns = [text for each in conversations for pair in each["exchanges"] for text in pair]
    questions = [q["question"] for each in conversations for q in each["questions"]]
    async with AsyncExitStack() as stack:
        hosts = {"memory off": await stack.enter_async_context(hosting("chat"))}
        for count in (1000, most):
            hosts[f"{count:,}"] = host = await stack.enter_async_context(hosting("memory", "chat"))
            await store(host, "c", [dice.sample(turns, 2) for _ in range(count)])
        times = {name: [] for name in hosts}
        for question in dice.sample(questions, ROUNDS):
            for name, host in hosts.items():
                host.model.answers = True
                times[name].append(await ask(host, question, "c"))
    print("exchanges    median ms   95th percentile   median ms of the processor")
    for name, each in times.items():
        clock, processor = zip(*each, strict=True)
        median, high = statistics.median(clock), statistics.quantiles(clock, n=20)[-1]
        print(f"{name:12}{median:10.1f}{high:18.1f}{statistics.median(processor):29.1f}")


if __name__ == "__main__":
    locomo = json.loads(LOCOMO.read_text("utf-8"))
    if sys.argv[1:2] == ["speed"]:
        asyncio.run(speed(locomo, int(sys.argv[2]) if sys.argv[2:] else 100_000))
    else:
        asyncio.run(recall(locomo))
