"""The journal: a private file that only grows, through which facts enter the database.

A fact holds once it is in the journal, so a receipt does not wait for the database. The database
notes how far it has imported, so one that was locked, or is restored from a backup, catches up.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection, Table, bindparam, select

from graders.course.folder import Course
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import flush
from graders.store import schema
from graders.store.connection import transaction
from graders.store.facts import TABLE_OF, Event, Fact, StoredResult

_MARK = 80  # bytes: the start of a line, with its fact's key
_BATCH = 500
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
    if not size(course):
        return
    with path(course).open("rb") as file:
        while _next_lines(db, file, 1):
            with transaction(db):
                if lines := _next_lines(db, file, _BATCH):  # another process may have come first
                    insert(db, [_fact(course, line) for line in lines])
                    start, last = file.tell() - len(lines[-1]), lines[-1][:_MARK].decode()
                    db.execute(schema.STATE.update().values(line_start=start, line=last))


def _next_lines(db: Connection, file: BinaryIO, most: int) -> list[bytes]:
    """Those after the last line that was imported. Another journal is read from its beginning."""
    start, last = db.execute(_IMPORTED).one()
    file.seek(start)
    if not (last and file.readline().startswith(last.encode())):
        file.seek(0)
    lines = list(islice(file, most))
    if lines and not lines[-1].endswith(b"\n"):  # it is being written
        file.seek(-len(lines.pop()), os.SEEK_CUR)
    return lines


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
    news = (f for f in facts if not isinstance(f, Event) or f.kind in ("choice", "ruled-out"))
    for assignment, student in dict.fromkeys((fact.assignment, fact.student) for fact in news):
        if not db.execute(_HAS_NEWS, {"a": assignment, "s": student}).rowcount:
            db.execute(schema.RECORDED.insert(), {"assignment": assignment, "student": student})


def _present(db: Connection, table: Table, keys: Collection[str]) -> set[str]:
    return set(db.scalars(select(table.c.key).where(table.c.key.in_(keys))) if keys else ())
