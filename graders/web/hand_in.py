"""Taking a notebook from a student, or telling them at once why not."""

import errno
import logging
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, datetime

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.receive import receive
from graders.kit.messages import message
from graders.notebook.choose_attempt import choose
from graders.notebook.notices import NeedsReview
from graders.notebook.repair import Rebuilt
from graders.notebook.submitted_cells import read_cells
from graders.records.desks import Desk, desk_of, served
from graders.records.hand_ins import HandIns
from graders.web.edition import Released
from graders.web.refusals import Refusal
from graders.web.site import Site
from graders.web.turns import Job

PER_MINUTE = 30
_WRONG_FILE = ("unreadable", "other-assignment", "too-large")
_log = logging.getLogger("arbres")


@dataclass(frozen=True)
class Receipt:
    id: str
    is_blank: bool


class Counter:
    """Where hand-ins are taken, one at a time from each student."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_MINUTE))
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def count_upload(self, student: str) -> None:
        """Before it is read."""
        recent, now = self._recent[student], time.monotonic()
        if len(recent) == PER_MINUTE and now - recent[0] < 60:
            raise Refusal(429, "site.too-often", int(61 - (now - recent[0])), most=PER_MINUTE)
        recent.append(now)

    def take(
        self, assignment: str, student: str, name: str, content: bytes, received: datetime
    ) -> Receipt:
        course = self._site.course
        if assignment not in served(course):
            raise Refusal(404, "site.not-found")
        desk = desk_of(course, assignment)
        if not desk.takes_from(student):
            raise Refusal(403, "site.closed")
        released = self._site.released(assignment)
        own, is_blank = recognised(released, name, content)
        with self._turns[student]:
            if not attempts_left(course, assignment, student, desk):
                raise Refusal(429, "site.none-left", count=desk.per_day)
            try:
                id = receive(
                    course, assignment, student, {own: content}, received, released.notebooks
                )
            except OSError as error:
                _log.error("A hand-in of %s for %s was refused: %s", student, assignment, error)
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
                raise Refusal(507, "site.disk-full" if is_full else "site.not-saved") from error
        self._site.dispatcher.grade(Job(assignment, student, id))
        return Receipt(id, is_blank)


def attempts_left(course: Course, assignment: str, student: str, desk: Desk) -> int:
    """Until midnight, in the course's zone."""
    times = filter(None, HandIns(course, assignment).times(student).values())
    today = datetime.now(UTC).astimezone(course.zone).date()
    return max(0, desk.per_day - sum(t.astimezone(course.zone).date() == today for t in times))


def recognised(released: Released, name: str, content: bytes) -> tuple[str, bool]:
    """Which of the assignment's notebooks this is, and whether it is blank."""
    limits = released.course.limits
    if not content.strip():
        raise Refusal(400, "site.empty-file")
    if len(content) > limits.submission_mb * 2**20:
        raise Refusal(413, "site.too-large", mb=limits.submission_mb)
    try:
        texts = {cell.source.strip() for cell in read_cells(name, content, "")[0]}
        found = _rebuilt(released, content)
        if not found:
            raise NeedsReview("other-assignment", name)
    except NeedsReview as review:
        raise Refusal(422, message("site.wrong-file", why=review.cause.message)) from review

    def likeness(own: str) -> tuple[int, bool]:
        given = released.course.folder("release", released.name) / own
        cells = (
            read_cells(own, given.read_bytes(), "")[0] if len(found) > 1 and given.is_file() else []
        )
        return sum(cell.source.strip() in texts for cell in cells), own == name

    rebuilt = found[best := max(found, key=likeness)]
    return best, rebuilt is not None and not rebuilt.work


def _rebuilt(released: Released, content: bytes) -> dict[str, Rebuilt | None]:
    """As each notebook that it may be; None where only grading, or a human, can say more."""
    found: dict[str, Rebuilt | None] = {}
    try:
        skeletons = released.skeletons
    except ArbresError:  # the source is being edited, which must not cost a student the deadline
        return dict.fromkeys(released.notebooks)
    for skeleton in skeletons:
        own = f"{skeleton.name}.ipynb"
        try:
            found[own] = choose(skeleton, {own: content}, ())
        except NeedsReview as review:
            if review.cause.kind not in _WRONG_FILE:
                found[own] = None
    return found
