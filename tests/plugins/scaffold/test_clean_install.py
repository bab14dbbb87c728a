"""A new author's first minutes, in an environment that holds nothing but Karada."""

import sys
from pathlib import Path

import pytest

from tests.support.samples import ROOT, samples_of, write_files
from tests.support.serving import run, serving, wait_for

UV = Path(sys.executable).with_name("uv")


def succeed(program, *arguments, **options):
    result = run(*arguments, program=program, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    venv = tmp_path_factory.mktemp("venv")
    succeed(UV, "venv", "--python", sys.executable, venv)
    succeed(UV, "pip", "install", "--python", venv, "--refresh-package", "karada-host", ROOT)
    return venv / "bin"


def new_plugin(programs, name, parent):
    succeed(programs / "karada", "new-plugin", name, cwd=parent)
    folder = parent / f"karada-{name}"
    succeed(UV, "pip", "install", "--python", programs.parent, "-e", ".[test]", cwd=folder)
    return folder


def test_a_new_plugin_installs_and_passes_its_own_test(programs, tmp_path):
    folder = new_plugin(programs, "high-five", tmp_path)
    assert "1 passed" in succeed(programs / "pytest", "-W", "error", cwd=folder)


def test_the_tutorial_works_as_written(programs, tmp_path):
    folder = new_plugin(programs, "wave", tmp_path)
    write_files(samples_of("docs/tutorial.md"), folder)
    assert "4 passed" in succeed(programs / "pytest", cwd=folder)

    with serving("--enable", "wave", program=programs / "karada", cwd=folder) as served:
        ring = '{"visitor": "front door", "text": "Anyone home?"}'
        as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
        answer = served.http.post("/doorbell", content=ring, headers=as_curl_sends_it)
        assert "Anyone home?" in answer.json()["reply"]
        status = folder / "status.txt"
        wait_for(lambda: status.exists() and status.read_text() == "talk")


def test_the_harness_needs_no_pytest_settings(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["karada_host.testing"]')
    (tmp_path / "test_it.py").write_text("async def test_it(karada):\n    await karada()")
    assert "1 passed" in succeed(sys.executable, "-m", "pytest", cwd=tmp_path)
