"""Redis's clock, as seen from a node. It is the one time on the wire."""

import time


class SharedClock:
    def __init__(self, now: float) -> None:
        self._offset = now - time.perf_counter()

    def now(self) -> float:
        return time.perf_counter() + self._offset

    def correct(self, reading: float, asked: float) -> None:
        """Redis read its clock between `asked` and now. Move only as far as that proves needed.

        So a slow reply, or a stalled node, costs no accuracy.
        """
        self._offset = min(max(self._offset, reading - time.perf_counter()), reading - asked)
