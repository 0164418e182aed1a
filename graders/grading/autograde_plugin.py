"""What makes `nbgrader autograde` and Formgrader's button grade as `arbres grade` does."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException

from graders.course.folder import Course
from graders.course.selection import selected_assignments
from graders.course.stock_settings import unapplied_notice
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan
from graders.grading.examiner import Examiner
from graders.grading.model_check import ModelCache
from graders.grading.one_submission import Graded
from graders.grading.recorder import Recorder, Work
from graders.records.grade_changes import remember_grades

Resources = dict[str, Any]

_SETTINGS = {
    "--no-sandbox": "c.Arbres.sandbox = False",
    "--ignore-model": "c.Arbres.ignore_model = True",
}


class SandboxedGrading(NotebookExporter):
    """Stands in for all of Autograde's steps, and grades as `arbres grade` does.

    Our own Autograde calls `grade`. nbgrader's asks twice for each notebook of a submission, and
    the first request grades the submission.
    """

    def __init__(self, **options: Any) -> None:
        """The models are graded now: from here on, nbgrader deletes the folders that it redoes."""
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self._course = course = Course.of(self.parent)
        self._last: tuple[str, str] | None = None
        if said := unapplied_notice(course.config):
            self.log.warning("%s", said)
        with self._in_nbgraders_words():
            self._examiners = {
                assignment: self._prepared(course, assignment)
                for assignment in selected_assignments(course)
                if course.students("submitted", assignment)
            }

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: Resources, **_: Any
    ) -> tuple[str, Resources]:
        assignment, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        notebook = self._course.folder("autograded", assignment, student) / Path(filename).name
        if not notebook.exists() or self._last != (assignment, student):
            self.grade(assignment, [student], self.parent.force, hooks=False)  # type: ignore[union-attr]
            self._last = assignment, student
        return notebook.read_text("utf-8"), {**resources, "output_extension": ".ipynb"}

    def grade(
        self, assignment: str, students: Sequence[str], force: bool, hooks: bool = True
    ) -> list[str]:
        """Returns the students whose folder was written."""
        examiner = self._examiners[assignment]

        def run(work: Iterator[Work], _: int) -> Iterator[Graded]:
            # In this process, as JupyterLab must not be forked.
            for submission, files, variant in work:
                self.log.info("Autograding %s of %s", assignment, submission.student)
                yield examiner.grade(submission.student, files, variant)

        with self._in_nbgraders_words():
            with self._course.locked():
                remember_grades(self._course, assignment)
            recorder = Recorder(self._course, examiner.plan, retries=True, hooks=hooks)
            done = recorder.record(students, run, force)
        for result, is_redone in ((each.result, each.redone) for each in done):
            if not is_redone:
                self.log.info("Skipping %s of %s, which is up to date", assignment, result.student)
            elif result.cause:
                self.log.warning("%s needs review: %s", result.student, result.cause.english)
        return [each.result.student for each in done if each.redone]

    def _prepared(self, course: Course, assignment: str) -> Examiner:
        plan = load_plan(course, assignment, course.confined)
        cache = ModelCache(course, plan)
        examiner = Examiner(plan, course.ignores_model, cache.read())
        weakref.finalize(self, examiner.close)
        cache.write(outcome := examiner.model())
        for remark in filter(None, (outcome.problem, outcome.note)):
            self.log.warning("%s", remark)
        return examiner

    @contextmanager
    def _in_nbgraders_words(self) -> Iterator[None]:
        try:
            yield
        except ArbresError as error:
            message = str(error)
            for flag, setting in _SETTINGS.items():
                message = message.replace(f"pass {flag}", f"set {setting}, as {flag} does")
            self.parent.log.error("%s", message)  # type: ignore[union-attr]
            raise NbGraderException(message) from error
