"""Our tables, which lie beside nbgrader's in the gradebook's database.

They name assignments and students by their ids as text, since nbgrader deletes its own rows freely.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "2"
"""The last of the migrations in `migrations/versions/`."""
BY_HAND = "(needs_manual_grade OR manual_score IS NOT NULL OR extra_credit IS NOT NULL)"
"""The rows of nbgrader's `grade` that a person has marked or must mark. They have an index, which
SQLite uses only for a query that repeats this condition."""


class Moment(TypeDecorator[datetime]):
    """A time with its zone. It is stored as nbgrader stores its own: in UTC, with no zone."""

    impl, cache_ok = DateTime, True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


TABLES = MetaData()
VERSION = Table("arbres_version", TABLES, Column("version_num", String(32), primary_key=True))
NBGRADERS_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32)))
STATE = Table(
    "arbres_state",
    TABLES,
    Column("id", Integer, CheckConstraint("id = 1"), primary_key=True),
    Column("backup", Integer, nullable=False, default=0),  # the number of its latest backup
    Column("line_start", BigInteger, nullable=False, default=0),  # in the journal, and
    Column("line", Text, nullable=False, default=""),  # the first bytes of the last line imported
)


# Facts that are never rewritten. Their fields are explained in `facts.py`.
def _facts(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        TABLES,
        Column("number", Integer, primary_key=True),
        Column("key", String(32), nullable=False, unique=True),
        *_texts("assignment", "student"),
        *columns,
        Index(f"{name}_of_student", "assignment", "student"),
    )


SUBMISSION = _facts(
    "arbres_submission",
    *_texts("id", "digest", "work", "route"),
    Column("time", Moment),
    Column("files", JSON, nullable=False),
    Column("executables", JSON, nullable=False),
    Column("unreadable", JSON(none_as_null=True)),
)
RESULT = _facts(
    "arbres_result",
    Column("submission", ForeignKey(SUBMISSION.c.key), nullable=False, index=True),
    *_texts("checks", "fingerprint", "body", "cause"),
    Column("compared", Text),
    Column("points", Float),
    Column("files", JSON, nullable=False),
)
EVENT = _facts(
    "arbres_event",
    *_texts("kind", "who", "change"),
    Column("time", Moment, nullable=False),
    Column("data", JSON, nullable=False),
)

# What can be derived again.
RECORDED = Table(  # what nbgrader's tables and `autograded/` show, for each student who has work
    "arbres_recorded",
    TABLES,
    *_keys("assignment", "student"),
    Column("result", ForeignKey(RESULT.c.key)),
    Column("has_news", Boolean, nullable=False, default=True),  # a fact has come since
    Column("rule", Text),  # a digest of the deadline and of the settings that chose the result
    Column("folder_time", BigInteger),  # that of their folder in `submitted/`, if it was there
    Column("owes_hook", Boolean, nullable=False, default=False),
)
MEMBER = Table(  # see `groups.py`
    "arbres_member",
    TABLES,
    *_keys("assignment", "student"),
    Column("draft", Text, nullable=False),
    Column("membership", JSON, nullable=False),
)
PRACTICE = Table(
    "arbres_practice",
    TABLES,
    Column("submission", ForeignKey(SUBMISSION.c.key), primary_key=True),
    *_texts("checks", "body"),
    Column("needs_review", Boolean, nullable=False),
    Column("score", Float),
    Column("max_score", Float, nullable=False),
)
PROGRESS = Table(  # how each student's latest run of each check went, in the workspace
    "arbres_progress",
    TABLES,
    *_keys("assignment", "student", "notebook", "cell"),
    *_texts("state", "mistake", "hint", "stamp"),
    Column("failures", Integer, nullable=False),  # in a row
    Column("since", Moment, nullable=False),  # the first of those
    Column("time", Moment, nullable=False),
)

# Facts that change.
DRAFT = Table(  # see `drafts.py`
    "arbres_draft",
    TABLES,
    *_keys("assignment", "student", "notebook", "key"),
    Column("period", Integer, primary_key=True),
    Column("is_current", Boolean, nullable=False),
    Column("version", Integer, nullable=False),
    Column("since", Moment, nullable=False),  # the start of the period
    Column("time", Moment, nullable=False),
    Column("size", Integer, nullable=False),
    Column("text", Text),
    Column("origin", Text),
    Index("arbres_draft_now", "assignment", "student", "is_current"),
)
DOCUMENT = Table(
    "arbres_document", TABLES, *_keys("assignment", "kind"), Column("value", JSON, nullable=False)
)
EXCUSE = Table("arbres_excuse", TABLES, *_keys("assignment", "student"))
SECTION = Table("arbres_section", TABLES, *_keys("student"), *_texts("name"))
SECTION_DUE = Table(
    "arbres_section_due",
    TABLES,
    *_keys("assignment", "section"),
    Column("due", Moment, nullable=False),
)
EXTENSION = Table(
    "arbres_extension",
    TABLES,
    Column("submission_id", String(32), primary_key=True),
    Column("length", Interval()),
    Column("until", Moment, nullable=False),
)
INVITATION = Table(
    "arbres_invitation",
    TABLES,
    *_keys("assignment", "host", "guest"),
    Column("typed", Text, nullable=False),  # the id or the email by which the host named the guest
)
ADJUSTED = Table(  # what is one member's alone: see `shared_marks.py`
    "arbres_adjusted",
    TABLES,
    Column("id", String(32), primary_key=True),  # of a grade or a comment, or a submission's key
)
MARKED_VERSION = Table(
    "arbres_marked_version",
    TABLES,
    Column("id", String(32), primary_key=True),  # of nbgrader's grade or comment
    Column("version", Text),  # of the answer that was recorded last
    Column("likeness", Text),  # the same for answers that can be marked together
    Column("outdated", JSON),  # the mark or the comment's digest, if it is for another version
    Column("given_to", Text),  # that other version, if it is known
)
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
SECOND_LOOK = Table(
    "arbres_second_look",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    *_texts("assignment", "student", "notebook", "cell", "request"),
    Column("reply", Text),
)
LTI_ACCOUNT = Table(
    "arbres_lti_account",
    TABLES,
    *_keys("issuer", "sub"),
    *(Column(name, Text) for name in ("student", "context", "staff")),
    Column("name", Text),  # with the email, as its latest launch gave them
    Column("role", Text),  # that its latest launch proved
    Column("is_newcomer", Boolean),  # whether its launch added its student to the roster
)
LTI_ACTIVITY = Table(
    "arbres_lti_activity",
    TABLES,
    Column("url", Text, primary_key=True),
    *_texts("issuer", "client_id", "context", "assignment"),
)
LTI_SENT = Table(
    "arbres_lti_sent",
    TABLES,
    *_keys("url", "sub"),
    Column("score", Float),
    Column("maximum", Float, nullable=False),
    Column("time", Moment, nullable=False),
    Column("tries", Integer, nullable=False),  # 0 once it is acknowledged
    Column("error", Text),
    Column("status", Integer),
    Column("outcome", Text),  # "held", "doubted" until it is read back again, or "refused"
)
