"""Making a gradebook, and migrating a stored course. Alembic is imported only for these."""

from collections.abc import Callable
from importlib.resources import files

from nbgrader import api
from sqlalchemy import Connection, select

from graders.course.folder import Course
from graders.store import backing_up, journal
from graders.store.connection import has_table, is_sqlite, transaction
from graders.store.postgresql import add_unnamed_course
from graders.store.schema import NBGRADERS_VERSION, REVISION, TABLES, VERSION

_REVISION = select(VERSION)


def make_tables(db: Connection) -> None:
    """nbgrader's and ours, empty."""
    api.Base.metadata.create_all(db)
    TABLES.create_all(db)


def is_migrated(db: Connection) -> bool:
    return has_table(db, VERSION.name) and db.scalar(_REVISION) == REVISION


def upgrade(course: Course, db: Connection, backs_up: bool) -> None:
    """One transaction follows a backup, so after a kill the next command starts again."""
    from alembic import command
    from alembic.config import Config

    with course.lock("backups"):
        if is_migrated(db):
            return  # another process has just done it
        if (is_stored := has_table(db, "assignment")) and backs_up:
            backing_up.set_aside(course, "before upgrading")
        afterwards: list[Callable[[], None]] = []
        config = Config(attributes={"db": db, "course": course, "afterwards": afterwards})
        location = str(files("graders.store") / "migrations")
        config.set_main_option("script_location", location.replace("%", "%%"))
        with transaction(db):
            if not is_stored:
                make_nbgraders_tables(db)
            if not is_sqlite(db):
                add_unnamed_course(db)
            command.upgrade(config, REVISION)
        journal.catch_up(course, db)
        for step in afterwards:
            step()
        if is_stored and backs_up:
            backing_up.start_afresh(course, "upgraded")


def make_nbgraders_tables(db: Connection) -> None:
    """As nbgrader does, but without the seconds that it takes to ask a subprocess for a version."""
    from alembic.script import ScriptDirectory

    api.Base.metadata.create_all(db)
    if not has_table(db, NBGRADERS_VERSION.name):
        NBGRADERS_VERSION.create(db)
        head = ScriptDirectory(str(files("nbgrader") / "alembic")).get_current_head()
        db.execute(NBGRADERS_VERSION.insert().values(version_num=head))
