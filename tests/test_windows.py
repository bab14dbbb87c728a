"""What differs on Windows, simulated."""

import asyncio
import itertools
import os
import socket
import sys
import time
import types

import click
import pytest

from karada_host import Clock, cli, serve
from karada_host.web.windows import keep_listening


def windows_error(code):
    error = OSError(22, "as Windows says it")
    error.winerror = code
    return error


def loop_whose_accepts_give(*outcomes):
    left = list(outcomes)

    class Proactor:
        async def accept(self, listener):
            if isinstance(outcome := left.pop(0), OSError):
                raise outcome
            return outcome

    return types.SimpleNamespace(_proactor=Proactor(), create_task=asyncio.create_task)


async def test_a_connection_that_is_reset_before_it_is_accepted_closes_no_listener():
    loop = loop_whose_accepts_give(windows_error(64), windows_error(59), "next", OSError(24))
    keep_listening(loop)
    with socket.socket() as listener:
        assert await loop._proactor.accept(listener) == "next"
    with pytest.raises(OSError, match="24"):
        await loop._proactor.accept(listener)


def test_the_clock_is_fine_where_the_systems_are_coarse(monkeypatch):
    ticks = itertools.count(step=0.001)
    for name, reading in (("time", 1e9), ("monotonic", 5.0)):
        monkeypatch.setattr(time, name, lambda reading=reading: reading)
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks))
    clock = Clock()
    assert -clock.now() + clock.now() == pytest.approx(0.001, abs=1e-6)


def test_a_text_to_say_is_not_expanded(monkeypatch):
    heard = []
    say = click.Command(
        "say", params=[click.Argument(["text"])], callback=lambda text: heard.append(text)
    )
    monkeypatch.setattr(cli.karada, "get_command", lambda ctx, name: say)
    monkeypatch.setattr(click.core, "os", types.SimpleNamespace(name="nt", environ=os.environ))
    monkeypatch.setenv("SOME_TOKEN", "a secret")
    monkeypatch.setattr(sys, "argv", ["karada", "say", "Thanks $SOME_TOKEN *"])
    with pytest.raises(SystemExit):
        cli.main()
    assert heard == ["Thanks $SOME_TOKEN *"]


async def test_a_keep_alive_option_that_the_system_refuses_is_passed_over(monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "TCP_KEEPCNT", 9999, raising=False)
    async with serve({"server": {"port": 0, "data_dir": tmp_path}}) as host:
        assert host.url
