"""How much a sender may still send."""

from karada_host.config.clock import Clock


class Allowance:
    """It refills by `per_second`, up to `most`."""

    def __init__(self, clock: Clock, per_second: float, most: float) -> None:
        self._clock, self._per_second, self._most = clock, per_second, most
        self._left, self._counted_at = most, clock.now()
        self._refusals = 0

    def take(self, amount: float) -> bool:
        now = self._clock.now()
        self._left = min(self._most, self._left + (now - self._counted_at) * self._per_second)
        self._counted_at = now
        if amount > self._left:
            self._refusals += 1
            return False
        if self._left >= self._most / 2:
            self._refusals = 0
        self._left -= amount
        return True

    @property
    def newly_spent(self) -> bool:
        """Whether the last refusal was a flood's first. Only that one is worth an answer."""
        return self._refusals == 1
