"""`arbres feedback`."""

from pathlib import Path

from graders.commands.output import counted, progress, say
from graders.commands.standings import say_who, standings_to_send
from graders.course.folder import Course
from graders.course.hooks import call_hook
from graders.errors import ArbresError
from graders.grading.executors import in_parallel
from graders.reports.feedback import Feedback
from graders.reports.moodle_zip import write_moodle_zip

_WITHOUT_GRADE = {
    "not_graded": "Not graded, as the work or its checks have changed (run `arbres grade`)",
    "needs_review": "Not graded, as the submission needs review",
    "awaiting_mark": "Provisional, until the rest is marked in Formgrader",
}


def feedback(course: Course, assignment: str) -> dict[str, list[Path]]:
    """Write every page, and return them by student."""
    writer = Feedback(course, assignment)
    if not course.students("autograded", assignment):
        raise ArbresError(f"Nothing is graded yet: run `arbres grade {assignment}` first.")
    with course.locked():
        everyone = standings_to_send(course, assignment)
        handed_in = [standing.student for standing in everyone if standing.handed_in]
        for student in handed_in:
            call_hook(course, "GenerateFeedback", "pre", assignment, student)
        with in_parallel(lambda s: (s.student, writer.write(s)), everyone) as written:
            pages = dict(sorted(progress(written, len(everyone), "Writing")))
    for student in handed_in:
        course.share(course.folder("feedback", assignment, student))
        call_hook(course, "GenerateFeedback", "post", assignment, student)
    where = course.folder("feedback", assignment, "STUDENT")
    say(f"Wrote {counted(sum(map(len, pages.values())), 'page')} in {where}.")
    if archive := write_moodle_zip(course, assignment, pages):
        say(f"For Moodle: {archive}")
    say_who(everyone, _WITHOUT_GRADE)
    return pages
