"""The command that installs a missing extra into the very Python that runs Karada."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec

from karada_host import KaradaError


def with_install_command(error: KaradaError) -> str:
    """The error's words. A bare `pip` may belong to another Python, or be missing, as with uv."""
    python = (
        subprocess.list2cmdline([sys.executable])
        if os.name == "nt"
        else shlex.quote(sys.executable)
    )
    command = (
        f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    )
    return re.sub(r"(?m)^ *pip install", lambda _: command, str(error))
