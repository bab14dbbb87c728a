"""A mouth for text that no voice says, guessed from its letters in any script."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from karada_plugins.speech.lipsync.timeline import (
    CONSONANTS,
    LIPS_MEET_S,
    VISEMES,
    Key,
    Timeline,
    timeline,
)

_VOWELS = {"A": "aa", "I": "ih", "Y": "ih", "U": "ou", "E": "ee", "O": "oh"}
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")
_GREEK_VOWELS = ("ALPHA", "EPSILON", "ETA", "IOTA", "OMICRON", "UPSILON", "OMEGA")
_LETTERS = {
    "PP": "m b p м б п μ π",
    "FF": "f v ph ф в φ β",
    "TH": "th þ ð θ δ",
    "DD": "t d т д τ",
    "kk": "k g c q x ng ck к г х κ γ χ ξ",
    "CH": "j ch sh š č ž ч ш щ ж",
    "SS": "s z ß ç с з ц σ ς ζ ψ",
    "nn": "n l ñ н л ν λ ん ン",
    "RR": "r р ρ",
}
_CONSONANTS = {letters: shape for shape, each in _LETTERS.items() for letters in each.split()}
_HUMMED = "んン"
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,5}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
"""Scripts without spaces are taken five characters at a time."""
VOWEL, CONSONANT = 0.85, 0.25
SHORTEST_STRESSED = 4
"""In bytes of UTF-8, since a character of a larger script says more."""


def from_spelling(text: str, chars_per_s: float, duration_s: float) -> Timeline:
    visemes: list[Key] = []
    consonants: list[Key] = []
    last, letter_s, lips_part = "ih", 1 / chars_per_s, 0.0
    for index, (character, consonant) in enumerate(zip(text, _consonants(text), strict=True)):
        at, vowel = max(index * letter_s, lips_part), _vowel(character)
        consonants.append((at, consonant, CONSONANTS.get(consonant, 0.0)))
        if consonant == "PP":
            lips_part = at + LIPS_MEET_S if at == index * letter_s else lips_part
            visemes.append((at, "sil", 0.0))
        if vowel:  # a syllable's character has a consonant and then a vowel
            last, released_at = vowel, max(lips_part, (index + 0.4) * letter_s)
            consonants.append((released_at, "sil", 0.0))
            visemes.append((released_at if consonant == "PP" else at, vowel, VOWEL))
            if consonant != "PP" and (fades_at := (index + 0.75) * letter_s) > at:
                visemes.append((fades_at, vowel, VOWEL / 2))
        elif character in _HUMMED or not _is_said(character):
            visemes.append((at, "sil", 0.0))
        elif consonant != "PP":
            visemes.append((at, last, CONSONANT))
    stresses = ((index * letter_s, strength) for index, strength in _stresses(text))
    return timeline(visemes, consonants, stresses, duration_s)


def _consonants(text: str) -> Iterator[str]:
    """One for each character. Both letters of a pair such as `th` have the pair's."""
    for index, character in enumerate(text):
        pairs = (text[at : at + 2].lower() for at in (max(0, index - 1), index))
        paired = (_CONSONANTS[pair] for pair in pairs if len(pair) == 2 and pair in _CONSONANTS)
        yield next(paired, _consonant(character))


def _stresses(text: str) -> Iterator[tuple[int, float]]:
    """The accented vowel of each longer word, or else its first. Capitals are stronger."""
    for word in _WORD.finditer(text):
        vowels = [at for at in range(*word.span()) if _vowel(text[at])]
        size = len("".join(filter(_is_said, word[0])).encode())
        shouted = (word[0].isupper() and size > 1) or word[0].endswith(("!", "！"))
        if vowels and (shouted or size >= SHORTEST_STRESSED):
            accented = (at for at in vowels if "\u0301" in unicodedata.normalize("NFD", text[at]))
            yield next(accented, vowels[0]), 1.0 if shouted else min(0.8, 0.3 + size / 20)


def _is_said(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _name(character: str) -> tuple[str, str]:
    """Unicode's names spell out the sound: HIRAGANA LETTER KA, HANGUL SYLLABLE NYEONG."""
    name = unicodedata.name(character, "").partition(" WITH ")[0]
    return name, name.rpartition(" ")[2]


@lru_cache(4096)
def _consonant(character: str) -> str:
    if listed := _CONSONANTS.get(character.lower()):
        return listed
    name, sound = _name(character)
    if not character.isalpha() or name.startswith((*_ALPHABETS, "CJK")):
        return "sil"
    sound = sound.lower()
    return _CONSONANTS.get(sound[:2]) or _CONSONANTS.get(sound[:1], "sil")


@lru_cache(4096)
def _vowel(character: str) -> str | None:
    if not _is_said(character) or character.lower() in _CONSONANTS:
        return None
    name, sound = _name(character)
    if name.startswith(_ALPHABETS) and character.isalpha():
        vowel = sound[0] if sound in _GREEK_VOWELS else re.sub("^[IY](?=.$)", "", sound)
        return _VOWELS.get(vowel)
    if not name.startswith("CJK") and (spelled := re.search("[AEIOU]", sound)):
        return _VOWELS[spelled[0]]
    return VISEMES[1 + ord(character) % 5]
