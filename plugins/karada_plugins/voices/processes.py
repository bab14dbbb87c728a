"""Starting a Python process of a plugin's own, in the same way on every system."""

import asyncio
import subprocess
import sys
from asyncio.subprocess import PIPE, Process

from karada_host import KaradaError


async def start_python(*arguments: str, line_bytes: int = 2**16) -> Process:
    """Run this Python with three pipes, which carry UTF-8, and lines of up to `line_bytes`.

    It opens no window, and a Ctrl+C in the host's console does not reach it: its caller ends it.
    """
    try:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-X", "utf8", *arguments),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=line_bytes,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except NotImplementedError:
        cause = "this event loop cannot start a process: on Windows, use asyncio's default loop"
        raise KaradaError(cause) from None
