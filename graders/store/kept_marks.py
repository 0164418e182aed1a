"""A copy of one student's marks and comments, from which a change of group is undone."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Table, select

from graders.store.registered import COMMENT, ENTRY, ENTRY_NOTEBOOK, GRADE, Registered
from graders.store.schema import ADJUSTED, HELD_MARK, MARKED_VERSION, MARKING, RECORDED

_BLANK: dict[Table, dict[str, Any]] = {
    GRADE: {"manual_score": None, "extra_credit": None, "needs_manual_grade": True},
    COMMENT: {"manual_comment": None},
}
_BESIDE = MARKED_VERSION.c.id, MARKING.c.grade_id, HELD_MARK.c.grade_id


class KeptMarks(Struct, frozen=True):
    rows: dict[str, dict[str, Any]] = {}
    """By id, the cell of each grade and comment, and what a person enters in it."""
    beside: dict[str, list[dict[str, Any]]] = {}
    """By table, our rows about those."""
    adjusted: list[str] = []

    @property
    def given(self) -> set[tuple[str, str, object]]:
        return {
            (row["cell_id"], name, row[name])
            for row in self.rows.values()
            for name in ("manual_score", "extra_credit", "manual_comment")
            if row.get(name) not in (None, "")
        }


def _rows(db: Connection, table: Table, assignment: Registered, student: str) -> list[Any]:
    theirs = ENTRY.c.assignment_id == assignment.id, ENTRY.c.student_id == student
    rows = table.join(ENTRY_NOTEBOOK).join(ENTRY)
    return [*db.execute(select(table).select_from(rows).where(*theirs)).mappings()]


def marks_of(db: Connection, assignment: Registered | None, student: str) -> KeptMarks:
    rows = {
        row["id"]: {name: row[name] for name in ("cell_id", *blank)}
        for table, blank in _BLANK.items()
        for row in (_rows(db, table, assignment, student) if assignment else ())
    }
    if not rows:
        return KeptMarks()
    beside = {
        key.table.name: [
            row._asdict() for row in db.execute(select(key.table).where(key.in_(rows)))
        ]
        for key in _BESIDE
    }
    return KeptMarks(rows, beside, [*db.scalars(select(ADJUSTED).where(ADJUSTED.c.id.in_(rows)))])


def put_back(
    db: Connection,
    assignment: Registered,
    student: str,
    kept: KeptMarks,
    only: Collection[str] | None = None,
) -> None:
    """Restore the marks and comments, or `only` those of some ids, and which are adjusted."""
    ids = set()
    for table, blank in _BLANK.items():
        theirs = (row["id"] for row in _rows(db, table, assignment, student))
        for id in (id for id in theirs if only is None or id in only):
            values = {name: kept.rows.get(id, blank)[name] for name in blank}
            db.execute(table.update().filter_by(id=id).values(values))
            ids.add(id)
    for key in _BESIDE:
        db.execute(key.table.delete().where(key.in_(ids)))
        for row in kept.beside.get(key.table.name, ()):
            if row[key.name] in ids:
                db.execute(key.table.insert().values(row))
    db.execute(ADJUSTED.delete().where(ADJUSTED.c.id.in_(ids)))
    for id in ids.intersection(kept.adjusted):
        db.execute(ADJUSTED.insert().values(id=id))


def leave_behind(db: Connection, kept: KeptMarks, with_comments: bool) -> None:
    """For a student who gets other work, and has these marks. What was for them alone must not
    become their group's, and the comments would be shown as on an earlier version of that work."""
    comments = [*kept.rows] if with_comments else kept.adjusted
    for table, ids in {GRADE: kept.adjusted, COMMENT: comments}.items():
        db.execute(table.update().where(table.c.id.in_(ids)).values(_BLANK[table]))
    for key in (ADJUSTED.c.id, MARKING.c.grade_id, HELD_MARK.c.grade_id):
        db.execute(key.table.delete().where(key.in_(kept.adjusted)))


def return_with(
    db: Connection, assignment: Registered, student: str, kept: KeptMarks, others: list[KeptMarks]
) -> None:
    """For one who gets some work again. Restore what they cannot have from the `others` who have
    that work: what was for them alone, and the group's where all of those are adjusted."""
    apart = ({own.rows[id]["cell_id"] for id in own.adjusted} for own in others)
    cells = {row["cell_id"] for row in kept.rows.values()}.intersection(*apart)
    ids = {id for id, row in kept.rows.items() if row["cell_id"] in cells}
    put_back(db, assignment, student, kept, only=ids | {*kept.adjusted})


def forget_grades(db: Connection, assignment: Registered, student: str) -> None:
    """For one who has handed in nothing after all. An extension of theirs stays."""
    for table in _BLANK:
        ids = [row["id"] for row in _rows(db, table, assignment, student)]
        for key in (*_BESIDE, ADJUSTED.c.id, table.c.id):
            db.execute(key.table.delete().where(key.in_(ids)))
    theirs = ENTRY.c.assignment_id == assignment.id, ENTRY.c.student_id == student
    entry = select(ENTRY.c.id).where(*theirs)
    db.execute(ENTRY_NOTEBOOK.delete().where(ENTRY_NOTEBOOK.c.assignment_id.in_(entry)))
    db.execute(ENTRY.delete().where(*theirs, ENTRY.c.extension.is_(None)))
    db.execute(RECORDED.delete().filter_by(assignment=assignment.name, student=student))
