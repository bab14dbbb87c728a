"""Counting the work that a call does, without a clock."""

import sys
import tracemalloc


def steps(work):
    """The lines of Python that ran, and the bytes that they copied, which shows work done in C."""
    lines = copied = before = 0

    def trace(frame, event, argument):
        nonlocal lines, copied, before
        lines, copied = lines + 1, copied + max(tracemalloc.get_traced_memory()[1] - before, 0)
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        return trace

    previous = sys.gettrace()
    tracemalloc.start()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(previous)
        tracemalloc.stop()
    return lines, copied
