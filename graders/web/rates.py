"""How often one person may do one thing."""

import time
from collections import defaultdict, deque

from graders.web.refusals import Refusal


class Rate:
    def __init__(self, per_minute: int, refusal: str) -> None:
        """`refusal` is the id of a message, which is given the limit as `most`."""
        self._most, self._refusal = per_minute, refusal
        self._recent: dict[object, deque[float]] = defaultdict(lambda: deque(maxlen=per_minute))

    def refusal(self, who: object) -> Refusal | None:
        """None unless they have reached the limit."""
        recent, now = self._recent[who], time.monotonic()
        if len(recent) == self._most and now - recent[0] < 60:
            return Refusal(429, self._refusal, int(61 - (now - recent[0])), most=self._most)
        return None

    def count(self, who: object) -> None:
        if refusal := self.refusal(who):
            raise refusal
        self._recent[who].append(time.monotonic())
