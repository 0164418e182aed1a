"""A group's marks and comments, of which each member has a copy in nbgrader's tables.

What is given to one member passes to the partners whose recorded answer is the same, but for the
rows that are *adjusted*: those are one member's alone. Copies that differ all the same, because
another program wrote one of them, are a *dispute*, which holds the grades.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Column, Connection, Table, or_, select

from graders.store.events import log, mark_change
from graders.store.groups import Group, groups_of
from graders.store.marked_versions import has_changed, is_earlier
from graders.store.registered import COMMENT, ENTRY, ENTRY_NOTEBOOK, GRADE, CellKey, Registered
from graders.store.schema import ADJUSTED, HELD_MARK, MARKED_VERSION, MARKING

_BY_HAND = {GRADE: ("manual_score", "extra_credit"), COMMENT: ("manual_comment",)}
_SOME = 500


@dataclass(frozen=True)
class Copy:
    """One member's row for a mark or for a comment."""

    table: Table
    cell: CellKey
    row: Mapping[str, Any]

    @property
    def student(self) -> str:
        return str(self.row["student_id"])

    @property
    def is_adjusted(self) -> bool:
        return self.row["adjusted"] is not None

    @property
    def is_earlier(self) -> bool:
        """Whether it was given to an earlier answer, and has not been confirmed."""
        return is_earlier(self.row)

    @property
    def value(self) -> tuple[object, object]:
        """What counts of it."""
        given = None if self.is_earlier else self.row[_BY_HAND[self.table][0]]
        return None if given == "" else given, self.row.get("extra_credit") or None

    def emptied(self) -> "Copy":
        """With nothing given by hand, and no rubric items."""
        state = {"id": "", "needs_manual_grade": self.row.get("auto_score") is None}
        return replace(self, row={**self.row, **dict.fromkeys(_BY_HAND[self.table]), **state})

    def is_shared_with(self, other: "Copy") -> bool:
        one, two = self.row["version"], other.row["version"]
        is_same_answer = bool(one and two) and not has_changed(one, two)
        return other is not self and is_same_answer and not (self.is_adjusted or other.is_adjusted)


def _copies(
    db: Connection,
    assignment: Registered,
    groups: Mapping[str, Group],
    cells: Collection[CellKey] | None = None,
    tables: Iterable[Table] = (GRADE, COMMENT),
) -> Iterator[list[Copy]]:
    """A group's copies of each mark and comment of the `cells`, or else of those given by hand."""
    if not groups:
        return
    theirs = [ENTRY.c.assignment_id == assignment.id]
    theirs += [ENTRY.c.student_id.in_([*groups])] if len(groups) <= _SOME else []
    for table in tables:
        ids = assignment.graded if table is GRADE else assignment.commented
        keys = {id: key for key, id in ids.items() if cells is None or key in cells}
        rows = table.join(ENTRY_NOTEBOOK).join(ENTRY)
        is_given = or_(*(table.c[name].is_not(None) for name in _BY_HAND[table]))
        given = select(table.c.cell_id).select_from(rows).where(*theirs, is_given).distinct()
        wanted = [*keys] if cells is not None else [*keys.keys() & {*db.scalars(given)}]
        query = (
            select(table, ENTRY.c.student_id, MARKED_VERSION.c.version, MARKED_VERSION.c.outdated)
            .add_columns(ADJUSTED.c.id.label("adjusted"))
            .select_from(rows)
            .outerjoin(MARKED_VERSION, MARKED_VERSION.c.id == table.c.id)
            .outerjoin(ADJUSTED, ADJUSTED.c.id == table.c.id)
            .where(*theirs, table.c.cell_id.in_(wanted))
            .order_by(ENTRY.c.student_id)
        )
        found: dict[object, list[Copy]] = defaultdict(list)
        for row in db.execute(query).all() if wanted else ():
            if group := groups.get(row.student_id):
                found[group.key, row.cell_id].append(Copy(table, keys[row.cell_id], row._asdict()))
        yield from found.values()


def _pass(db: Connection, assignment: str, source: Copy, target: Copy, who: str) -> None:
    """A mark comes with its rubric items, and with whatever keeps it from counting."""
    table, id = source.table, target.row["id"]
    names = [*_BY_HAND[table], *["needs_manual_grade"] * (table is GRADE)]
    if table is GRADE:
        copy_rows(db, source.row["id"], id, MARKING.c.grade_id, HELD_MARK.c.grade_id)
    if target.is_earlier or any(source.row[name] != target.row[name] for name in names):
        db.execute(table.update().filter_by(id=id).values({n: source.row[n] for n in names}))
        db.execute(MARKED_VERSION.update().filter_by(id=id).values(outdated=None, given_to=None))
        change = f"{source.cell[1]}: comment"
        if table is GRADE:
            change = mark_change(source.cell[1], *(c.row["manual_score"] for c in (target, source)))
        log(db, who, assignment, target.student, f"{change}, with their group")


def copy_rows(db: Connection, source: str, target: str, *keys: Column[str]) -> None:
    """In the table of each key, the rows of the id `target` become those of `source`."""
    for key in keys:
        db.execute(key.table.delete().where(key == target))
        for row in db.execute(select(key.table).where(key == source)).all():
            db.execute(key.table.insert().values(row._asdict() | {key.name: target}))


def share(
    db: Connection,
    assignment: Registered,
    students: Collection[str],
    who: str,
    cells: Collection[CellKey] | None = None,
    tables: Iterable[Table] = (GRADE, COMMENT),
) -> None:
    """Pass these students' marks and comments to their partners."""
    groups = groups_of(db, assignment.name, [*students])
    for copies in _copies(db, assignment, groups, cells, tables):
        for source in (c for c in copies if c.student in students and not c.is_earlier):
            for target in filter(source.is_shared_with, copies):
                if target.student not in students:
                    _pass(db, assignment.name, source, target, who)


def adopt(db: Connection, assignment: Registered, students: Collection[str]) -> None:
    """Those whose work has just been recorded get their group's marks, where they have none."""
    groups = groups_of(db, assignment.name, [*students]) if students else {}
    for copies in _copies(db, assignment, groups):
        for target in (c for c in copies if c.student in students and c.value[0] is None):
            sources = [c for c in filter(target.is_shared_with, copies) if any(_given(c))]
            if sources and not sources[0].is_earlier:
                _pass(db, assignment.name, sources[0], target, "their group's marking")


def _given(copy: Copy) -> Iterator[bool]:
    return (each is not None for each in copy.value)


def disputes(db: Connection, assignment: Registered, groups: Mapping[str, Group]) -> dict[str, str]:
    """By student, a cell in which their mark or comment is not a partner's, though it should be."""
    return {
        own.student: own.cell[1]
        for copies in _copies(db, assignment, groups)
        for own in copies
        if any(own.value != other.value and own.is_shared_with(other) for other in copies)
    }


def keep_differences(db: Connection, assignment: Registered, groups: Mapping[str, Group]) -> None:
    """For members who were marked one by one: what most of them do not have is an adjustment."""
    for copies in _copies(db, assignment, groups):
        counts = Counter(copy.value for copy in copies)
        for copy in copies:
            if 2 * counts[copy.value] <= len(copies) and not copy.is_adjusted:
                db.execute(ADJUSTED.insert().values(id=copy.row["id"]))


def _own(
    db: Connection, assignment: Registered, student: str, cells: Collection[CellKey]
) -> Iterator[tuple[Copy, list[Copy]]]:
    groups = groups_of(db, assignment.name, [student])
    for copies in _copies(db, assignment, groups, cells):
        yield from ((copy, copies) for copy in copies if copy.student == student)


def adjusted_cells(db: Connection, assignment: Registered, student: str) -> set[CellKey]:
    every = {*assignment.graded, *assignment.commented}
    return {copy.cell for copy, _ in _own(db, assignment, student, every) if copy.is_adjusted}


def adjusted_among(db: Connection, ids: Sequence[str]) -> set[str]:
    return {*db.scalars(select(ADJUSTED.c.id))}.intersection(ids) if ids else set()


def adjust(
    db: Connection,
    assignment: Registered,
    student: str,
    is_alone: bool,
    cells: Collection[CellKey] | None = None,
) -> None:
    """Make the marks and comments of these cells, or of all, theirs alone or their group's."""
    every = {*assignment.graded, *assignment.commented}
    for copy, _ in _own(db, assignment, student, every if cells is None else cells):
        if is_alone != copy.is_adjusted:
            id = copy.row["id"]
            add, remove = ADJUSTED.insert().values(id=id), ADJUSTED.delete().filter_by(id=id)
            db.execute(add if is_alone else remove)


def follow_group(
    db: Connection,
    assignment: Registered,
    student: str,
    cells: Collection[CellKey],
    table: Table,
    who: str,
) -> None:
    """Replace their marks, or their comments, by their partners'. If those are all adjusted, the
    group has none, and theirs are dropped."""
    for target, copies in _own(db, assignment, student, cells):
        sources = [c for c in filter(target.is_shared_with, copies) if not c.is_earlier]
        if any(copy.is_adjusted for copy in copies):
            sources.append(target.emptied())
        if sources and target.table is table:
            _pass(db, assignment.name, sources[0], target, who)
