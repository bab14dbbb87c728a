"""Cutting a stream of Markdown and cues into the sentences that are spoken."""

import re
import unicodedata
from collections import deque
from dataclasses import dataclass

from karada_plugins.contracts import Cue
from karada_plugins.speech.prose import LINK, MARK, STARRED, on_one_line, pronounceable, readable

LONGEST = 240
"""Past this many characters a sentence is cut, so that its sound does not keep everyone waiting."""
SLACK = 16
"""Unless it ends within this many more."""
WINDOW = 2560
"""The most that is held back, links and code included. It bounds the work for each character."""
SLICE = 256
SHORTEST_CLAUSE, LONG_CLAUSE, LONG_SENTENCE = 10, 30, 60
"""A first sentence is long if it has so many characters before a comma, or so many in all."""

_CLOSERS = rf"""[)\]"'”’»」』）*_{MARK}]*+"""
_STOP = rf"""
      (?P<stop> (?<![.!?…])[.!?…]++{_CLOSERS}(?=\s)
              | [。！？｡।॥؟۔։።။។][。！？!?]{{0,16}}+[)\]”’»」』）]{{0,16}}+(?=.|\n)
              | [!?](?=[\u3040-\u9fff])
              | \n )
    | (?P<clause> [,;:—–](?=\s) | [、，；：—](?=[^\W\d]) )
"""
_LITERAL_LANDMARK = re.compile(_STOP, re.VERBOSE)
_LANDMARK = re.compile(
    rf"""
      (?P<whole> {LINK} | {STARRED} | `[^`\n]{{1,200}}+` | https?://[!-~]{{0,2000}}[\w/] )
    | (?P<open> (?: \[[^\[\]\n]{{0,200}}+(?:\]\([^\n]{{0,2000}}+|\])?
                  | (?<![*\\0-9A-Za-z])\*(?![\s*])[^*\n]{{1,200}}+
                  | `[^`\n]{{1,200}}+ ) \Z )
    | {_STOP}
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"""(?:
        \b(?i:mrs?|ms|dr|prof|sr|jr|st|mt|vs|etc|cf|approx|inc|ltd|dept|fig|vol|mme|sra|bzw|usw|nr)
      | \b(?:Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Gen|Capt|Lt|Sgt|Rev|Ave|Ph\.D)
      | \b(?:[^\W\d]\.)+[^\W\d]
      | (?<![\w'’°])[A-HJ-ZÀ-ÖØ-Þ\u0410-\u042fz]
      | \w\ No
      | ^\W*\d{1,3}
    )\Z""",
    re.VERBOSE,
)
_LONGEST_ABBREVIATION = 16
_FENCE = re.compile(rf"[ \t{MARK}]*+(`{{3,}}+(?!.*`)|~{{3,}}+)")
_ENDS = re.compile(rf"(?:(?<!\d)\.|[!?…。！？｡।॥؟۔։።။។]){_CLOSERS}\Z")
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\s\u0e00-\u0eff\u3040-\u9fff]+")


@dataclass(frozen=True)
class Sentence:
    """Plain text, and each cue with the index of its word. Cues alone have no text."""

    text: str
    cues: tuple[tuple[int, Cue], ...] = ()
    source: str = ""
    """The text as it was written, with whatever was passed over since the last sentence."""
    whole: bool = True
    """False for a first clause, whose sentence goes on."""

    def source_up_to(self, index: int) -> str:
        """The start of `source`, up to the last word that ends by this index of `text`."""
        end = 0
        for word in _WORD.finditer(self.text):
            if word.end() > index:
                break
            for letter in word[0]:  # Markdown may lie within a word
                end = self.source.find(letter, end) + 1 or end
        return self.source[:end]


class Splitter:
    """Gives the same sentences wherever the stream was cut.

    A `literal` text has no Markdown. With `first_clause`, a long first sentence comes in two parts.
    """

    def __init__(
        self, *, literal: bool = False, speak_actions: bool = False, first_clause: bool = False
    ) -> None:
        self._literal, self._speak_actions = literal, speak_actions
        self._first_clause = first_clause
        self._text = ""
        self._cues: deque[Cue] = deque()
        self._taken: list[str] = []
        self._carried = 0
        """How many cues were in text that was passed over."""
        self._fence: str | None = None

    def feed(self, part: str | Cue) -> list[Sentence]:
        if isinstance(part, Cue):
            self._cues.append(part)
        text = MARK if isinstance(part, Cue) else part.replace(MARK, "")
        sentences = []
        for at in range(0, len(text), SLICE):
            self._text += text[at : at + SLICE]
            sentences += self._drain()
        return sentences

    def flush_if_whole(self) -> list[Sentence]:
        """What is held back, if it would be a sentence should a space come next."""
        return self._drain(" ") if not self._fence and seems_whole(self._text) else []

    def finish(self) -> list[Sentence]:
        sentences = self._drain("\n")
        if self._carried:
            sentences.append(self._sentence(""))
        return sentences

    def _drain(self, imagined: str = "") -> list[Sentence]:
        """The sentences that are whole, or would be if the `imagined` character came next."""
        sentences = []
        while self._text:
            text = (self._text + imagined)[:WINDOW]
            fence = None if self._literal else _FENCE.match(text)
            code = fence or self._fence
            end, whole = (text.find("\n") + 1, True) if code else self._end_of_first(text)
            if not end and len(text) < WINDOW:
                break
            taken, self._text = self._text[: end or WINDOW], self._text[end or WINDOW :]
            self._taken.append(taken)
            if fence and fence[1].startswith(self._fence or ""):
                self._fence = None if self._fence else fence[1]
            if not code and pronounceable(words := self._read(taken)):
                sentences.append(self._sentence(words, whole))
                self._first_clause = False
            else:
                self._carried += taken.count(MARK)
        return sentences

    def _read(self, text: str) -> str:
        if not pronounceable(text):
            return ""
        return on_one_line(text) if self._literal else readable(text, self._speak_actions)

    def _end_of_first(self, text: str) -> tuple[int, bool]:
        """Where to cut, or 0 if that cannot be told yet, and whether a sentence ends there."""
        start, limit, clause = 0, LONGEST, 0
        for landmark in (_LITERAL_LANDMARK if self._literal else _LANDMARK).finditer(text):
            at, kind = landmark.start(), landmark.lastgroup
            if clause and at >= LONG_SENTENCE:
                return clause, False
            if at >= limit + SLACK:
                break
            if kind == "stop":
                if landmark[0] != "." or not _is_abbreviation(text, at):
                    return landmark.end(), True
            elif at >= limit:
                continue
            elif kind == "open":
                return 0, True
            elif kind == "whole":
                if landmark[0][0] in "[!h":  # an address takes no time to say
                    limit += len(landmark[0])
                start = landmark.end()
                if start >= limit:
                    return start, True
            elif self._first_clause and at >= SHORTEST_CLAUSE:
                clause = clause or landmark.end()
                if at >= LONG_CLAUSE:
                    return clause, False
        if clause and len(text) > LONG_SENTENCE + SLACK:
            return clause, False
        return _breath(text, start, limit) if len(text) > limit + SLACK else 0, True

    def _sentence(self, marked: str, whole: bool = True) -> Sentence:
        text, *pieces = (MARK * self._carried + marked).split(MARK)
        source = "".join(self._taken).replace(MARK, "")
        self._carried, self._taken, places = 0, [], []
        for piece in pieces:
            if text[-1:] in ("", " ") or re.match(r" [,.!?]", piece):
                piece = piece.lstrip()
            if re.match(r"[,.!?]", piece):
                text = text.rstrip()
            places.append(len(text) + piece.startswith(" "))
            text += piece
        text = text.rstrip()
        cues = tuple((min(at, len(text)), self._cues.popleft()) for at in places)
        return Sentence(text, cues, source, whole)


def seems_whole(text: str) -> bool:
    """Whether the text ends as a sentence does."""
    stop = _ENDS.search(text, max(0, len(text) - SLACK))
    return stop is not None and not (stop[0] == "." and _is_abbreviation(text, stop.start()))


def _is_abbreviation(text: str, full_stop: int) -> bool:
    return bool(_ABBREVIATION.search(text, max(0, full_stop - _LONGEST_ABBREVIATION), full_stop))


def _breath(text: str, start: int, limit: int) -> int:
    """The best place to cut a sentence that is too long."""
    for pause in (r"[,;:—]\s|[、，；]", r"\s"):
        if found := list(re.compile(pause).finditer(text, max(start, limit // 3), limit)):
            return found[-1].end()
    unattached = (at for at in range(limit, 0, -1) if unicodedata.category(text[at])[0] != "M")
    return next(unattached, limit)
