"""Noticing that the service was down while an exam was being sat."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from graders.course.folder import Course
from graders.course.layout import STATE
from graders.records.windows import Window
from graders.store.facts import event
from graders.store.ledger import add

_SILENCE = timedelta(seconds=10)
"""A running service that could not use its gradebook for this long has had an outage."""


class Pulse:
    """While an exam is sat, a file's date says when the service was last known to work."""

    def __init__(self) -> None:
        self._has_beaten = False

    def beat(self, course: Course, exams: Mapping[str, Window]) -> None:
        """`exams` are those that have a bell left to ring."""
        file = course.root / STATE / "locks" / "alive"
        if exams and file.exists():
            last = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            if not self._has_beaten or datetime.now(UTC) - last > _SILENCE:
                _note_outage(course, exams, last)
        if exams:
            file.touch()
        else:
            file.unlink(missing_ok=True)
        self._has_beaten = True


def _note_outage(course: Course, exams: Mapping[str, Window], since: datetime) -> None:
    said = f"back after an outage that began at {since.astimezone(course.zone):%H:%M:%S}"
    for name, window in exams.items():
        sittings = window.deadlines.sittings.values()
        if any(each.start <= since + _SILENCE and since < each.bell for each in sittings):
            add(course, [event("outage", name, "", "service", said, since=since)])
