"""How each grade has changed since it was last reported, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

from graders.course.folder import Course
from graders.records.standing import Standing, add_marks
from graders.store.deadlines import Deadlines
from graders.store.documents import Document
from graders.store.fingerprint import changes_between
from graders.store.ledger import reading
from graders.store.recorded import recorded, result_of
from graders.store.registered import registered
from graders.store.results import Fingerprint


class Grade(Struct, frozen=True):
    """A standing, with what it takes to explain the next one."""

    status: str
    points: float | None = None
    """So far, penalty included."""
    max_score: float = 0
    automatic: float | None = None
    penalty: float = 0
    seconds_late: float = 0
    work: str = ""
    basis: Fingerprint | None = None

    @classmethod
    def of(cls, standing: Standing) -> "Grade":
        if not (result := standing.result):
            return cls(standing.status)
        return cls(
            standing.status,
            None if standing.status == "needs_review" else standing.points_so_far,
            standing.max_score,
            result.score,
            standing.penalty,
            standing.seconds_late,
            result.submission_digest,
            result.basis,
        )

    @property
    def by_hand(self) -> float:
        return round((self.points or 0) + self.penalty - (self.automatic or 0), 6)

    def __str__(self) -> str:
        if self.points is None:
            return "not graded"
        return f"{self.points:g}/{self.max_score:g}{'' if self.status == 'graded' else ' so far'}"


@dataclass(frozen=True)
class GradeChange:
    student: str
    before: Grade
    after: Grade
    causes: list[str]

    def __str__(self) -> str:
        return f"{self.student}, {self.before} -> {self.after} ({'; '.join(self.causes)})"


_REPORTED = Document("reported", dict[str, Grade])


def remember_grades(course: Course, assignment: str) -> None:
    """Keep what the recorded results come to, if it was never reported. Call it before a change."""
    with reading(course) as db:
        known, shown = _REPORTED.read(course, assignment), recorded(db, assignment)
        if unknown := sorted(shown.keys() - known.keys()):
            released = registered(course, assignment)
            found = [
                Standing(s, s, "", released.max_score, True, result_of(course, shown[s]))
                for s in unknown
            ]
            add_marks(db, released, Deadlines.of(course, released), found)
            known |= {standing.student: Grade.of(standing) for standing in found if standing.result}
            _REPORTED.write(course, assignment, known)


def take_changes(
    course: Course, assignment: str, everyone: Sequence[Standing]
) -> list[GradeChange]:
    """Each is given once. A grade that only waits for `arbres grade` has not changed yet."""
    known, changes = _REPORTED.read(course, assignment), []
    if any(not (standing.result or standing.student in known) for standing in everyone):
        remember_grades(course, assignment)
        known = _REPORTED.read(course, assignment)
    for standing in everyone:
        before, after = known.get(standing.student), Grade.of(standing)
        if standing.result or (before and not standing.handed_in):
            known[standing.student] = after
            if before and _has_changed(before, after):
                causes = list(_causes(before, standing))
                changes.append(GradeChange(standing.student, before, after, causes))
    _REPORTED.write(course, assignment, known)
    return changes


def _has_changed(before: Grade, after: Grade) -> bool:
    if before.status == "graded":
        return str(before) != str(after)
    # Marking what awaited a mark is no change.
    same_delay = before.seconds_late == after.seconds_late
    return before.automatic != after.automatic or (
        before.penalty != after.penalty and not same_delay
    )


def _causes(before: Grade, standing: Standing) -> Iterator[str]:
    after = Grade.of(standing)
    if not standing.handed_in:
        yield "the work has left submitted/"
        return
    changes = changes_between(before.basis, after.basis) if before.basis and after.basis else []
    if before.work != after.work:
        yield "an earlier submission counts" if standing.earlier else "the latest submission counts"
    if (before.automatic, before.max_score) != (after.automatic, after.max_score):
        yield from changes or (["graded again"] if before.work == after.work else [])
    if before.points is None or after.points is None:
        yield from filter(None, [standing.why])
        return
    if before.by_hand != after.by_hand or before.status == "graded" != after.status:
        yield "a mark by hand" if after.status == "graded" else "an answer awaits its mark"
    if before.work == after.work and before.seconds_late != after.seconds_late:
        yield "the deadline has changed"
    if before.penalty != after.penalty:
        yield f"late penalty {before.penalty:g} -> {after.penalty:g}"
        yield from [f"slip days spent: {standing.slip_days}"] if standing.slip_days else []
