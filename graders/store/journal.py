"""The journal: a private file that only grows, through which facts enter the database.

A fact holds once it is in the journal, so a receipt does not wait for the database. The database
notes how far it has imported, so one that was locked, or is restored from a backup, catches up.
A journal that is lost is written again from the database.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection, Table, bindparam, select

from graders.course.folder import Course
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import flush, write_atomically
from graders.store import groups, schema
from graders.store.connection import transaction
from graders.store.drafts import seed_draft
from graders.store.facts import TABLE_OF, Event, Fact, StoredResult, selection

_MARK = 80  # bytes: the start of a line, with its fact's key
_BATCH = 500
_DECISIVE = ("choice", "ruled-out", "withdrawal", "group", "undo")
"""The events that bear on which submission counts."""
_IMPORTED = select(schema.STATE.c.line_start, schema.STATE.c.line)
_HAS_NEWS = (
    schema.RECORDED.update()
    .filter_by(assignment=bindparam("a"), student=bindparam("s"))
    .values(has_news=True)
)


def path(course: Course) -> Path:
    return course.root / STATE / "journal"


def size(course: Course) -> int:
    return path(course).stat().st_size if path(course).is_file() else 0


def as_lines(facts: Sequence[Fact]) -> bytes:
    """Unlike msgspec's, Python's JSON can hold any file's name."""
    return "".join(f"{json.dumps(msgspec.to_builtins(fact))}\n" for fact in facts).encode()


def append(course: Course, facts: Sequence[Fact], durably: bool = False) -> None:
    """With `durably`, they would outlast a power cut. After an error, none of them is there."""
    with course.lock("journal"), path(course).open("a+b") as file:
        end = _end_of_last_line(file)
        try:
            file.truncate(end)  # a line that a kill has cut short was never acknowledged
            with path(course).open("ab") as appending:
                appending.write(as_lines(facts))
            if durably:
                flush(path(course), path(course).parent)
        except OSError:
            file.truncate(end)
            raise


def _end_of_last_line(file: BinaryIO) -> int:
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - 4096))
        if (found := file.read(end - start).rfind(b"\n")) >= 0:
            return start + found + 1
        end = start
    return 0


def _fact(course: Course, line: bytes) -> Fact:
    try:
        fact: Fact = msgspec.convert(json.loads(line), Fact)
    except (ValueError, RecursionError) as error:
        raise ArbresError(
            f"{path(course)} is damaged, in the line that starts with {line[:80]!r}. Put back a "
            "copy of it, or delete that line, which gives up the one fact that it held."
        ) from error
    return fact


def facts_about(course: Course, *students: str) -> Iterator[Fact]:
    """Read from the journal alone, for when the database cannot be used."""
    marks = [f'"student": {json.dumps(student)},'.encode() for student in students]
    if size(course):
        with path(course).open("rb") as file:
            whole = (line for line in file if line.endswith(b"\n"))
            yield from (_fact(course, line) for line in whole if any(m in line for m in marks))


def catch_up(course: Course, db: Connection) -> None:
    """Import the facts that the database lacks. With none, nothing is written."""
    if _has_parted(course, db):
        with transaction(db), course.lock("journal"):
            if _has_parted(course, db):
                _write_again(course, db)
    while _next_lines(course, db, 1):
        with transaction(db):
            _import(course, db)


def _has_parted(course: Course, db: Connection) -> bool:
    """Whether the journal lacks the last line that was imported: it was lost, or is another."""
    start, last = db.execute(_IMPORTED).one()
    found = b"".join(line for _, line in _lines(course, start, 1))
    return not found.startswith(last.encode())


def _next_lines(course: Course, db: Connection, most: int) -> list[tuple[int, bytes]]:
    start, last = db.execute(_IMPORTED).one()
    return _lines(course, start, most + 1)[1:] if last else _lines(course, 0, most)


def _lines(course: Course, start: int, most: int) -> list[tuple[int, bytes]]:
    """Each with its place. A line that is being written is left out."""
    if not size(course):
        return []
    with path(course).open("rb") as file:
        file.seek(start)
        lines = [line for line in islice(file, most) if line.endswith(b"\n")]
    return list(zip(accumulate(map(len, lines), initial=start), lines, strict=False))


def _import(course: Course, db: Connection) -> bool:
    if lines := _next_lines(course, db, _BATCH):  # another process may have come first
        insert(db, [_fact(course, line) for _, line in lines])
        note_imported(db, *lines[-1])
    return bool(lines)


def note_imported(db: Connection, start: int, line: bytes) -> None:
    db.execute(schema.STATE.update().values(line_start=start, line=line[:_MARK].decode()))


def _write_again(course: Course, db: Connection) -> None:
    """Import all that it has, then give it all that the database has."""
    note_imported(db, 0, b"")
    while _import(course, db):
        pass
    facts = (
        kind(*row)
        for kind, table in TABLE_OF.items()
        for row in db.execute(selection(kind).order_by(table.c.number))
    )
    kept = [f for f in facts if not isinstance(f, Event) or f.kind not in ("change", "choice")]
    write_atomically(path(course), content := as_lines(kept))
    flush(path(course), course.private)
    last = as_lines(kept[-1:])
    note_imported(db, len(content) - len(last), last)


def insert(db: Connection, facts: Sequence[Fact]) -> None:
    """Facts that are there already are left out, and so is a result without its submission."""
    for kind, table in TABLE_OF.items():
        rows = {f.key: msgspec.structs.asdict(f) for f in facts if isinstance(f, kind)}
        known = _present(db, table, rows)
        new = [row for key, row in rows.items() if key not in known]
        if kind is StoredResult:
            graded = _present(db, schema.SUBMISSION, [row["submission"] for row in new])
            new = [row for row in new if row["submission"] in graded]
        if new:
            db.execute(table.insert(), new)
        for change in (Event(**row) for row in new if row.get("kind") in ("group", "undo")):
            if (joined := groups.enter(db, change)) and joined.seed:
                seed_draft(db, change.assignment, joined.seed, joined.group.draft)
    news = (f for f in facts if not isinstance(f, Event) or f.kind in _DECISIVE)
    for assignment, student in dict.fromkeys((fact.assignment, fact.student) for fact in news):
        if not db.execute(_HAS_NEWS, {"a": assignment, "s": student}).rowcount:
            db.execute(schema.RECORDED.insert(), {"assignment": assignment, "student": student})


def _present(db: Connection, table: Table, keys: Collection[str]) -> set[str]:
    return set(db.scalars(select(table.c.key).where(table.c.key.in_(keys))) if keys else ())


def facts_from(course: Course, start: int, most: int) -> tuple[list[Fact], int]:
    """The facts from that place in the file, and the place after them."""
    lines = [line for _, line in _lines(course, start, most)]
    return [_fact(course, line) for line in lines], start + sum(map(len, lines))
