"""`arbres release`."""

from collections.abc import Sequence

from graders.authoring.release import giveaway_warning, release
from graders.commands.output import say
from graders.commands.standings import following
from graders.course.folder import Course


def release_all(course: Course, assignments: Sequence[str]) -> None:
    for assignment in assignments:
        course.sources(assignment)
    for assignment in assignments:
        with following(course, assignment):
            supplied = release(course, assignment)
        say(f"Released {assignment}: hand out the folder {course.folder('release', assignment)}")
        if supplied:
            say(f"  {giveaway_warning(supplied)}")
