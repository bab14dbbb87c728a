"""`make bench`: the installed `karada serve` beside a baseline and the limit, interleaved.

Name parts to run only those. `--plot FILE` draws the broadcast times. It needs Linux.
"""

import argparse
import json
import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from websockets.sync.client import connect

from tests.benchmarks.crowd import Crowd
from tests.support.serving import free_port, serving, wait_for
from tests.support.sockets import bare_viewer, until

# Bare sockets answer no ping, and the stuck ones are to stay for the whole measurement.
CONFIG = "[plugins.websocket]\nping_s = 3600\nstuck_s = 3600\n"
SERVERS = ("baseline", "Karada", "limit")


@contextmanager
def karada(config="", **options):
    with serving(config=CONFIG + config, **options) as served:
        crowd = Crowd(urlsplit(served.url).port, served.process.pid, b'"state_full"')
        crowd.url = served.url
        yield crowd
        crowd.leave()


@contextmanager
def yardstick(kind, messages):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(messages, file)
        file.flush()
        command = [sys.executable, "-m", "tests.benchmarks.yardsticks", kind, str(port), file.name]
        with subprocess.Popen(command) as process:
            try:
                wait_for(listening)
                crowd = Crowd(port, process.pid)
                yield crowd
                crowd.leave()
            finally:
                process.kill()


def karadas_messages():
    with serving() as served, connect(served.ws_url, proxy=None) as viewer:
        until(viewer, "state_full")
        for state in ("think", "write"):
            served.http.post("/api/karada/action", json={"state": state})
            yield until(viewer, "vrm_animation")[-1]


def interleaved(crowds, rounds):
    """Each crowd's median, in milliseconds, after a warm-up."""
    times = [[] for _ in crowds]
    for _ in range(rounds + 6):
        for crowd, samples in zip(crowds, times, strict=True):
            samples.append(crowd.act())
            time.sleep(0.002)
    return [1000 * statistics.median(samples[6:]) for samples in times]


def broadcast():
    messages, results = list(karadas_messages()), {}
    print(f"A message is {len(json.dumps(messages[0], separators=(',', ':')))} bytes.")
    print("viewers  compression  baseline ms  Karada ms  limit ms  faster by  KiB a viewer")
    for compress in (False, True):
        with ExitStack() as stack:
            servers = yardstick("baseline", messages), karada(), yardstick("limit", messages)
            crowds = [stack.enter_context(server) for server in servers]
            empty = None
            for count, rounds in ((1, 400), (10, 100), (100, 60), (1000, 60)):
                for crowd in crowds:
                    crowd.join(count - len(crowd.viewers), compress)
                base, ours, limit = results[compress, count] = interleaved(crowds, rounds)
                empty = empty or [crowd.memory for crowd in crowds]
                each = [(c.memory - e) / 1024 / count for c, e in zip(crowds, empty, strict=True)]
                memory = f"{each[0]:.0f} baseline, {each[1]:.0f} Karada" * (count == 1000)
                print(
                    f"{count:7}  {'offered' if compress else 'no':11}  {base:11.2f}  {ours:9.2f}  "
                    f"{limit:8.2f}  {base / ours:9.2f}  {memory}"
                )
    return results


def single():
    messages = list(karadas_messages())
    with ExitStack() as stack:
        servers = yardstick("baseline", messages), yardstick("quart", messages), karada()
        crowds = [stack.enter_context(server) for server in servers]
        for crowd in crowds:
            crowd.join(1)
        times = interleaved(crowds, 2000)
    for name, ms in zip(("baseline", "bare Quart", "Karada"), times, strict=True):
        print(f"{name}, one viewer: {ms:.2f} ms ({ms / times[0]:.2f}x)")


def before():
    """Beside another version, whose `karada` command the variable `BEFORE` names."""
    if not (program := os.environ.get("BEFORE")):
        return print("Set BEFORE to another version's `karada` command.")
    with karada(program=program) as old, karada() as new:
        for count, rounds in ((1, 1000), (100, 200), (1000, 100)):
            for crowd in (old, new):
                crowd.join(count - len(crowd.viewers))
            then, now = interleaved([old, new], rounds)
            print(f"{count:5} viewers: {now:.2f} ms beside {then:.2f} before ({now / then:.2f}x)")
    return None


def flood(url, message, per_second):
    with connect(url, proxy=None, max_size=None, compression=None) as watcher:
        for _ in range(120 * per_second):
            time.sleep(1 / per_second)
            watcher.send(message)
            with suppress(TimeoutError):
                while watcher.recv(0):
                    pass


def watcher():
    """One watcher sends what costs most, as fast as it may or faster."""
    floods = {
        "200 pings a second, of 320 bytes": ({"type": "ping", "t": [0] * 100}, 200),
        "200 hellos a second": ({"type": "hello", "has_assets": ["sha256:0"]}, 200),
        "its whole budget in pings of 45 kB": ({"type": "ping", "t": [0] * 15_000}, 2),
        "200 pings a second, of 1 MB": ({"type": "ping", "t": [0] * 330_000}, 200),
    }
    public = "[server]\npublic_view = true\ntoken = 'control-secret'\n"
    with karada(public) as calm, karada(public) as troubled:
        for crowd in (calm, troubled):
            crowd.query = "?token=control-secret"
            crowd.join(1)
        for name, (message, per_second) in floods.items():
            url = troubled.url.replace("http", "ws") + "/ws"
            sender = multiprocessing.Process(
                target=flood, args=(url, json.dumps(message), per_second)
            )
            sender.start()
            usual, beside = interleaved([calm, troubled], 600)
            assert sender.is_alive(), "the watcher was dropped"
            sender.kill()
            print(f"{name}: {beside:.2f} ms beside {usual:.2f} ({beside / usual:.2f}x)")


def stuck():
    with karada() as calm, karada() as troubled, ExitStack() as stack:
        for crowd in (calm, troubled):
            crowd.join(990)
        for _ in range(10):
            stack.enter_context(bare_viewer(troubled.url, receive_buffer=4096))
        for phase in ("while their backlogs fill", "once they are full", "and later"):
            before = troubled.memory
            without, beside = interleaved([calm, troubled], 400)
            grown = (troubled.memory - before) / 2**20
            print(
                f"990 viewers, {phase}: {beside:.2f} ms beside 10 that do not read, "
                f"{without:.2f} ms without ({beside / without:.2f}x); memory {grown:+.1f} MiB"
            )


def scale():
    with karada() as few, karada() as many:
        crowds, counts = [few, many], [500, 5000]
        interleaved(crowds, 20)
        empty = [crowd.memory for crowd in crowds]
        for crowd, count in zip(crowds, counts, strict=True):
            crowd.join(count, compress=True)
        times = interleaved(crowds, 40)
        for crowd, count, before, ms in zip(crowds, counts, empty, times, strict=True):
            each = (crowd.memory - before) / 1024 / count
            print(f"{count} viewers: {1000 * ms / count:.2f} µs and {each:.1f} KiB a viewer")
        many.leave()
        print(f"All 5000 reconnect at once and have their replay in {many.join(5000, True):.1f} s")


def contexts():
    with karada() as few, karada() as many:
        for crowd, count in ((few, 10), (many, 10_000)):
            for number in range(count - 1):
                crowd.act(context_id=f"waiting-{number}", priority=number % 3, wait=True)
        ten, most = interleaved([few, many], 500)
        print(
            f"A command: {ten:.2f} ms with 10 contexts, {most:.2f} with 10,000 ({most / ten:.2f}x)"
        )


def idle():
    with karada() as ours, yardstick("baseline", [{}]) as base:
        time.sleep(2)

        def spent(crowd):
            threads = Path(f"/proc/{crowd.process.pid}/task").glob("*/schedstat")
            figures = [[int(part) for part in file.read_text().split()] for file in threads]
            return sum(each[0] for each in figures) / 1e6, sum(each[2] for each in figures)

        before = [spent(crowd) for crowd in (ours, base)]
        time.sleep(20)
        for name, crowd, (ms, wakes) in zip(
            ("Karada", "baseline"), (ours, base), before, strict=True
        ):
            now = spent(crowd)
            print(f"{name}, idle for 20 s: {now[0] - ms:.1f} ms of CPU, {now[1] - wakes} wake-ups")


def plot(results, file):
    import matplotlib.pyplot as plt

    colours = "#8a8f98", "#0f9d8f", "#f0b429"
    figure, panels = plt.subplots(1, 2, figsize=(9, 2.3), sharex=True, sharey=True)
    for axes, compress in zip(panels, (False, True), strict=True):
        bars = axes.barh(SERVERS, results[compress, 1000], color=colours)
        axes.bar_label(bars, fmt="%.1f ms", padding=4)
        axes.set_title("compression offered" if compress else "no compression", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0.2)
    panels[0].invert_yaxis()
    figure.suptitle("From a request to the last of 1,000 viewers (lower is better)")
    figure.tight_layout()
    figure.savefig(file, dpi=110)


def main():
    every = broadcast, single, before, watcher, stuck, scale, contexts, idle
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"\n{name} (load average {os.getloadavg()[0]:.1f})")
        results = parts[name]()
        if results and arguments.plot:
            plot(results, arguments.plot)


if __name__ == "__main__":
    main()
