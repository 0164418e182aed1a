"""A whole class at a glance, from what the recorder has left in the tables.

It counts, and finds whom to look at, in a few queries. A grade comes only from `standings`.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, select, text

from graders.records.holds import holds
from graders.records.standing import Status
from graders.store.connection import snapshot
from graders.store.fingerprint import Today
from graders.store.ledger import reading
from graders.store.registered import ENTRY, ENTRY_NOTEBOOK, GRADE, CellKey, Registered
from graders.store.schema import BY_HAND, RECORDED, RESULT

_SHOWN = RECORDED.c.assignment == bindparam("assignment"), RECORDED.c.result.is_not(None)
_RECORDED = select(RECORDED.c.student, RECORDED.c.has_news, RECORDED.c.result).where(*_SHOWN)
_RESULTS = select(RESULT.c.key, RESULT.c.fingerprint, RESULT.c.cause).join(RECORDED).where(*_SHOWN)
_IS_INVALID = ~GRADE.c.manual_score.between(0, bindparam("points")) | (GRADE.c.extra_credit < 0)
_WAITING = (
    select(ENTRY.c.student_id, GRADE.c.needs_manual_grade)
    .select_from(GRADE.join(ENTRY_NOTEBOOK).join(ENTRY))
    .where(GRADE.c.cell_id == bindparam("cell"), text(BY_HAND))
    .where(GRADE.c.needs_manual_grade | _IS_INVALID)
)
_results: dict[str, tuple[str, str]] = {}
"""The fingerprint and the cause of each result that was looked up, by key. They never change."""


@dataclass(frozen=True)
class Overview:
    statuses: dict[str, Status]
    """Of those who have handed in or are held, or whose graded work has left `submitted/`."""
    readable: set[str]
    """The students whose answers can be marked by question."""
    awaited: dict[CellKey, set[str]]
    """For each cell, the students whose mark is missing or invalid."""

    def among(self, students: set[str]) -> "Overview":
        statuses = {student: own for student, own in self.statuses.items() if student in students}
        return Overview(statuses, self.readable & students, self.awaited)


def overview(today: Today, assignment: Registered) -> Overview:
    present, waiting = today.course.in_sight("submitted", assignment.name), defaultdict(set)
    statuses: dict[str, Status] = dict.fromkeys(present, "not_graded")
    readable, invalid = set(), set()
    with reading(today.course) as db:
        for key, cell in assignment.graded.items():
            asked = {"cell": cell, "points": assignment.points[key]}
            for student, is_awaited in db.execute(_WAITING, asked).all():
                waiting[key].add(student)
                if not is_awaited:
                    invalid.add(student)
        invalid |= (held := {*holds(today.course, db, assignment)})
        awaiting = held.union(*waiting.values())
        for student, has_news, result in _recorded(db, assignment.name):
            fingerprint, cause = _results[result]
            if student in present and not cause:
                readable.add(student)
            if student not in present:
                statuses[student] = "absent"
            elif has_news or today.change_since(fingerprint):
                continue
            elif student not in awaiting:
                statuses[student] = "graded"
            else:
                statuses[student] = (
                    "needs_review" if cause or student in invalid else "awaiting_mark"
                )
    statuses |= dict.fromkeys(held - present, "needs_review")
    return Overview(statuses, readable, waiting)


def _recorded(db: Connection, assignment: str) -> Sequence[Sequence[Any]]:
    """Each student, whether a fact has come since, and their result, which is in `_results`."""
    with snapshot(db):
        rows = db.execute(_RECORDED, asked := {"assignment": assignment}).all()
        if any(result not in _results for _, _, result in rows):
            for key, fingerprint, cause in db.execute(_RESULTS, asked).all():
                _results[key] = sys.intern(fingerprint), cause
    return rows
