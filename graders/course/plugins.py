"""What `settings.use_arbres` plugs into nbgrader."""

import weakref
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters.base import NbGraderException
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor
from nbgrader.utils import find_all_files

from graders.course.batch import Grader
from graders.course.course import Course
from graders.course.gradebook import store
from graders.course.kit import kit_files
from graders.course.leaks import leaks
from graders.course.master import bound_items, grade_id, ours, read_master
from graders.course.plan import load_plan
from graders.course.results import read_result
from graders.errors import ArbresError

Resources = dict[str, Any]


def course_of(converter: Any) -> Course:
    """The course that one of nbgrader's converters works on."""
    return Course(converter.config, converter.coursedir)


class ClearAnswers(ClearSolutions):  # type: ignore[misc]
    """Leaves a French stub that names its exercise, or the stub in the cell's own metadata."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: Resources, cell_index: int
    ) -> tuple[NotebookNode, Resources]:
        usual = f'# À compléter\nraise NotImplementedError("{grade_id(cell)} : à compléter")'
        self.code_stub = {**self.code_stub, "python": ours(cell, "stub") or usual}  # type: ignore[has-type]
        try:
            cleared: tuple[NotebookNode, Resources] = super().preprocess_cell(
                cell, resources, cell_index
            )
        except RuntimeError as error:
            raise ArbresError(
                f"Mend the solution markers of cell {grade_id(cell) or cell_index + 1}: {error}"
            ) from error
        return cleared


class AddKitAndRefuseLeaks(NbGraderPreprocessor):  # type: ignore[misc]
    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course = course_of(self.parent.parent)
        names = resources["nbgrader"]
        source = course.folder("source", names["assignment"])
        master = read_master(source / f"{names['notebook']}.ipynb")
        kit = kit_files(source, course.root)
        copied = map(Path, find_all_files(str(source), [*course.directory.ignore, "*.ipynb"]))
        files = {str(path.relative_to(source)): path.read_bytes() for path in copied} | kit
        for leak in leaks(master, nb, files, bound_items(master, course.root), course.secret):
            raise ArbresError(f"{names['assignment']} was not released: {leak}.")
        resources.setdefault("outputs", {}).update(kit)
        return nb, resources


class SandboxedGrading(NotebookExporter):
    """Stands in for all of Autograde's steps, and grades as `arbres grade` does.

    nbgrader asks twice for each notebook of a submission. The first request grades the submission.
    """

    _grader: Grader | None = None

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: Resources, **_: Any
    ) -> tuple[str, Resources]:
        assignment, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        course = course_of(self.parent)
        try:
            if self._grader is None or self._grader.plan.assignment != assignment:
                self._grader = Grader(course, load_plan(course, assignment, course.confined))
                weakref.finalize(self, self._grader.close)
            folder = self._grader.folder(student)
            copy = folder / Path(filename).name
            if not copy.exists() or not self._grader.is_fresh(student, read_result(folder)):
                with course.locked():
                    result = self._grader.grade(student)
                    store(course, assignment, [result])
                if result.cause:
                    self.log.warning("%s needs review: %s", student, result.cause.english)
        except ArbresError as error:
            raise NbGraderException(str(error).replace("pass --no-sandbox", _SETTING)) from error
        return copy.read_text("utf-8"), {**resources, "output_extension": ".ipynb"}


_SETTING = "set c.Arbres.sandbox = False, as --no-sandbox does for `arbres grade`"
