"""Whether the service is about to make final again the grades that are out of date."""

import time

from graders.web.dispatcher import Dispatcher

PATIENCE_SECONDS = 30
"""Long enough for the service to notice a change, or to get over a worker that failed."""


class Regrading:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._active: dict[str, float] = {}
        """For each assignment that has work to grade, when the service was last seen at it."""

    def note(self, tp: str, has_work: bool) -> None:
        if has_work:
            self._active.setdefault(tp, time.monotonic())
        else:
            self._active.pop(tp, None)

    def stalled(self) -> set[str]:
        """The assignments that have work to grade, and that the service has not been grading."""
        now = time.monotonic()
        self._active |= dict.fromkeys(filter(self._dispatcher.is_grading, self._active), now)
        return {tp for tp, seen in self._active.items() if now > seen + PATIENCE_SECONDS}
