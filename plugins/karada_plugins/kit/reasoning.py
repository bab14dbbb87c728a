"""Reasoning with no opening mark: some chat templates write `<think>`, so only `</think>` is sent.

Until that mark, such reasoning looks like a reply. So it matters which models do this.
"""

import logging
import re

_CLOSE = "</think>"
_OPEN = "<think>"
_ANY_MARK = re.compile(r"</?think>")
_MENTIONED_AFTER = " `'\"([{"
_NAMED_FOR_IT = re.compile(r"(?<![a-z0-9])r1(?![0-9])|qwq|thinking", re.I)
_REPLIES_TO_FORGET = 3  # a hybrid model reasons in some replies only
_MOST_MODELS = 200


class ReasoningModels:
    """Which of a server's models start in reasoning: as set, else as seen, else by their names."""

    def __init__(self, setting: bool | None, log: logging.Logger) -> None:
        self.setting, self._log = setting, log
        self._replies_to_hold: dict[str, int] = {}

    def expects(self, model: str) -> bool:
        if self.setting is not None:
            return self.setting
        return bool(self._replies_to_hold.get(model, _NAMED_FOR_IT.search(model)))

    def note(self, model: str, reasoned: bool) -> None:
        if reasoned and not self.expects(model):
            self._log.warning(
                "the model %r sends its reasoning with no <think>, so it is held back from now "
                "on. With starts_in_reasoning = true it is from the first reply",
                model,
            )
        left = self._replies_to_hold.pop(model, 0)
        self._replies_to_hold[model] = _REPLIES_TO_FORGET if reasoned else max(left - 1, 0)
        if len(self._replies_to_hold) > _MOST_MODELS:
            del self._replies_to_hold[next(iter(self._replies_to_hold))]


class ReasoningFilter:
    """One reply, less what comes before a lone `</think>`, as far as that has not yet passed."""

    def __init__(self, reasoning_models: ReasoningModels, model: str) -> None:
        self._reasoning_models, self._model = reasoning_models, model
        self._holding = reasoning_models.expects(model)
        self._settled = reasoning_models.setting is False
        self._text = ""
        """All that is held, or else enough of what has passed to find a split mark."""

    def feed(self, text: str) -> str:
        if self._settled:
            return text
        start = len(self._text)
        self._text += text
        return self._hold(start) if self._holding else self._watch(start)

    def release(self) -> str:
        """No lone mark will come, so what was held is the reply."""
        if self._settled:
            return ""
        return self._settle(self._text if self._holding else "", reasoned=False)

    def _hold(self, start: int) -> str:
        if self._text.lstrip().startswith(_OPEN):
            return self.release()
        at = self._text.find(_CLOSE, max(start - len(_CLOSE), 0))
        return "" if at < 0 else self._settle(self._text[at + len(_CLOSE) :], reasoned=True)

    def _watch(self, start: int) -> str:
        text = self._text
        for mark in _ANY_MARK.finditer(text):
            if mark[0] == _OPEN:
                return self._settle(text[start:], reasoned=False)
            before = text[: mark.start()][-1:]
            if mark.end() > start and before not in _MENTIONED_AFTER:
                # The mark stays for `TagParser`, which may hold the first half of it.
                return self._settle(text[max(mark.start(), start) :], reasoned=True)
        self._text = text[-len(_CLOSE) :]
        return text[start:]

    def _settle(self, reply: str, reasoned: bool) -> str:
        self._reasoning_models.note(self._model, reasoned)
        self._settled, self._text = True, ""
        return reply
