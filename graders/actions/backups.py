"""The backups that are taken around an action."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from graders.actions.wording import Say
from graders.course.folder import Course
from graders.course.layout import BACKUPS
from graders.store.backing_up import back_up
from graders.store.connection import Unavailable
from graders.store.ledger import reading


@contextmanager
def backed_up(course: Course, command: str, say: Say) -> Iterator[Course]:
    """Around an action that writes or sends grades: Formgrader's changes, then its own."""
    with reading(course), suppress(OSError, Unavailable):  # said once, below
        back_up(course, f"before {command}")
    yield course
    try:
        back_up(course, command)
    except (OSError, Unavailable) as error:
        cause = getattr(error, "cause", error)
        say(f"No backup could be taken in {course.root / BACKUPS}: {cause}.")
