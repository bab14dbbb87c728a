"""Which script a sentence is written in, and which languages' voices can read it."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

_LANGUAGES = {
    "arabic": "ar fa ur ps sd ug ku",
    "armenian": "hy hyw",
    "bengali": "bn as bpy",
    "chinese": "zh cmn yue hak ja",
    "cyrillic": "ru uk be bg mk sr kk ky ba tt cv mn nog uz",
    "devanagari": "hi mr ne kok",
    "ethiopic": "am ti",
    "georgian": "ka",
    "greek": "el grc",
    "gujarati": "gu",
    "gurmukhi": "pa",
    "hebrew": "he",
    "japanese": "ja",
    "kannada": "kn",
    "korean": "ko",
    "malayalam": "ml",
    "myanmar": "my shn",
    "oriya": "or",
    "sinhala": "si",
    "tamil": "ta",
    "telugu": "te",
    "thai": "th",
}
SCRIPTS = ("latin", *_LANGUAGES)

_NAMED = {"cjk": "chinese", "hiragana": "japanese", "katakana": "japanese", "hangul": "korean"}
_SYLLABLE_LETTERS = 3
"""A Chinese, Japanese or Korean character counts as this many letters."""


def script_of(text: str) -> str | None:
    """The script of most of its letters. Chinese characters among kana are Japanese."""
    counts = Counter(filter(None, map(_script_of_letter, text)))
    if "japanese" in counts:
        counts["japanese"] += counts.pop("chinese", 0)
    weights = dict.fromkeys(_NAMED.values(), _SYLLABLE_LETTERS)
    return max(counts, key=lambda script: counts[script] * weights.get(script, 1), default=None)


def can_read(language: str, script: str) -> bool:
    """Every voice makes something of Latin letters."""
    code = re.split("[-_]", language.lower())[0]
    return script == "latin" or code in _LANGUAGES[script].split()


@lru_cache(4096)
def _script_of_letter(character: str) -> str | None:
    if not character.isalpha():
        return None
    name = unicodedata.name(character, "").lower()
    first = re.split("[ -]", name.removeprefix("halfwidth ").removeprefix("fullwidth "))[0]
    script = _NAMED.get(first, first)
    return script if script in SCRIPTS else None
