"""Students' requests to look again at one question, and the replies."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from graders.store.events import log
from graders.store.marks import Conflict
from graders.store.schema import SECOND_LOOK

LONGEST_REQUEST = 2000


def second_looks(db: Connection, assignment: str, student: str | None = None) -> Sequence[Any]:
    """The oldest first."""
    found = select(SECOND_LOOK).where(SECOND_LOOK.c.assignment == assignment)
    found = found if student is None else found.where(SECOND_LOOK.c.student == student)
    return db.execute(found.order_by(SECOND_LOOK.c.id)).all()


def ask(db: Connection, assignment: str, student: str, notebook: str, cell: str, why: str) -> None:
    row = {"assignment": assignment, "student": student, "notebook": notebook, "cell": cell}
    db.execute(SECOND_LOOK.insert().values(time=datetime.now(UTC), request=why, **row))


def reply(db: Connection, look: Any, said: str, who: str) -> None:
    unanswered = (SECOND_LOOK.c.id == look.id) & SECOND_LOOK.c.reply.is_(None)
    if not db.execute(SECOND_LOOK.update().where(unanswered).values(reply=said)).rowcount:
        raise Conflict("Not sent: someone has just replied to this request.")
    log(db, who, look.assignment, look.student, f"{look.cell}: replied to a second look")
