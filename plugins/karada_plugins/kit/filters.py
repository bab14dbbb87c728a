"""Passing outgoing text through every plugin's `karada_filter_sentence`, a sentence at a time."""

import asyncio
import html
import re
from collections.abc import Iterable

from karada_host import Context
from karada_plugins.contracts.cues import Cue

__all__ = ["Filtered", "SentenceFilter", "filter_text"]

_STOPS = ".!?…"
_STOPS_WITHOUT_A_SPACE = "。！？｡।॥؟۔։።။។"
_CLOSERS = ")]\"'”’»」』）*_"
_ABBREVIATION = re.compile(r"(?:\b(?:mrs?|ms|dr|prof|st|jr|sr|vs|[^\W\di])|^\s*\d{1,3})\Z", re.I)
_MARKUP = re.compile(
    r"""
      \]\( (?: [^()\n] | \([^()\n]{0,200}+\) ){0,2000}+ \)  # a link's address
    | </?[a-zA-Z][^<>]{0,200}+>
    | [*_~`\\\[\]] | \|\|
    | [\xad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u20e3\ufdd0\ufe00-\ufe0f\ufeff]  # unseen
    """,
    re.VERBOSE,
)
_LINK = re.compile(r"(!?)\[([^\[\]\n]{0,200}+)\]\((?:[^()\n]|\([^()\n]{0,200}+\)){0,2000}+\)")
_EMPHASIS = re.compile(r"[*_~`\u20e3\ufdd0\ufe0e\ufe0f\ufeff]|\\(?=[\W_])")
_ENTITY = re.compile(r"&#?\w{1,32}+;")
_CHARS_BETWEEN_YIELDS = 500


class Filtered(str):
    """Text that has passed the filters. They are not run on it again."""


class SentenceFilter:
    """Filters one stream of text and cues, with the same result wherever the stream was cut.

    Give it what a `TagParser` gives. Text is held until its sentence ends, unless no plugin
    filters: then nothing is held. A filter that fails withholds that sentence. One that hangs
    also withholds the rest, which would otherwise wait for it again and again.
    """

    def __init__(self, ctx: Context) -> None:
        hook = getattr(ctx.hooks, "karada_filter_sentence", None)
        self._filters = hook.implementations if hook else ()
        self._log = ctx.log
        self._held: list[str] = []
        self._cues: list[tuple[int, Cue]] = []
        self._stop = ""
        self._open_in_address = 0
        """How many round brackets are open in a link's address, where no sentence ends."""
        self._hung = False
        self.failed = False
        """Whether text was withheld because a filter failed or hung."""

    async def feed(self, parts: Iterable[str | Cue]) -> list[str | Cue]:
        """Take more of the stream, and give the sentences that it completes, as `Filtered`."""
        if not self._filters:
            return list(parts)
        passed: list[str | Cue] = []
        for part in parts:
            if isinstance(part, Cue):
                self._cues.append((len(self._held), part))
            elif isinstance(part, Filtered):
                passed += [*await self.finish(), part]
            else:
                passed += await self._read(part)
        return passed

    async def pause(self) -> list[str | Cue]:
        """No text will come for a while: give what is held, if it ends as a sentence does."""
        return await self.finish() if self._stop else []

    async def finish(self) -> list[str | Cue]:
        """Give what is still held, as the last sentence."""
        text, cues = "".join(self._held), self._cues
        self._held, self._cues, self._stop, self._open_in_address = [], [], "", 0
        if not (sentence := text.strip()):
            return _with_cues(text, text, cues)
        before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        if passed := await self._pass(sentence):
            return _with_cues(text, before + passed + after, cues)
        return [Filtered("\n")] if "\n" in after else []

    async def _read(self, text: str) -> list[str | Cue]:
        passed: list[str | Cue] = []
        for count, char in enumerate(text, 1):
            closes = char in _CLOSERS or char in _STOPS or char in _STOPS_WITHOUT_A_SPACE
            if self._stop and self._stop not in _STOPS and not (closes or char.isspace()):
                passed += await self.finish()
            self._held.append(char)
            if char == "\n" or (self._stop and char.isspace()):
                passed += await self.finish()
            else:
                self._look_for_stop(char)
            if count % _CHARS_BETWEEN_YIELDS == 0:
                await asyncio.sleep(0)
        return passed

    def _look_for_stop(self, char: str) -> None:
        if self._open_in_address:
            self._open_in_address += (char == "(") - (char == ")")
        elif char == "(" and self._held[-2:-1] == ["]"]:
            self._open_in_address, self._stop = 1, ""
        elif char == "." and _ABBREVIATION.search("".join(self._held[-8:-1])):
            self._stop = ""
        elif char in _STOPS or char in _STOPS_WITHOUT_A_SPACE:
            self._stop = char
        elif char not in _CLOSERS:
            self._stop = ""

    async def _pass(self, sentence: str) -> str:
        """Markdown can hide a word, as in `b**a**d`, so the filters also see how it reads."""
        marked, seen = await self._run_filters(sentence), {"", sentence}
        for read in (_unemphasised, _plain):
            if marked and (reading := read(sentence)) not in seen:
                seen.add(reading)
                passed = await self._run_filters(reading)
                hid_nothing = passed == reading or read(passed).split() == read(marked).split()
                marked = marked if passed and hid_nothing else passed
        return marked

    async def _run_filters(self, text: str) -> str:
        if self._hung:
            return ""
        for each in self._filters:
            try:
                answer = await each(text=text)
                if not isinstance(answer, str | None):
                    raise TypeError(f"it returned {type(answer).__name__}, not text or None")
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                if not self.failed:
                    message = "plugin %s: karada_filter_sentence failed, so text is withheld: %r"
                    self._log.error(message, each.plugin, error)
                self.failed, self._hung = True, isinstance(error, TimeoutError)
                return ""
            if answer is not None and not (text := answer.encode(errors="replace").decode()):
                break
        return text


async def filter_text(ctx: Context, text: str) -> Filtered:
    """A whole text without tags, after every filter. It is empty if all of it was withheld."""
    stream = SentenceFilter(ctx)
    return Filtered("".join(map(str, [*await stream.feed([text]), *await stream.finish()])))


def _plain(markdown: str) -> str:
    """The text without any markup, which joins the letters on both sides of it."""
    return _without(_MARKUP, markdown)


def _unemphasised(markdown: str) -> str:
    """Brackets and HTML stay in this reading: they may part two words, or be shown as text."""
    return _without(_EMPHASIS, _LINK.sub(lambda link: "" if link[1] else link[2], markdown))


def _without(markup: re.Pattern[str], text: str) -> str:
    """A second pass catches markup that the first one uncovers."""
    for _ in range(2):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), markup.sub("", text))
    return markup.sub("", text).strip()


def _with_cues(old: str, new: str, cues: list[tuple[int, Cue]]) -> list[str | Cue]:
    """Put each cue back at its word. One within the changed stretch goes to the stretch's start."""
    same_start, same_end = _shared_start(old, new), _shared_start(old[::-1], new[::-1])
    parts: list[str | Cue] = []
    done = 0
    for at, cue in cues:
        in_end = at > same_start and len(old) - at <= same_end
        place = max(done, at + len(new) - len(old) if in_end else min(at, same_start))
        parts += [Filtered(new[done:place]), cue]
        done = place
    return [part for part in (*parts, Filtered(new[done:])) if part]


def _shared_start(one: str, other: str) -> int:
    shortest = min(len(one), len(other))
    return next((at for at in range(shortest) if one[at] != other[at]), shortest)
