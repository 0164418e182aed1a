"""Generate and Autograde, as buttons and as commands. nbgrader's own delete before they write."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any

from nbgrader import converters
from nbgrader.converters.base import NbGraderException

from graders.authoring.giveaways import giveaway_warning
from graders.authoring.release import marks_following_points, release, render
from graders.course.folder import Course
from graders.course.selection import selected_assignments, selected_work
from graders.errors import ArbresError
from graders.formgrader.upkeep import upkeep


class GenerateAssignment(converters.GenerateAssignment):  # type: ignore[misc]
    def start(self) -> None:
        whole = not self.no_database and self.coursedir.notebook_id == "*"
        with _logging_refusals(self), upkeep(course := Course.of(self)):
            for assignment in selected_assignments(course):
                if not whole:
                    render(course, assignment)  # a refusal comes before anything is deleted
                elif course.folder("release", assignment).exists() and not self.force:
                    self.log.info("Skipping existing assignment: %s", assignment)
                elif supplied := release(course, assignment):
                    self.log.warning("%s", giveaway_warning(supplied))
        if self.no_database:
            super().start()
        elif not whole:
            with _logging_refusals(self), course.locked(), ExitStack() as following:
                for assignment in selected_assignments(course):
                    following.enter_context(marks_following_points(course, assignment))
                super().start()


class Autograde(converters.Autograde):  # type: ignore[misc]
    def start(self) -> None:
        if not hasattr(self.exporter_class, "grade"):  # the course has named one of its own
            super().start()
            return
        with _logging_refusals(self), upkeep(course := Course.of(self)):
            work = selected_work(course, "submitted")
            grading = self.exporter_class(parent=self, config=self.config)
            for assignment, theirs in groupby(work, lambda each: each[0]):
                students = [student for _, student in theirs]
                for student in grading.grade(assignment, students, self.force):
                    self.set_permissions(assignment, student)


@contextmanager
def _logging_refusals(converter: Any) -> Iterator[None]:
    try:
        yield
    except (ArbresError, OSError) as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from error
