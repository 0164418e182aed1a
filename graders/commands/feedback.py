"""`arbres feedback`."""

from pathlib import Path

from graders.actions.moving_grades import is_graded, standings_to_send
from graders.actions.wording import counted
from graders.commands.output import progress, say
from graders.commands.standings import refuse_other_language, say_who
from graders.course.folder import Course
from graders.course.hooks import call_hook
from graders.errors import ArbresError
from graders.grading.executors import in_parallel
from graders.records.windows import refuse_early_feedback, window_of
from graders.reports.feedback import Feedback
from graders.reports.lms_zips import write_zips

_WITHOUT_GRADE = {
    "not_graded": "Not graded, as the work or its checks have changed (run `arbres grade`)",
    "needs_review": "Not graded, as the submission needs review",
    "awaiting_mark": "Provisional, until the rest is marked in Formgrader",
}
_UPLOAD = {
    "Moodle": 'Upload it after the worksheet, with "Upload multiple feedback files in a zip".',
    "Canvas": 'Upload it with the assignment\'s "Re-upload submissions".',
}


def feedback(course: Course, assignment: str, is_early: bool = False) -> dict[str, list[Path]]:
    """Write every page, and return them by student."""
    refuse_other_language(course, assignment)
    if not is_early:
        refuse_early_feedback(course, assignment, "pass --now")
    with course.locked():
        writer = Feedback(course, assignment)
        if not is_graded(course, assignment):
            raise ArbresError(f"Nothing is graded yet: run `arbres grade {assignment}` first.")
        everyone = standings_to_send(course, assignment, say)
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
    zips = write_zips(course, assignment, everyone, pages, writer)
    for lms, archive in zips.written.items():
        say(f"For {lms}: {archive}")
        say(f"  {_UPLOAD[lms]}")
    if zips.may_be_groups:
        say(
            "  Some submissions are identical. If this is group work, do not upload it: it would "
            "reach the wrong students: collect again with --worksheet, then run this again."
        )
    for reason, students in zips.left_out.items():
        say(f"Not in the zip, so hand their pages back yourself: {', '.join(students)} ({reason}).")
    window = window_of(course, assignment)
    extended = window.deadlines.dates.extended
    if ahead := [s for s in handed_in if extended.get(s, window.now) > window.now]:
        say(f"The extension of {', '.join(ahead)} is not over: their page may give them answers.")
    say_who(everyone, _WITHOUT_GRADE)
    return pages
