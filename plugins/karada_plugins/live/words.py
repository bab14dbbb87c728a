"""Finding listed words in viewers' text, and keeping that text from acting as markup."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # India's vowel signs are no `\w`
_SYMBOL_AS_LETTER = re.compile(r"[$@#+]|^_|_$")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7ff\u1100-\u11ff]")
_ACCENTS_AND_UNSEEN = re.compile(
    "[\xad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufeff"
    "\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]"  # those of Hebrew and Arabic
)
_EMPHASIS = re.compile(r"\*++(?=[^\s\d])|(?<=[^\s\d*])\*++|~~")
_BRACKETS = str.maketrans("[]<>`", "()‹›'")


class WordList:
    """Matches whole words and phrases, whatever their case, accents and width.

    An entry that ends in `*` is a prefix. In scripts without spaces it matches anywhere, and so
    does one that is spelled with symbols, since the only word in `a$$` is `a`.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self._anywhere: set[str] = set()
        self._prefixes: set[str] = set()
        self._phrases: dict[str, set[tuple[int, str]]] = {}
        """By their first word: how many words, and the text that those must start with."""
        for entry in map(_fold, entries):
            words = tuple(_WORD.findall(entry))
            if not words or _UNSPACED_SCRIPT.search(entry) or _SYMBOL_AS_LETTER.search(entry):
                self._anywhere.add(entry.strip("*"))
            elif entry.endswith("*") and len(words) == 1:
                self._prefixes.add(words[0])
            else:
                start = " ".join(words) + ("" if entry.endswith("*") else " ")
                self._phrases.setdefault(words[0], set()).add((len(words), start))
        self._anywhere.discard("")
        self._prefix_lengths = {len(prefix) for prefix in self._prefixes}

    def found_in(self, text: str) -> bool:
        folded = _fold(text)
        words = tuple(_WORD.findall(folded))
        for at, word in enumerate(words):
            for count, start in self._phrases.get(word, ()):
                if f"{' '.join(words[at : at + count])} ".startswith(start):
                    return True
            if any(word[:length] in self._prefixes for length in self._prefix_lengths):
                return True
        return any(entry in folded for entry in self._anywhere)


def account(name: str) -> str:
    """An account's name as a list would have it."""
    return name.strip().removeprefix("@").casefold()


def inert(text: str) -> str:
    """One line that a model may repeat: it holds no tag, no `<think>` and no starred action."""
    return " ".join(_EMPHASIS.sub(" ", text).translate(_BRACKETS).split())


def _fold(text: str) -> str:
    """Syllables are put together again, so that no entry matches a part of one."""
    bare = _ACCENTS_AND_UNSEEN.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)
