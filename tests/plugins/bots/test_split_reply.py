import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from karada_plugins.kit.splitting import split_reply
from tests.plugins.bots.stage import units

PARTS = ["word ", "Stop. ", "\n", "\n\n", "😀", "語。", "x" * 70, " " * 40, "e\u0301", "\r\n"]
FENCES = ["\n```\n", "\n```python\n", "\n~~~~\n", "\n  ```js\n"]


def replies(parts):
    return st.lists(st.sampled_from(parts), min_size=30, max_size=200).map("".join)


def letters(text):
    return re.sub(r"\s|```(python|js)?|~~~~", "", text)


@given(replies(PARTS + FENCES), st.integers(100, 300))
def test_pieces_fit_are_never_blank_and_lose_nothing(text, limit):
    pieces = split_reply(text, limit)
    assert all(piece.strip() and units(piece) <= limit for piece in pieces)
    assert letters("\n".join(pieces)) == letters(text)


@pytest.mark.parametrize(
    ("first", "gap", "second"),
    [
        ("a" * 60, "\n\n", "b. c\n" + "d" * 60),
        ("a" * 60, "\n", "b. c" + "d" * 60),
        ("a" * 60 + ".", " ", "b c" + "d" * 60),
        ("語" * 60 + "。", "", "語" * 60),
        ("a" * 60, " ", "b" * 60),
    ],
)
def test_the_cut_falls_at_the_strongest_pause(first, gap, second):
    assert split_reply(first + gap + second, 100) == [first, second]


@pytest.mark.parametrize("unit", ["👨‍👩‍👧", "👍🏽", "🇯🇵", "e\u0301", "❤️"])
@pytest.mark.parametrize("limit", [100, 101, 102, 103])
def test_an_emoji_or_an_accented_letter_stays_in_one_piece(unit, limit):
    assert {piece.replace(unit, "") for piece in split_reply(unit * 100, limit)} == {""}


def test_a_code_block_is_closed_and_reopened_with_its_language_and_indentation():
    lines = [f"    print({number})" for number in range(30)]
    pieces = split_reply("\n".join(["```python", *lines, "```"]), 120)
    assert all(re.fullmatch(r"```python\n[^`]+\n```", piece) for piece in pieces)
    assert [line for piece in pieces for line in piece.split("\n")[1:-1]] == lines


@pytest.mark.parametrize("lead", range(30, 90))
def test_no_piece_holds_an_empty_code_block(lead):
    text = f"{'a' * lead}\n```\n{'b' * 20}\n```\n{'c' * 70}"
    assert not any("```\n```" in piece for piece in split_reply(text, 100))


def test_what_fits_is_left_alone_and_nothing_gives_no_piece():
    assert split_reply("x" * 100, 100) == ["x" * 100]
    assert split_reply(" \n", 100) == []
    assert split_reply("half \ud83d", 100) == ["half \ufffd"]
