"""Each student's section, and the due dates that sections have of their own."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, func, select

from graders.errors import ArbresError
from graders.store.connection import Students, put
from graders.store.registered import STUDENT
from graders.store.schema import EVENT, SECTION, SECTION_DUE

LONGEST_NAME = 200
_FEW = 500


def section_names(db: Connection) -> list[str]:
    return sorted(db.scalars(select(SECTION.c.name).distinct()))


def sections_of(db: Connection, only: Students = None) -> dict[str, str]:
    """By student, for at least those who are asked for and have one."""
    rows = select(SECTION)
    if only is not None and len(only) <= _FEW:
        rows = rows.where(SECTION.c.student.in_(only))
    return {row.student: row.name for row in db.execute(rows)}


def sections_in_use(db: Connection) -> set[str]:
    """An empty name stands for the students who have no section."""
    joined = STUDENT.outerjoin(SECTION, SECTION.c.student == STUDENT.c.id)
    return {
        name or "" for name in db.scalars(select(SECTION.c.name).select_from(joined).distinct())
    }


def sections_started(db: Connection, assignment: str) -> set[str]:
    """Those in which someone started this exam. A start notes the section if any has own dates."""
    joined = EVENT.outerjoin(SECTION, SECTION.c.student == EVENT.c.student)
    section = func.coalesce(
        func.nullif(EVENT.c.data["section"].as_string(), ""), SECTION.c.name, ""
    )
    starts = select(section).select_from(joined).distinct()
    return {*db.scalars(starts.where(EVENT.c.assignment == assignment, EVENT.c.kind == "start"))}


def _spellings(names: Collection[str]) -> dict[str, str]:
    return {name.casefold(): name for name in names}


def section_named(db: Connection, typed: str, former: Collection[str] = ()) -> str:
    """As the roster spells it. The `former` sections are known too, though they have no student."""
    names = section_names(db)
    if found := _spellings([*former, *names]).get(" ".join(typed.split()).casefold()):
        return found
    known = (
        f"The roster has: {', '.join(names)}."
        if names
        else "Give a roster that has a column `section`, as with `arbres links --roster FILE`."
    )
    raise ArbresError(f"No student is in a section {typed!r}. {known}")


def as_spelt(typed: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """Each student's section, as the `names` or else the first to name it spell it. Case does not
    tell two apart."""
    known, tidy = _spellings(names), {s: " ".join(name.split()) for s, name in typed.items()}
    return {student: known.setdefault(name.casefold(), name) for student, name in tidy.items()}


def set_sections(db: Connection, sections: Mapping[str, str]) -> None:
    """An empty name takes the student out of their section."""
    before = sections_of(db)
    for student, name in as_spelt(sections, before.values()).items():
        if len(name) > LONGEST_NAME:
            raise ArbresError(f"The section of {student} is over {LONGEST_NAME} characters long.")
        if not name and student in before:
            db.execute(SECTION.delete().filter_by(student=student))
        elif name and name != before.get(student):
            put(db, SECTION, {"student": student}, {"name": name})


def section_dues(db: Connection, assignment: str) -> dict[str, datetime]:
    rows = db.execute(select(SECTION_DUE).filter_by(assignment=assignment))
    return {row.section: row.due for row in rows}
