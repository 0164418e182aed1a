"""Our tables. Format 1 had none, and format 2 made some of them as it needed them."""

from datetime import UTC

from alembic import op
from sqlalchemy import Column, MetaData, Table, inspect, select

from graders.store import journal
from graders.store.connection import has_table
from graders.store.facts import Event, new_key
from graders.store.schema import BY_HAND, LTI_ACCOUNT, LTI_SENT, MARKING, RUBRIC, STATE, TABLES

revision, down_revision = "1", None


def upgrade() -> None:
    db = op.get_bind()
    TABLES.create_all(db)
    db.execute(STATE.insert().values(id=1))
    if has_table(db, "arbres_log"):
        log = Table("arbres_log", MetaData(), autoload_with=db)
        for row in db.execute(select(log).order_by(log.c.id)).all():
            who, time = (row.assignment, row.student), row.time.replace(tzinfo=UTC)
            journal.insert(db, [Event(new_key(), *who, "change", row.who, row.change, time, {})])
        log.drop(db)
    _add_columns(LTI_ACCOUNT)
    _add_columns(LTI_SENT)
    _give_directions()
    _index_nbgraders_tables()


def _add_columns(table: Table) -> None:
    """Those that format 2 did not give it."""
    present = {column["name"] for column in inspect(op.get_bind()).get_columns(table.name)}
    for column in table.columns:
        if column.name not in present:
            op.add_column(table.name, Column(column.name, column.type))


def _index_nbgraders_tables() -> None:
    """Without these, reading one student's marks, or those that wait, goes through everyone's."""
    for name, indexed in {
        "notebook_of_entry": "submitted_notebook (assignment_id)",
        "grade_of_notebook": "grade (notebook_id)",
        "comment_of_notebook": "comment (notebook_id)",
        "grade_by_hand": f"grade (cell_id, needs_manual_grade, manual_score, extra_credit) "
        f"WHERE {BY_HAND}",
    }.items():
        op.execute(f"CREATE INDEX IF NOT EXISTS arbres_{name} ON {indexed}")


def _give_directions() -> None:
    """A mark counted from the maximum if all its rubric items took points away."""
    db = op.get_bind()
    points = {item.id: item.points for item in db.execute(select(RUBRIC))}
    for row in db.execute(select(MARKING)).all():
        if row.choice.get("deducts") is None:
            own = [points[item] for item in row.choice.get("items", ()) if item in points]
            choice = row.choice | {"deducts": min(own, default=0) < 0 and max(own) <= 0}
            db.execute(MARKING.update().filter_by(grade_id=row.grade_id).values(choice=choice))
