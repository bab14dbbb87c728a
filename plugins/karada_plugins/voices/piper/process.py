"""The host's end of the worker. Loading a model holds Python's lock, so a thread would not do."""

import asyncio
import base64
import json
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress
from pathlib import Path

from karada_host import KaradaError
from karada_plugins.contracts import Phoneme, Recording

LONGEST_ANSWER_BYTES = 64 * 1024 * 1024


class Process:
    def __init__(self) -> None:
        self._worker: asyncio.subprocess.Process | None = None
        self._busy = asyncio.Lock()  # one sentence already uses every core
        self._asked = 0

    async def speak(self, model: Path, speaker: str, speed: float, text: str) -> Recording:
        async with self._busy:
            worker = await self._running()
            assert worker.stdin
            assert worker.stdout
            self._asked += 1
            request = {"model": str(model), "speaker": speaker, "speed": speed, "text": text}
            worker.stdin.write(json.dumps(request | {"id": self._asked}).encode() + b"\n")
            try:
                while (line := await worker.stdout.readline()).endswith(b"\n"):
                    if (answer := json.loads(line))["id"] == self._asked:
                        break
                else:
                    raise KaradaError(await _cause_of_death(worker))
            except asyncio.CancelledError:
                with suppress(OSError, RuntimeError):
                    worker.stdin.write(b"\n")
                raise
        if "error" in answer:
            raise KaradaError(answer["error"])
        phonemes = [Phoneme(*each) for each in answer["phonemes"]]
        return Recording(base64.b64decode(answer["wav"]), phonemes, dict(answer["words"]))

    async def close(self) -> None:
        if self._worker:
            with suppress(ProcessLookupError):
                self._worker.kill()
            await self._worker.communicate()

    async def _running(self) -> asyncio.subprocess.Process:
        if self._worker is None or self._worker.returncode is not None:
            self._worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "karada_plugins.voices.piper.worker"),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=LONGEST_ANSWER_BYTES,
                start_new_session=True,
            )
        return self._worker


async def _cause_of_death(worker: asyncio.subprocess.Process) -> str:
    """The worker has a standard error only while it starts, which is when an install fails it."""
    assert worker.stderr
    said = (await worker.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
    return f"Piper's process ended with status {await worker.wait()}" + (said and f": {said}")
