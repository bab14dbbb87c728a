"""Which language is spoken, when a short word, an accent or noise leaves Whisper unsure."""

from typing import Any

UNSURE, SURE = 0.7, 0.9
"""The chances that Whisper gives its best guess. Wrong ones reach 0.6, and clear sentences 0.95."""

Guess = tuple[str, float]


class RememberedLanguage:
    """Wraps CTranslate2's model, so that an unsure guess gives way to the last sure one."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._last_sure: Guess | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def detect_language(self, encoded: Any) -> list[list[Guess]]:
        _, chance = guess = self._model.detect_language(encoded)[0][0]
        if chance >= SURE:
            self._last_sure = guess
        return [[self._last_sure if self._last_sure and chance < UNSURE else guess]]
