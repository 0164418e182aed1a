"""What the practice run found in each submission. All of it may be shown to its student."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import bindparam, select

from graders.course.folder import Course
from graders.judge.verdict import Verdict
from graders.kit.messages import Message
from graders.notebook.notices import Notice
from graders.store.archive import Archive, Lost
from graders.store.connection import put
from graders.store.facts import Submission
from graders.store.ledger import reading, writing
from graders.store.schema import PRACTICE

_PRACTISED = select(PRACTICE).where(
    PRACTICE.c.submission.in_(bindparam("keys", expanding=True)),
    PRACTICE.c.checks == bindparam("checks"),
)


class Failure(Struct, frozen=True):
    said: Message
    line: str = ""
    """The code at which it happened."""


class VisibleTest(Struct, frozen=True):
    """The visible part of an ordinary test."""

    score: float
    max_score: float
    failures: list[Failure] = []


class Practice(Struct, frozen=True, kw_only=True):
    checks: str
    """The digest of the plan, which is not shown."""
    cause: Notice | None = None
    """Why it has no score."""
    exercises: dict[str, Verdict] = {}
    tests: dict[str, dict[str, VisibleTest]] = {}
    """By notebook and grade id."""
    bad_forms: dict[str, Message] = {}
    """By name, what is wrong with an answer of which only the form is checked."""
    blank: dict[str, list[str]] = {}
    """By notebook, the answers to mark by hand that are left blank."""
    repairs: list[Notice] = []
    is_withheld: bool = False
    """Whether it was not run, as the model answer fails its own practice run."""


def save_practice(course: Course, submission: Submission, practice: Practice) -> None:
    """It replaces the one that was made under other checks."""
    tests = (test for notebook in practice.tests.values() for test in notebook.values())
    scored = [(test.score, test.max_score) for test in tests]
    scored += [(verdict.score, verdict.max_score) for verdict in practice.exercises.values()]
    row = {
        "checks": practice.checks,
        "body": Archive(course).add(msgspec.json.encode(practice)),
        "needs_review": practice.cause is not None,
        "score": round(sum(score for score, _ in scored), 6) if scored else None,
        "max_score": sum(most for _, most in scored),
    }
    with writing(course) as db:
        put(db, PRACTICE, {"submission": submission.key}, row)


def practice_rows(course: Course, submissions: Iterable[Submission], checks: str) -> dict[str, Any]:
    """The rows of `PRACTICE` under these checks, by the key of their submission."""
    asked = {"keys": [submission.key for submission in submissions], "checks": checks}
    with reading(course) as db:
        return {row.submission: row for row in db.execute(_PRACTISED, asked)}


def read_practice(course: Course, submission: Submission, checks: str) -> Practice | None:
    for row in practice_rows(course, [submission], checks).values():
        with suppress(Lost):
            return msgspec.json.decode(Archive(course).path(row.body).read_bytes(), type=Practice)
    return None
