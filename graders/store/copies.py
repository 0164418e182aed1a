"""Copying the gradebook to a backup and back. A backup is an SQLite file, whatever the database."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import (
    URL,
    Column,
    Connection,
    DateTime,
    Integer,
    MetaData,
    Table,
    Text,
    inspect,
    select,
)

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.connection import (
    Unavailable,
    connected,
    engine,
    explaining,
    is_sqlite,
    snapshot,
    transaction,
)
from graders.store.postgresql import add_unnamed_course, continue_numbers
from graders.store.schema import NBGRADERS_VERSION, TABLES

ACCEPT = "`arbres restore --accept-loss`"
_OLD_LOG = Table(  # the backup that precedes a migration must have it
    "arbres_log",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("time", DateTime),
    *(Column(name, Text) for name in ("who", "assignment", "student", "change")),
)


def copy_out(course: Course, target: Path, even_damaged: bool) -> None:
    if not (file := course.gradebook_file):
        with connected(course) as db, _opened(target) as copy, snapshot(db), transaction(copy):
            _copy_tables(db, copy)
    elif file.is_file() and even_damaged and not is_sound(file):
        shutil.copyfile(file, target)
    elif file.is_file():
        _copy_file(file, target)
        if not is_sound(target):
            raise ArbresError(
                f"The gradebook ({file}) is damaged. Choose a backup with `arbres restore`, or "
                f"give up all that it holds with {ACCEPT}."
            )


def copy_back(course: Course, copy: Path) -> None:
    """In one transaction where that can be done, as Formgrader or the service may have it open."""
    if not (file := course.gradebook_file):
        if copy.is_file():
            with connected(course) as db, _opened(copy) as source, transaction(db):
                _copy_tables(source, db)
        return
    if not (is_sound(copy) and is_sound(file)):
        remove_database(file)
    if is_sound(copy):
        _copy_file(copy, file)
    elif copy.is_file():
        shutil.copyfile(copy, file)


def _opened(path: Path) -> Connection:
    return engine(URL.create("sqlite", database=str(path)).render_as_string()).connect()


def _copy_tables(source: Connection, target: Connection) -> None:
    """Of the tables that we know, `target` then has just those of `source`.

    A table that both have is emptied, not dropped: its readers need not stop, and see it whole.
    Before it is migrated, either database may lack some of a table's columns.
    """
    wanted, present = (inspect(db).get_table_names() for db in (source, target))
    known = [*api.Base.metadata.sorted_tables, *TABLES.sorted_tables, NBGRADERS_VERSION, _OLD_LOG]
    for table in (table for table in reversed(known) if table.name in present):
        if table.name in wanted and len(_columns(target, table)) == len(table.columns):
            target.execute(table.delete())
        else:
            table.drop(target)
    for table in (table for table in known if table.name in wanted):
        table.create(target, checkfirst=True)
        for rows in source.execute(select(*_columns(source, table))).mappings().partitions(1000):
            target.execute(table.insert(), list(map(dict, rows)))
        if not is_sqlite(target):
            continue_numbers(target, table)
            if table is api.Course.__table__:
                add_unnamed_course(target)


def _columns(db: Connection, table: Table) -> list[Column[Any]]:
    present = {column["name"] for column in inspect(db).get_columns(table.name)}
    return [column for column in table.columns if column.name in present]


def _copy_file(source: Path, target: Path) -> None:
    def refuse_to_wait(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("database is locked")

    with (
        explaining(),
        closing(sqlite3.connect(source)) as old,
        closing(sqlite3.connect(target)) as new,
    ):
        old.backup(new, progress=refuse_to_wait)


def is_sound(database: Path) -> bool:
    """Whether it is there and whole. Being locked or out of reach is an error, not damage."""
    if not database.is_file():
        return False
    try:
        with explaining(), closing(sqlite3.connect(database)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except Unavailable as error:
        if not error.is_damaged:
            raise
        return False


def remove_database(file: Path) -> None:
    """A journal of SQLite's that was left behind would be played into the next file."""
    for suffix in ("-journal", "-wal", "-shm", ""):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
