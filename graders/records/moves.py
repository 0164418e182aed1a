"""How each grade has moved since it was last reported, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from graders.course.folder import Course
from graders.course.state import read_state, write_state
from graders.records.basis import changes_between
from graders.records.results import Basis
from graders.records.standing import Standing, standings_of, stored_results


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
    basis: Basis | None = None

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
class Move:
    student: str
    before: Grade
    after: Grade
    causes: list[str]


def _path(course: Course, assignment: str) -> Path:
    return course.private / "reported" / f"{assignment}.json"


def remember_grades(course: Course, assignment: str) -> dict[str, Grade]:
    """Those last reported, else what the stored results come to. Call it before a change."""
    path = _path(course, assignment)
    known = read_state(path, dict[str, Grade], "delete it, which loses no grade")
    unknown = [s for s in course.students("autograded", assignment) if s not in known]
    if results := list(stored_results(course, assignment, unknown)):
        found = standings_of(course, assignment, results, unknown, unknown)
        known |= {standing.student: Grade.of(standing) for standing in found if standing.result}
        write_state(path, known)
    return known


def take_moves(course: Course, assignment: str, everyone: Sequence[Standing]) -> list[Move]:
    """Each is given once. A grade that only waits for `arbres grade` has not moved yet."""
    known, moves = remember_grades(course, assignment), []
    for standing in everyone:
        before, after = known.get(standing.student), Grade.of(standing)
        if standing.result or (before and not standing.handed_in):
            known[standing.student] = after
            if before and _has_moved(before, after):
                moves.append(Move(standing.student, before, after, list(_causes(before, standing))))
    write_state(_path(course, assignment), known)
    return moves


def _has_moved(before: Grade, after: Grade) -> bool:
    if before.status == "graded":
        return str(before) != str(after)
    # Marking what awaited a mark is no move.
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
        yield "an earlier hand-in counts" if standing.earlier else "a new hand-in"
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
