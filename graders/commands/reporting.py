"""`arbres report`."""

from graders.commands.output import say
from graders.course.folder import Course
from graders.reports.class_report import write_report


def report(course: Course, assignment: str) -> None:
    with course.locked():
        path = write_report(course, assignment)
    say(f"Open the class report: {path}")
