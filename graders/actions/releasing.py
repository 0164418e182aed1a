"""Releasing an assignment, and following what that does to marks and grades."""

from graders.actions.moving_grades import following
from graders.actions.wording import Say
from graders.authoring.giveaways import giveaway_warning
from graders.authoring.release import Ask, release
from graders.course.folder import Course
from graders.store.changed_points import RELEASE
from graders.store.events import changes
from graders.store.ledger import reading


def release_with_remarks(course: Course, assignment: str, say: Say, ask: Ask) -> list[str]:
    """Return what became of the marks, and what the release gives away."""
    logged = _logged_by_releases(course, assignment)
    with following(course, assignment, say):
        supplied = release(course, assignment, ask)
    remarks = _logged_by_releases(course, assignment)[len(logged) :]
    return [*remarks, giveaway_warning(supplied)] if supplied else remarks


def _logged_by_releases(course: Course, assignment: str) -> list[str]:
    """What became of the marks at each change of points, the oldest first."""
    with reading(course) as db:
        return [line.change for line in changes(db, assignment, "") if line.who == RELEASE][::-1]
