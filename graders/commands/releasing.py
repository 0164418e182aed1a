"""`arbres release` and `arbres handout`."""

from collections.abc import Sequence

from graders.actions.releasing import release_with_remarks
from graders.authoring.giveaways import giveaway_warning, supplied_by
from graders.authoring.handout import is_outdated, write_handouts
from graders.commands.output import say
from graders.course.folder import Course


def release_all(course: Course, assignments: Sequence[str]) -> None:
    for assignment in assignments:
        course.sources(assignment)
    for assignment in assignments:
        remarks = release_with_remarks(course, assignment, say)
        say(f"Released {assignment}: hand out the folder {course.folder('release', assignment)}")
        for remark in remarks:
            say(f"  {remark}")
        if is_outdated(course, assignment):
            say(f"  Its handout is now out of date: run `arbres handout {assignment}`.")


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
