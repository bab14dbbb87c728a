from pathlib import Path

import pytest

from tests.released import browser_surface
from tests.released.promises import broken
from tests.released.surface import surface

each_release = pytest.mark.parametrize(
    "release",
    [file.parent for file in Path(__file__).parent.glob("*/api.txt")],
    ids=lambda p: p.name,
)


@each_release
def test_all_that_a_release_offered_is_still_offered(release):
    assert broken((release / "api.txt").read_text("utf-8").splitlines(), surface()) == []


@pytest.mark.slow
@each_release
def test_all_that_its_pages_offered_is_still_offered(release):
    promised = (release / "browser_api.txt").read_text("utf-8").splitlines()
    assert broken(promised, browser_surface.read()) == []


@pytest.mark.parametrize(
    ("promised", "present", "kept"),
    [
        ("python f(a, b=...)", "python f(a, b=..., c=...)", True),
        ("python f(a, *, b=...)", "python f(a, *, c=..., b=...)", True),
        ("python f(a, *, b)", "python f(a, b=...)", True),
        ("python f(a, b)", "python f(b, a)", False),
        ("python f(a, b=...)", "python f(a, c=..., b=...)", False),
        ("python f(a, b=...)", "python f(a)", False),
        ("python f(a, b=...)", "python f(a, b)", False),
        ("python f(a, b=...)", "python f(a, *, b=...)", False),
        ("python f(a)", "python f(a, *, b)", False),
        ("python f(a)", "python async f(a)", False),
        ("hook h(ctx)", "hook h(ctx, more)", True),
        ("hook h(ctx, turn)", "hook h(ctx)", False),
        ("route /a POST requires x, y", "route /a POST requires nothing", True),
        ("route /a POST requires x", "route /a POST requires x, y", False),
        ("python Voice requires speak(text)", "python Voice requires speak(text), stream()", False),
        ("python Voice requires speak(text)", "python Voice requires speak(text rate=...)", False),
        ("setting a.b", "setting a.c", False),
    ],
)
def test_an_addition_passes_and_a_removal_or_a_new_demand_fails(promised, present, kept):
    assert broken([promised], [present, "python another()"]) == ([] if kept else [promised])
