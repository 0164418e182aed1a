"""Applying the deadlines that Moodle gave, and saying so."""

from collections.abc import Mapping

from graders.commands.output import say
from graders.course.folder import Course
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.lms.moodle_status import Deadline
from graders.records.grade_changes import remember_grades


def follow_moodle(
    course: Course, assignment: str, newer: Mapping[str, Deadline] | None = None
) -> None:
    """Those that were collected, and any later ones in `newer`. The caller holds the lock."""
    remember_grades(course, assignment)
    moodle = MoodleDeadlines(course, assignment)
    moodle.take(newer or {}, may_shorten=False)
    moodle.apply()
    for remark in moodle.remarks:
        say(remark)
