"""The comment on one student's answer, whether or not its cell has points."""

from sqlalchemy import Connection, select

from graders.store.events import log
from graders.store.marks import Conflict
from graders.store.registered import COMMENT, ENTRY, ENTRY_NOTEBOOK, CellKey, Registered
from graders.store.rubric import require_short


def replace_comment(
    db: Connection, assignment: Registered, key: CellKey, student: str, comment: str, who: str
) -> None:
    """No mark is changed or confirmed."""
    require_short(comment)
    theirs = (
        select(COMMENT.c.id)
        .select_from(COMMENT.join(ENTRY_NOTEBOOK).join(ENTRY))
        .where(ENTRY.c.student_id == student, COMMENT.c.cell_id == assignment.commented.get(key))
    )
    if not (id := db.scalar(theirs)):
        raise Conflict("Not saved: this answer is not graded yet.")
    db.execute(COMMENT.update().filter_by(id=id), {"manual_comment": comment or None})
    log(db, who, assignment.name, student, f"{key[1]}: comment")
