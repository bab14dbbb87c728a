"""The work of converting a reply's Markdown grows in proportion to its length."""

import random
import sys

import pytest

from karada_plugins.interfaces.matrix import content
from karada_plugins.interfaces.telegram.formatting import formatted

MARKS = ["*", "**", "_", "~~", "`", "[", "]", "](", "![", "<", "&#", "\\", "> ", "- ", "|", "\n"]
HARD = ["*a", "*a **b ", "_a*", "[a](", "[[a]", "`a``", "😀*a* ", "a|b\n-|-\n", "```\n", "> <@\n"]


def steps(convert, text):
    """The calls that it makes."""
    count, earlier = 0, sys.getprofile()

    def trace(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(trace)
    try:
        convert(text)
    finally:
        sys.setprofile(earlier)
    return count


@pytest.mark.parametrize(
    "convert",
    [formatted, lambda text: content.reply(text, None, "$event", quoting=False)],
    ids=["telegram", "matrix"],
)
def test_ten_times_the_text_takes_about_ten_times_the_steps(convert):
    chance = random.Random(0)
    generated = ["".join(chance.choices([*MARKS, "a", " "], k=4)) for _ in range(3)]
    for unit in HARD + generated:
        short = unit * (300 // len(unit))
        assert steps(convert, short * 10) < 13 * steps(convert, short), unit
