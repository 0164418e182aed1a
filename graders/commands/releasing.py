"""`arbres release` and `arbres handout`."""

from collections.abc import Sequence

from graders.actions.releasing import release_with_remarks
from graders.actions.wording import counted
from graders.authoring.giveaways import giveaway_warning
from graders.authoring.handout import fresh_release, is_outdated, write_handouts
from graders.authoring.own_handouts import are_outdated, write_own_handouts
from graders.commands.output import ask, say
from graders.course.folder import Course
from graders.store.supplies import supplied_by
from graders.store.variants import edition_of


def release_all(course: Course, assignments: Sequence[str], yes: bool = False) -> None:
    for assignment in assignments:
        course.sources(assignment)
    for assignment in assignments:
        remarks = release_with_remarks(course, assignment, say, say if yes else ask)
        if count := len(edition_of(course, assignment).values):
            way = f"open it in the service, or run `arbres handout {assignment} --each`"
            say(f"Released {assignment}, with {counted(count, 'variant')}: {way}.")
        else:
            folder = course.folder("release", assignment)
            say(f"Released {assignment}: hand out the folder {folder}")
        for remark in remarks:
            say(f"  {remark}")
        if is_outdated(course, assignment) or are_outdated(course, assignment):
            command = f"arbres handout {assignment}" + " --each" * bool(count)
            say(f"  Its handout is now out of date: run `{command}`.")


def hand_out(course: Course, assignment: str, each: bool = False) -> None:
    if each:
        fresh_release(course, assignment)
        folder, count = write_own_handouts(course, assignment)
        say(f"Wrote {counted(count, 'handout')} in {folder}: give each student only their own.")
    else:
        written = write_handouts(course, assignment)
        if len(written) > 1:
            say(f"{assignment} has {len(written)} notebooks: each is a handout that stands alone.")
        for path in written:
            say(f"Hand out the file {path} ({path.stat().st_size / 1000:,.0f} kB)")
    if course.config.Arbres.get("readable"):
        say("  What c.Arbres.readable names is not carried: students need their own copy.")
    if supplied := supplied_by(course, assignment):
        say(f"  {giveaway_warning(supplied)}")
