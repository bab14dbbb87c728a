"""Many viewers on bare sockets, since a WebSocket library would cost as much as the server."""

import itertools
import json
import resource
import select
import socket
import time

import psutil

from tests.support.sockets import handshake

_, _most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (_most, _most))


class Crowd:
    """One server's viewers, and a caller that moves its avatar."""

    query = ""

    def __init__(self, port, pid, greeting=b"\r\n\r\n"):
        self.port, self.process, self.greeting = port, psutil.Process(pid), greeting
        self.viewers, self.poll = {}, select.epoll()
        self.states = itertools.cycle(["think", "write"])
        self.caller, self.calls, self.called_at = None, 0, 0

    @property
    def memory(self):
        return self.process.memory_info().rss

    def join(self, count, compress=False):
        """All at once. Gives the seconds until the last has been greeted."""
        began, heard = time.perf_counter(), {}
        for _ in range(count):
            viewer = socket.create_connection(("127.0.0.1", self.port))
            viewer.sendall(handshake(self.port, compress=compress))
            viewer.setblocking(False)
            self.viewers[viewer.fileno()], heard[viewer.fileno()] = viewer, b""
            self.poll.register(viewer, select.EPOLLIN)
        while heard:
            for number, data in self._ready():
                if number in heard:
                    heard[number] += data
                    if self.greeting in heard[number]:
                        del heard[number]
        return time.perf_counter() - began

    def leave(self):
        for viewer in self.viewers.values():
            viewer.close()
        self.viewers.clear()

    def act(self, **options):
        """The seconds from sending a request until the last viewer has its whole message."""
        while self.poll.poll(0):  # idle's variations
            self._ready()
        self._connect()
        request = self._request({"state": next(self.states)} | options)
        waiting = dict.fromkeys(self.viewers, b"")
        began = time.perf_counter()
        self.caller.sendall(request)
        while waiting:
            for number, data in self._ready():
                data = waiting.pop(number, b"") + data
                if len(data) < (4 + int.from_bytes(data[2:4]) if data[1] == 126 else 2 + data[1]):
                    waiting[number] = data
        seconds = time.perf_counter() - began
        answer = b""
        while not answer.endswith(b"}"):
            answer += self.caller.recv(65536)
        assert answer.startswith(b"HTTP/1.1 200"), answer
        return seconds if self.viewers else time.perf_counter() - began

    def _ready(self):
        events = self.poll.poll(120)
        assert events, "the server has gone quiet"
        ready = [(number, self.viewers[number].recv(65536)) for number, _ in events]
        assert all(data for _, data in ready), "the server closed a viewer"
        return ready

    def _connect(self):
        """Ahead of the clock, and before a server would close the connection by itself."""
        self.calls += 1
        if self.calls % 500 == 0 or time.monotonic() - self.called_at > 3:
            self.caller = socket.create_connection(("127.0.0.1", self.port))
            time.sleep(0.02)
        self.called_at = time.monotonic()

    def _request(self, body):
        text = json.dumps(body)
        head = f"POST /api/karada/action{self.query} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n"
        return (head + text).encode()
