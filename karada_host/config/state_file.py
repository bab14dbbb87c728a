"""What the host remembers between starts: each avatar's skin, and the tokens that it made up."""

import json
import logging
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

from karada_host.library.text import FileError, parse_object

log = logging.getLogger("karada")

VERSION = 1


class StateFile:
    """`state.json` in the data folder. Only its owner can read it, and it is never half written."""

    def __init__(self, data_dir: Path) -> None:
        self.file = data_dir / "state.json"
        self._changing = threading.Lock()

    def recall(self, topic: str, key: str) -> str | None:
        entries = self._read().get(topic)
        value = entries.get(key) if isinstance(entries, dict) else None
        return value if isinstance(value, str) else None

    def remember(self, topic: str, key: str, value: str) -> None:
        with self._changing:
            content = {"version": VERSION} | self._read()
            entries = content.get(topic)
            content[topic] = (entries if isinstance(entries, dict) else {}) | {key: value}
            self._write(content, topic)

    def _write(self, content: dict[str, Any], topic: str) -> None:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.file.parent, prefix=".state-") as folder:
                draft = Path(folder, self.file.name)
                draft.touch(0o600)
                with draft.open("w", encoding="utf-8") as file:
                    json.dump(content, file, indent=2)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self.file)
        except OSError as error:
            log.warning("%s: %s; %s will not outlast this run", self.file, error.strerror, topic)

    def _read(self) -> dict[str, Any]:
        try:
            return parse_object(self.file.read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, FileError) as error:
            log.warning("%s is ignored: %s", self.file, error)
            return {}
