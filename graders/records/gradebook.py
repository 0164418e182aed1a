"""Results into nbgrader's tables, in one transaction.

Manual marks and comments are not touched, but for the marks that follow a change of points.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import bindparam, select
from traitlets import TraitError

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.changed_points import HeldMarks, follow_points
from graders.records.extensions import extended_until, length_of, settle_extensions
from graders.records.marked_versions import MarkedVersions, version_of
from graders.records.marks import COMMENT, GRADE, Cell
from graders.records.results import CellResult, Result

STUDENT, SUBMISSION, COPY = (
    model.__table__ for model in (api.Student, api.SubmittedAssignment, api.SubmittedNotebook)
)

Row = dict[str, Any]
CellKey = tuple[str, str]
"""A notebook's name and a grade id."""


class Rows:
    """Some rows of one table, changed in memory and saved in bulk."""

    def __init__(self, db: Any, table: Any, where: Any, *key: str) -> None:
        self._db, self._table, self._key = db, table, key
        found = db.execute(select(table).where(where)).mappings()
        self.rows: dict[tuple[Any, ...], Row] = {tuple(r[k] for k in key): dict(r) for r in found}
        self._before = {row["id"]: dict(row) for row in self.rows.values()}

    def row(self, *key: Any) -> Row:
        """The row with this key, which is made if need be."""
        if key not in self.rows:
            blank = dict.fromkeys(self._table.columns.keys()) | {"id": api.new_uuid()}
            self.rows[key] = blank | dict(zip(self._key, key, strict=True))
        return self.rows[key]

    def save(self, *columns: str) -> None:
        """Insert the new rows, and update `columns` where they have changed."""
        if new := [row for row in self.rows.values() if row["id"] not in self._before]:
            self._db.execute(self._table.insert(), new)
        changed = [
            {"key": row["id"], **{column: row[column] for column in columns}}
            for row in self.rows.values()
            if self._before.get(row["id"], row) != row
        ]
        if changed:
            self._db.execute(
                self._table.update().where(self._table.c.id == bindparam("key")), changed
            )


@dataclass
class Entry:
    """One submission's rows, as they are once its result is in them."""

    submission: Row
    copies: list[Row] = field(default_factory=list)
    grades: dict[CellKey, Row] = field(default_factory=dict)
    comments: dict[CellKey, Row] = field(default_factory=dict)
    points: dict[CellKey, float] = field(default_factory=dict)
    outdated: bool = False
    """Whether a manual mark was given to an earlier version of the work."""
    earlier_comments: set[CellKey] = field(default_factory=set)
    """The comments that were written about one."""


class Ledger:
    """The gradebook with some results and their late penalties entered, in memory until `save`."""

    def __init__(self, course: Course, db: Any, assignment: Any, results: Sequence[Result]) -> None:
        self._db, self._assignment = db, assignment
        self._until = extended_until(db, assignment)
        self._versions = MarkedVersions(course, assignment.name)
        self._held = HeldMarks(db.connection())
        self._penalty = Penalty(course, assignment.duedate)
        ids = [result.student for result in results]
        # Formgrader grades one student at a time, and should not load the whole class each time.
        ours = SUBMISSION.c.assignment_id == assignment.id
        ours &= SUBMISSION.c.student_id.in_(ids) if len(ids) < 100 else True
        theirs = COPY.c.assignment_id.in_(select(SUBMISSION.c.id).where(ours))
        copy_ids = select(COPY.c.id).where(theirs)
        self.students = Rows(db, STUDENT, True, "id")
        self._submissions = Rows(db, SUBMISSION, ours, "student_id", "assignment_id")
        self._copies = Rows(db, COPY, theirs, "assignment_id", "notebook_id")
        self._grades, self._comments = (
            Rows(db, table, table.c.notebook_id.in_(copy_ids), "notebook_id", "cell_id")
            for table in (GRADE, COMMENT)
        )
        unknown = [student for student in ids if (student,) not in self.students.rows]
        if unknown and not course.config.Autograde.get("create_student", True):
            raise ArbresError(
                f"No student {unknown[0]!r} in the gradebook, and create_student is off."
            )
        self._layout = [
            (
                notebook.id,
                notebook.name,
                [(c.id, c.name, c.max_score) for c in notebook.grade_cells + notebook.task_cells],
                [(c.id, c.name) for c in (*notebook.solution_cells, *notebook.task_cells)],
            )
            for notebook in assignment.notebooks
        ]
        self.entries = {result.student: self._enter(result) for result in results}

    def _enter(self, result: Result) -> Entry:
        self.students.row(result.student)
        submission = self._submissions.row(result.student, self._assignment.id)
        submission["timestamp"] = result.submitted_at and result.submitted_at.replace(tzinfo=None)
        until = self._until.get(submission["id"])
        submission["extension"] = length_of(
            until, self._assignment.duedate, submission["extension"]
        )
        entry = Entry(submission)
        for notebook_id, name, graded, commented in self._layout:
            entry.copies.append(copy := self._copies.row(submission["id"], notebook_id))
            cells = defaultdict(CellResult, result.notebooks.get(name, {}))
            mark_ids = {}
            for cell, key, points in graded:
                entry.points[name, key] = points
                entry.grades[name, key] = grade = self._grades.row(copy["id"], cell)
                grade["auto_score"] = cells[key].score
                doubted = self._versions.is_outdated(grade, version_of(result, name, key))
                held = self._held.holds(Cell(self._assignment.name, name, key, points), grade)
                grade["needs_manual_grade"] = doubted or held or mark_of(grade) is None
                entry.outdated |= doubted
                mark_ids[key.removeprefix("test_")] = grade["id"]
            for cell, key in commented:
                entry.comments[name, key] = comment = self._comments.row(copy["id"], cell)
                comment["auto_comment"] = "No response." if cells[key].untouched else None
                version = version_of(result, name, key)
                if self._versions.is_earlier(comment, version, mark_ids.get(key)):
                    entry.earlier_comments.add((name, key))
            copy["flagged"] = bool(copy["flagged"])
            marks = [entry.grades[name, key] for _, key, _ in graded]
            counted = [grade for grade in marks if not grade["needs_manual_grade"]]
            copy["late_submission_penalty"] = self._penalty.of(submission, counted)
        return entry

    def save(self) -> None:
        settle_extensions(self._db, self._assignment)
        self.students.save()
        self._submissions.save("timestamp")
        self._copies.save("late_submission_penalty")
        self._grades.save("auto_score", "needs_manual_grade")
        self._comments.save("auto_comment")
        self._versions.save_returns()
        self._db.commit()
        self._versions.save()


def store(course: Course, assignment: str, results: Sequence[Result]) -> set[str]:
    """Record `results`, then recompute their late penalties. Storing them again changes nothing.

    Returns the students who have a manual mark that was given to an earlier version of their work.
    """
    if not results:
        return set()
    with course.registered(assignment) as (gradebook, registered):
        follow_points(gradebook.db.connection(), assignment)
        ledger = Ledger(course, gradebook.db, registered, results)
        ledger.save()
    return {student for student, entry in ledger.entries.items() if entry.outdated}


def mark_of(grade: Row) -> float | None:
    """A cell's points, by nbgrader's rule; None while it has neither score."""
    score = grade["auto_score"] if grade["manual_score"] is None else grade["manual_score"]
    return None if score is None else float(score + (grade["extra_credit"] or 0))


def seconds_late(submission: Row, due: Any) -> float:
    if submission["timestamp"] is None or due is None:
        return 0
    extended = due + submission["extension"] if submission["extension"] else due
    return float(max(0, (submission["timestamp"] - extended).total_seconds()))


class Penalty:
    """Asks the course's late-submission plugin, as `nbgrader autograde` does."""

    def __init__(self, course: Course, due: Any) -> None:
        self._due = due
        try:
            plugin_class = AssignLatePenalties(config=course.config).plugin_class
            self._plugin = plugin_class(config=course.config)
        except (TraitError, ImportError) as error:
            raise ArbresError(f"The late penalty is set wrongly: {error}") from error

    def of(self, submission: Row, grades: Iterable[Row]) -> float | None:
        if not (late := seconds_late(submission, self._due)):
            return None
        score = sum(mark_of(grade) or 0 for grade in grades)
        try:
            penalty = self._plugin.late_submission_penalty(submission["student_id"], score, late)
            return None if penalty is None else float(min(max(penalty, 0), score))
        except Exception as error:
            plugin = type(self._plugin).__name__
            raise ArbresError(f"The late plugin {plugin} fails with {error!r}: mend it.") from error
