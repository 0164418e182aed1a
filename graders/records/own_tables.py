"""The service's tables. They lie in nbgrader's gradebook, and so share its backups."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    DateTime,
    Engine,
    Float,
    Integer,
    MetaData,
    NullPool,
    String,
    Table,
    Text,
    create_engine,
)

from graders.course.folder import Course

TABLES = MetaData()
RUBRIC = Table(
    "arbres_rubric_item",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("question", Text, nullable=False),
    Column("points", Float, nullable=False),
    Column("comment", Text, nullable=False),
    sqlite_autoincrement=True,
)
MARKING = Table(
    "arbres_marking",
    TABLES,
    Column("grade_id", String(32), primary_key=True),
    Column("choice", JSON, nullable=False),
    Column("score", Float),
    Column("comment", Text, nullable=False),
)
LOG = Table(
    "arbres_log",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("who", "assignment", "student", "change")),
)
SECOND_LOOK = Table(
    "arbres_second_look",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime, nullable=False),
    *(Column(n, Text, nullable=False) for n in ("assignment", "student", "notebook", "cell")),
    Column("request", Text, nullable=False),
    Column("reply", Text),
)


@cache
def _engine(url: str) -> Engine:
    return create_engine(url, poolclass=NullPool)


@contextmanager
def transaction(course: Course) -> Iterator[Connection]:
    course.refuse_losses()
    with course.explaining_gradebook(), _engine(course.directory.db_url).begin() as db:
        TABLES.create_all(db)
        yield db


def now() -> datetime:
    """As the gradebook keeps times: in UTC, with no zone."""
    return datetime.now(UTC).replace(tzinfo=None)
