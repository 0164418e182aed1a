"""What `arbres` does around a change, for one that is made through nbgrader."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.feedback_zips import drop_outdated_zips, feedback_zips
from graders.records.standing import standings
from graders.store.backing_up import back_up_soon


@contextmanager
def upkeep(course: Course) -> Iterator[None]:
    """It never stands in the way: the next `arbres` command does it too, and reports any fault."""
    if course.directory.groupshared:  # colleagues must be able to add to the ledger's files
        os.umask(os.umask(0) & ~0o070)
    yield
    tidy_up(course, "in Formgrader or nbgrader")


def tidy_up(course: Course, occasion: str) -> None:
    _drop_zips(course)
    back_up_soon(course, occasion)


def _drop_zips(course: Course) -> None:
    for assignment in course.assignments():
        if feedback_zips(course, assignment):
            with suppress(ArbresError, OSError), course.locked():
                drop_outdated_zips(course, assignment, standings(course, assignment))
