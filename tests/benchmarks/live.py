"""An hour of live chat at 50 messages a second, on the injected clock, beside a plain queue."""

import asyncio
import gc
import statistics
import sys
import tempfile
from contextlib import suppress

from karada_host import KaradaError
from karada_host.testing import TestHost
from karada_plugins.contracts import Chat
from tests.plugins.live.flood import flood, plugins


class PlainQueue:
    """The baseline: each message goes straight to the chat queue, as a bot's would."""

    def __init__(self, host):
        self.feed, self._chat, self._tasks = self, host.service(Chat), set()

    def add(self, event):
        pass

    def write(self, name, text, paid):
        async def read():
            with suppress(KaradaError):
                async for _ in self._chat.submit(
                    text, interface="bot", conversation="c", speak=True
                ):
                    pass

        self._tasks.add(task := asyncio.create_task(read()))
        task.add_done_callback(self._tasks.discard)


async def hour(name):
    source, model = plugins()
    blocks = []

    def count_blocks():
        gc.collect()
        blocks.append(sys.getallocatedblocks())

    with tempfile.TemporaryDirectory() as folder:
        config = {"server": {"data_dir": folder}, "plugins": {"disable": ["memory"]}}
        async with TestHost(config, {"source": source, "model": model}) as host:
            writer = source if name == "live" else PlainQueue(host)
            seen = await flood(host, writer, 3600, each_minute=count_blocks)
    print(
        f"{name}: {len(seen.ages)} of {seen.messages} answered, after a median of "
        f"{statistics.median(seen.ages):.1f} s and at most {max(seen.ages):.1f} s; "
        f"{seen.paid_answered} of {seen.paid} paid; {seen.thanks} lines of thanks; "
        f"Python's memory blocks at 10, 30 and 60 min: {blocks[9]}, {blocks[29]}, {blocks[59]}"
    )


if __name__ == "__main__":
    for each in ("live", "plain queue"):
        asyncio.run(hour(each))
