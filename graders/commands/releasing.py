"""`arbres release` and `arbres handout`."""

from collections.abc import Sequence

from graders.authoring.giveaways import giveaway_warning, supplied_by
from graders.authoring.handout import is_outdated, write_handouts
from graders.authoring.release import release
from graders.commands.output import say
from graders.commands.standings import following
from graders.course.folder import Course
from graders.store.changed_points import RELEASE
from graders.store.events import changes
from graders.store.ledger import reading


def release_all(course: Course, assignments: Sequence[str]) -> None:
    for assignment in assignments:
        course.sources(assignment)
    for assignment in assignments:
        logged = _logged_by_releases(course, assignment)
        with following(course, assignment):
            supplied = release(course, assignment)
        say(f"Released {assignment}: hand out the folder {course.folder('release', assignment)}")
        for change in _logged_by_releases(course, assignment)[len(logged) :]:
            say(f"  {change}")
        if supplied:
            say(f"  {giveaway_warning(supplied)}")
        if is_outdated(course, assignment):
            say(f"  Its handout is now out of date: run `arbres handout {assignment}`.")


def _logged_by_releases(course: Course, assignment: str) -> list[str]:
    """What became of the marks at each change of points, the oldest first."""
    with reading(course) as db:
        return [line.change for line in changes(db, assignment, "") if line.who == RELEASE][::-1]


def hand_out(course: Course, assignment: str) -> None:
    written = write_handouts(course, assignment)
    if len(written) > 1:
        say(f"{assignment} has {len(written)} notebooks: each is a handout that stands alone.")
    for path in written:
        say(f"Hand out the file {path} ({path.stat().st_size / 1000:,.0f} kB)")
    if course.config.Arbres.get("readable"):
        say("  What c.Arbres.readable names is not carried: students need their own copy.")
    if supplied := supplied_by(course, assignment):
        say(f"  {giveaway_warning(supplied)}")
