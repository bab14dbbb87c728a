"""The tags in a reply: `[em_grin:0.9]`, `[em]` and `[do_greet]`, and `<think>` around reasoning."""

import re
from contextlib import suppress
from itertools import groupby

from karada_host import AnimationState, KaradaError, KaradaStateServer
from karada_plugins.contracts.cues import Cue

__all__ = ["Cue", "TagParser", "known_cues", "reading_speed"]

_PRESETS = ("happy", "sad", "angry", "surprised", "relaxed", "neutral", "smile", "grin", "wink")
"""What the viewer can show on a face whose persona defines nothing."""

# Each pair is a whole mark, and the end of a chunk that may yet become one.
_TAG = re.compile(r"\[/?(?:em|(em|do)\\?_([^\[\]\n]{0,80}))\]", re.I)
_TAG_BEGUN = re.compile(r"\[/?(?:e|d|(?:em|do)\\?(_[^\[\]\n]{0,80})?)?\Z", re.I)
_THINK = re.compile(r"<(/?)think(?:ing)?>", re.I)
_THINK_BEGUN = re.compile(r"</?[thinkg]{0,8}\Z", re.I)

_PROSE = re.compile(r"[ \t]+|\n|[^\[<`~ \t\n]+")
_RUN = re.compile(r"`+|~+")
_LONGEST_CODE_SPAN = 500
_CHARS_PER_S = 12.0
_HUGS_ITS_WORD = ".,!?;:)\r\n。、！？"


def known_cues(server: KaradaStateServer) -> dict[Cue, str]:
    """What the avatar's skin can show, each with its description in the persona or descriptor."""
    persona = server.skin.persona
    described = persona.get("facial_expressions") or {}
    names = dict.fromkeys([*described, *(persona.get("emotions") or {}), *_PRESETS])
    expressions = {
        Cue("expression", name): str(described.get(name, {}).get("description") or "")
        for name in names
    }
    held = (*AnimationState, "listen")  # Karada holds these itself, so they are no gestures
    gestures = {
        Cue("gesture", name): str((state.plan.clips[0].descriptor or {}).get("description") or "")
        for name, state in server.states.items()
        if name not in held
    }
    return expressions | gestures


def reading_speed(server: KaradaStateServer) -> float:
    """The characters a second that time a text, and so its tags, where no voice does."""
    speed: float = server.skin.persona.get("facial_expression_chars_per_sec") or _CHARS_PER_S
    return speed


class TagParser:
    """Splits a stream into text and cues, the same wherever its chunks were cut.

    Reasoning and tags with unknown names are dropped. Code and other brackets stay as they are.
    """

    def __init__(self, server: KaradaStateServer) -> None:
        self._server = server
        self._unread = ""
        self._parts: list[str | Cue] = []
        self._gap: list[str | Cue] = []  # spaces, and the tags among them, until what follows
        self._after_tag = False
        self._line_is_blank = True
        self._fence = ""
        self._reasoning, self._may_reason = False, True
        self._mention: list[str] | None = None  # a `<think>` within a line may be only a word

    def feed(self, text: str) -> list[str | Cue]:
        """What is certain so far. The start of a possible tag waits for its end."""
        self._read(self._unread + text, final=False)
        return self._take()

    def finish(self) -> list[str | Cue]:
        """The rest, once the stream has ended."""
        self._read(self._unread, final=True)
        if self._reasoning and self._mention:
            self._reasoning, self._may_reason = False, False
            self._read("".join(self._mention), final=True)
        self._close_gap(keep_spaces=not self._after_tag)
        return self._take()

    def _read(self, text: str, final: bool) -> None:
        """Each reader takes one piece and gives its end, or `at` itself to wait for more."""
        at = 0
        while at < len(text):
            if self._reasoning:
                end = self._read_reasoning(text, at, final)
            elif self._fence:
                end = self._read_fenced(text, at, final)
            elif prose := _PROSE.match(text, at):
                end = prose.end()
                self._write_prose(prose[0])
            elif text[at] == "[":
                end = self._read_bracket(text, at, final)
            elif text[at] == "<":
                end = self._read_angle(text, at, final)
            else:
                end = self._read_code(text, at, final)
            if end == at:
                break
            at = end
        self._unread = text[at:]

    def _read_bracket(self, text: str, at: int, final: bool) -> int:
        if tag := _TAG.match(text, at):
            # Models close tags as in BBCode, and escape `_` as in Markdown.
            cue = None if tag[0].startswith("[/") else self._cue(tag[1], tag[2])
            following = text[tag.end() : tag.end() + 1]
            if not (cue or following or final):
                return at
            if cue or following != "(":  # else it is a link's label
                self._after_tag = True
                (self._gap or self._parts).extend([cue] if cue else [])
                return tag.end()
        elif begun := _TAG_BEGUN.match(text, at):
            if not final:
                return at
            if begun[1] and " " not in begun[1]:  # the reply was cut off within a tag
                self._after_tag = True
                return len(text)
        self._write("[")
        return at + 1

    def _cue(self, kind: str | None, argument: str) -> Cue | None:
        if kind is None:
            return Cue("expression", None)
        name, _, strength = (part.strip() for part in argument.replace("\\", "").partition(":"))
        if kind.lower() == "do":
            with suppress(KaradaError):
                state = self._server.state(name).name
                return None if state == AnimationState.IDLE else Cue("gesture", state)
            return None
        intensity = min(float(strength), 1.0) if re.fullmatch(r"\d*\.?\d+", strength) else 1.0
        for cue in known_cues(self._server):
            if cue.kind == "expression" and str(cue.name).casefold() == name.casefold():
                return Cue("expression", cue.name, intensity)
        return None

    def _read_angle(self, text: str, at: int, final: bool) -> int:
        if self._may_reason and (mark := _THINK.match(text, at)):
            if mark[1] and self._gap:  # between a space and more of its line, it is only a word
                if mark.end() == len(text) and not final:
                    return at
                if text[mark.end() : mark.end() + 1].strip("\r\n"):
                    self._write(mark[0])
                    return mark.end()
            self._reasoning, self._after_tag = not mark[1], True
            self._mention = None if self._line_is_blank else [mark[0]]
            return mark.end()
        if not final and _THINK_BEGUN.match(text, at):
            return at
        self._write("<")
        return at + 1

    def _read_reasoning(self, text: str, at: int, final: bool) -> int:
        if mark := _THINK.match(text, at):
            self._reasoning, end = not mark[1], mark.end()
        elif not final and _THINK_BEGUN.match(text, at):
            return at
        elif (end := text.find("<", at + 1)) < 0:
            end = len(text)
        if self._mention:
            self._mention.append(text[at:end])
        return end

    def _read_code(self, text: str, at: int, final: bool) -> int:
        run = text[at : _RUN.match(text, at).end()]  # type: ignore[union-attr]
        end = at + len(run)
        if end == len(text) and not final:
            return at
        if len(run) >= 3 and (run[0] == "`" or self._line_is_blank):
            self._fence = run
        elif run[0] == "`":
            ahead, newline, _ = text[end : end + _LONGEST_CODE_SPAN].partition("\n")
            closing = re.search(f"(?<!`){run}(?!`)", ahead)
            seen_all = final or newline or len(ahead) == _LONGEST_CODE_SPAN
            if not seen_all and (not closing or closing.end() == len(ahead)):
                return at
            end += closing.end() if closing else 0
        self._write(text[at:end])
        return end

    def _read_fenced(self, text: str, at: int, final: bool) -> int:
        run = _RUN.search(text, at)
        if not run or run.start() > at:
            end = run.start() if run else len(text)
        elif run.end() == len(text) and not final:
            return at
        else:
            end = run.end()
            if run[0].startswith(self._fence):
                self._fence = ""
        self._write(text[at:end])
        return end

    def _write_prose(self, piece: str) -> None:
        """A tag leaves no double space behind, nor one before punctuation."""
        if piece[0] not in " \t":
            self._close_gap(keep_spaces=not (self._after_tag and piece[0] in _HUGS_ITS_WORD))
            self._write(piece)
        elif not (self._after_tag and (self._gap or self._line_is_blank)):
            self._gap.append(piece)
            self._after_tag = False

    def _write(self, text: str) -> None:
        self._close_gap(keep_spaces=True)
        self._parts.append(text)
        self._after_tag = False
        self._line_is_blank = text.endswith("\n")

    def _close_gap(self, keep_spaces: bool) -> None:
        self._parts += (part for part in self._gap if keep_spaces or isinstance(part, Cue))
        self._gap.clear()

    def _take(self) -> list[str | Cue]:
        taken: list[str | Cue] = []
        for is_text, group in groupby(self._parts, lambda part: isinstance(part, str)):
            parts = list(group)
            taken += ["".join(map(str, parts))] if is_text else parts
        self._parts.clear()
        return taken
