"""Connections to the gradebook's database, and transactions, on SQLite and on PostgreSQL.

A thread has one connection, which nested calls share. Outside `transaction` and `snapshot` it holds
no lock. Only SQLite may open its file: closing that file would cancel the process's locks on it.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Connection,
    Engine,
    NullPool,
    Result,
    Select,
    Table,
    bindparam,
    create_engine,
    inspect,
    make_url,
)
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, PendingRollbackError

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store import postgresql

PATIENCE_SECONDS = 5
_SOME = 500  # students: for more, it is as quick to read the rows of all
_threads = threading.local()
_writers: dict[tuple[int, Engine], threading.Lock] = {}


class Unavailable(ArbresError):
    """The gradebook is locked, damaged or out of reach."""

    def __init__(self, cause: object, is_damaged: bool = False) -> None:
        self.cause, self.is_damaged = str(cause).strip().partition("\n")[0], is_damaged
        remedy = "choose a backup in `arbres restore`" if is_damaged else "mend that and try again"
        super().__init__(f"The gradebook cannot be used: {self.cause}. It is as it was: {remedy}.")


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
            raise Unavailable(f"{cause} ({cause.sqlite_errorname})") from error  # type: ignore[union-attr]
        raise Unavailable(cause, type(cause) is sqlite3.DatabaseError) from error
    except PendingRollbackError as error:
        raise Unavailable("the connection to its server was lost") from error


@cache
def engine(url: str) -> Engine:
    """No message shows the URL, which may hold a password."""
    settings: dict[str, Any] = {"poolclass": NullPool, "isolation_level": "AUTOCOMMIT"}
    try:
        if (parsed := make_url(url)).get_backend_name() == "sqlite":
            return create_engine(parsed, **settings)
        if parsed.get_backend_name() == "postgresql":
            return postgresql.engine(parsed, settings)
    except ImportError as error:
        raise ArbresError(
            f"c.CourseDirectory.db_url needs the package {error.name or 'psycopg'}. For "
            "PostgreSQL, install arbres with its extra, `.[postgresql]`."
        ) from error
    except NoSuchModuleError:
        pass
    raise ArbresError("c.CourseDirectory.db_url must start with sqlite:/// or postgresql://.")


def current(course: Course) -> Connection | None:
    """The connection that this thread already has to the course's gradebook."""
    return vars(_threads).get(course.directory.db_url)


@contextmanager
def connected(course: Course, patience: float = PATIENCE_SECONDS) -> Iterator[Connection]:
    """Nothing is checked or migrated: see `ledger.reading`. A missing file is made, empty."""
    if cause := getattr(_threads, "given_up", None):
        raise Unavailable(cause)
    with explaining():
        if db := current(course):
            yield db
            return
        with engine(course.directory.db_url).connect() as db:
            if is_sqlite(db):
                db.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * patience:.0f}")
                db.exec_driver_sql("PRAGMA foreign_keys = ON")
            elif fault := postgresql.set_up(db, patience):
                raise Unavailable(fault)
            vars(_threads)[course.directory.db_url], db.info["patience"] = db, patience
            try:
                yield db
            finally:
                del vars(_threads)[course.directory.db_url]


@contextmanager
def given_up(cause: Exception) -> Iterator[None]:
    """Meanwhile, whatever needs the gradebook in this thread fails at once instead of waiting."""
    _threads.given_up = getattr(cause, "cause", cause)
    try:
        yield
    finally:
        _threads.given_up = None


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def is_missing(course: Course) -> bool:
    return bool(course.gradebook_file and not course.gradebook_file.exists())


def has_table(db: Connection, name: str) -> bool:
    return inspect(db).has_table(name)


@contextmanager
def _within(db: Connection, begin: str) -> Iterator[None]:
    info = db.info  # a connection that was lost no longer gives it
    if info.get("is_within"):
        yield
        return
    db.exec_driver_sql(begin)
    info["is_within"] = True
    try:
        yield
        # After an error that a caller passed over, PostgreSQL's COMMIT alone rolls back silently.
        db.exec_driver_sql("COMMIT" if is_sqlite(db) else "SELECT 1; COMMIT")
    except BaseException:
        with suppress(DBAPIError, PendingRollbackError):  # it may have rolled back by itself
            db.exec_driver_sql("ROLLBACK")
        raise
    finally:
        info["is_within"] = False


@contextmanager
def _in_turn(db: Connection) -> Iterator[None]:
    """This process's writers queue here. SQLite would have them sleep and try again, and one could
    then miss every gap between the transactions of another."""
    lock = _writers.setdefault((os.getpid(), db.engine), threading.Lock())
    if not lock.acquire(timeout=db.info.get("patience", PATIENCE_SECONDS)):
        raise Unavailable("database is locked")
    try:
        yield
    finally:
        lock.release()


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Nobody else writes meanwhile, not even Formgrader, so what is read in it stays true."""
    is_outermost = not db.info.get("is_within")
    turn = _in_turn(db) if is_outermost else nullcontext()
    with turn, _within(db, "BEGIN IMMEDIATE" if is_sqlite(db) else "BEGIN"):
        if is_outermost and not is_sqlite(db):
            postgresql.keep_out_writers(db)
        yield


@contextmanager
def snapshot(db: Connection) -> Iterator[None]:
    """For a few queries that must agree. On SQLite, writers wait for its end."""
    with _within(db, "BEGIN" if is_sqlite(db) else "BEGIN ISOLATION LEVEL REPEATABLE READ"):
        yield


def last_change(course: Course) -> object:
    """A value that changes whenever anyone writes to the gradebook."""
    if file := course.gradebook_file:
        found = (path for path in (file, file.with_name(f"{file.name}-wal")) if path.exists())
        return [(state.st_ino, state.st_size, state.st_ctime_ns) for state in map(Path.stat, found)]
    with connected(course) as db:
        return postgresql.last_change(db)


def put(
    db: Connection, table: Table, key: Mapping[str, object], values: Mapping[str, object]
) -> None:
    """Change the row that has this key, or add it."""
    if not db.execute(table.update().filter_by(**key).values(**values)).rowcount:
        db.execute(table.insert().values(**key, **values))


Students = Sequence[str] | None
"""Some students, or with None all of them."""


def by_students(
    query: Select[*tuple[Any, ...]], assignment: Any, student: Any
) -> Callable[[Connection, str, Students], Result[*tuple[Any, ...]]]:
    """A query that is prepared once, and run for an assignment and at least the given students."""
    of_all = query.where(assignment == bindparam("assignment"))
    of_one = of_all.where(student == bindparam("student"))
    of_some = of_all.where(student.in_(bindparam("students", expanding=True)))

    def run(db: Connection, assignment: str, students: Students) -> Result[*tuple[Any, ...]]:
        if students is None or len(students) > _SOME:
            return db.execute(of_all, {"assignment": assignment})
        if len(students) == 1:
            return db.execute(of_one, {"assignment": assignment, "student": students[0]})
        return db.execute(of_some, {"assignment": assignment, "students": list(students)})

    return run
