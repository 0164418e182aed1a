"""How each student's latest run of each check went in the workspace. No grade rests on it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, structs
from sqlalchemy import Connection, select

from graders.store.connection import put
from graders.store.schema import PROGRESS

State = Literal["passed", "answered", "failed", "to-do"]
"""An answer of which only the form is checked is "answered" at best."""


class Progress(Struct, frozen=True):
    state: State
    mistake: str = ""
    hint: str = ""
    stamp: str = ""
    """Given by the page, which tells by it whether the draft has changed since."""


def note_progress(
    db: Connection, assignment: str, student: str, notebook: str, cell: str, progress: Progress
) -> None:
    key = {"assignment": assignment, "student": student, "notebook": notebook, "cell": cell}
    before, now = db.execute(select(PROGRESS).filter_by(**key)).first(), datetime.now(UTC)
    count, since = (before.failures, before.since) if before and before.failures else (0, now)
    failures = count + 1 if progress.state == "failed" else 0
    put(
        db,
        PROGRESS,
        key,
        structs.asdict(progress) | {"failures": failures, "since": since, "time": now},
    )


def progress_of(db: Connection, assignment: str, student: str | None = None) -> Sequence[Any]:
    rows = select(PROGRESS).filter_by(assignment=assignment)
    return db.execute(rows if student is None else rows.filter_by(student=student)).all()
