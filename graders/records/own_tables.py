"""The service's tables. They lie in nbgrader's gradebook, and so share its backups."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache

from sqlalchemy import (
    JSON,
    Boolean,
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
DIRECTION = Table(
    "arbres_rubric_direction",
    TABLES,
    Column("question", Text, primary_key=True),
    Column("deducts", Boolean, nullable=False),
)
POINTS = Table(
    "arbres_question_points",
    TABLES,
    Column("question", Text, primary_key=True),
    Column("points", Float, nullable=False),
)
HELD_MARK = Table(
    "arbres_held_mark",
    TABLES,
    Column("grade_id", String(32), primary_key=True),
    Column("score", Float, nullable=False),
    Column("points", Float),  # those under which it was given, if they are known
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
LTI_ACCOUNT = Table(
    "arbres_lti_account",
    TABLES,
    *(Column(name, Text, primary_key=True) for name in ("issuer", "sub")),
    *(Column(name, Text) for name in ("student", "context", "staff")),
)
LTI_ACTIVITY = Table(
    "arbres_lti_activity",
    TABLES,
    Column("url", Text, primary_key=True),
    *(Column(n, Text, nullable=False) for n in ("issuer", "client_id", "context", "assignment")),
)
LTI_SENT = Table(
    "arbres_lti_sent",
    TABLES,
    *(Column(name, Text, primary_key=True) for name in ("url", "sub")),
    Column("score", Float),
    Column("maximum", Float, nullable=False),
    Column("time", DateTime, nullable=False),
    Column("tries", Integer, nullable=False),  # 0 once it is acknowledged
    Column("error", Text),
    Column("status", Integer),
)


@cache
def _engine(url: str) -> Engine:
    return create_engine(url, poolclass=NullPool)


@contextmanager
def transaction(course: Course, only_reads: bool = False) -> Iterator[Connection]:
    """Looking for losses takes longer than a query, and may wait until something is written."""
    if not (only_reads and course.gradebook_file and course.gradebook_file.exists()):
        course.refuse_losses()
    with course.explaining_gradebook(), _engine(course.directory.db_url).begin() as db:
        TABLES.create_all(db)
        yield db


def put(db: Connection, table: Table, key: Mapping[str, str], values: Mapping[str, object]) -> None:
    """Change the row that has this key, or add it."""
    if not db.execute(table.update().filter_by(**key).values(**values)).rowcount:
        db.execute(table.insert().values(**key, **values))


def now() -> datetime:
    """As the gradebook keeps times: in UTC, with no zone."""
    return datetime.now(UTC).replace(tzinfo=None)
