"""The way into the ledger. Whoever gets a connection here finds it whole, current and migrated."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nbgrader.api import Gradebook
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.store import journal
from graders.store.connection import (
    PATIENCE_SECONDS,
    connected,
    current,
    engine,
    explaining,
    is_missing,
    transaction,
)
from graders.store.facts import Fact
from graders.store.losses import refuse_losses
from graders.store.upgrade import is_migrated, make_tables, upgrade


@contextmanager
def _opened(course: Course, patience: float = PATIENCE_SECONDS) -> Iterator[Connection]:
    is_nested = current(course) is not None
    if not is_nested and is_missing(course):
        refuse_losses(course)  # before an empty gradebook takes its place
    with connected(course, patience) as db:
        if not is_nested:
            refuse_losses(course)
            bring_up_to_date(course, db)
        yield db


def bring_up_to_date(course: Course, db: Connection, backs_up: bool = True) -> None:
    if not is_migrated(db):
        upgrade(course, db, backs_up)
    journal.catch_up(course, db)


@contextmanager
def reading(course: Course, patience: float = PATIENCE_SECONDS) -> Iterator[Connection]:
    """A course that has no gradebook yet is not given one: its tables read as empty."""
    if not current(course) and is_missing(course) and not journal.size(course):
        refuse_losses(course)
        with engine("sqlite://").connect() as db:
            make_tables(db)
            yield db
    else:
        with _opened(course, patience) as db:
            yield db


@contextmanager
def writing(course: Course) -> Iterator[Connection]:
    with _opened(course) as db, transaction(db):
        yield db


def add(course: Course, facts: Sequence[Fact], durably: bool = False) -> None:
    """Add facts that no restore undoes."""
    with _opened(course) as db:
        journal.append(course, facts, durably)
        journal.catch_up(course, db)


@contextmanager
def nbgraders_gradebook(course: Course) -> Iterator[Gradebook]:
    """nbgrader's own API. It has a connection of its own, so it cannot be used while `writing`."""
    with _opened(course):
        pass
    name = course.directory.course_id or "default_course"
    with explaining(), Gradebook(course.directory.db_url, name) as gradebook:
        yield gradebook
