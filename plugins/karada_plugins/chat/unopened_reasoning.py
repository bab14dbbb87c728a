"""Reasoning with no opening mark, which looks like a reply until its `</think>` comes."""

from karada_plugins.contracts import StartOver
from karada_plugins.kit.reasoning import Kind, Piece, ReasoningParser


class UnopenedReasoning:
    """Passes a responder's chunks on, with a `StartOver` where text follows a lone closing mark.

    If nothing follows the mark, what came before it was the reply.
    """

    def __init__(self) -> None:
        self._parser, self._after_mark = ReasoningParser(), False

    def feed(self, chunk: str) -> list[str]:
        if isinstance(chunk, StartOver):
            self._parser, self._after_mark = ReasoningParser(), False
            return [chunk]
        return self._pass_on(self._parser.feed(chunk))

    def finish(self) -> list[str]:
        return self._pass_on(self._parser.finish())

    def _pass_on(self, pieces: list[Piece]) -> list[str]:
        notice: list[str] = []
        texts: list[str] = []
        for kind, text in pieces:
            if kind is Kind.LONE_CLOSE:
                self._after_mark = True
            elif self._after_mark and kind is not Kind.REASONING and text.strip():
                notice, texts, self._after_mark = [StartOver()], [], False
            texts.append(text)
        return [*notice, "".join(texts)]
