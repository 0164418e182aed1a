"""Our steps among those of nbgrader's `generate_assignment`."""

from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor

from graders.authoring.leaks import Private, leaks
from graders.authoring.side_markers import refuse_marked_side_files, stubs_of_modules
from graders.authoring.stubs import Stubs
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import copied_files
from graders.judge.exercise import Exercise
from graders.judge.idle_bars import refuse_idle_bars
from graders.judge.like.refusals import refuse_unstated_draws
from graders.notebook.bindings import refuse_idle_checks
from graders.notebook.blocks import has_block, remove_blocks
from graders.notebook.judged_cells import judged_cells
from graders.notebook.master import grade_id, is_code_answer, read_master
from graders.notebook.modules import model_modules
from graders.notebook.ready_made import reference_files
from graders.notebook.shipped_kit import kit_files
from graders.notebook.solutions import Markers
from graders.notebook.used_content import used_content
from graders.notebook.variant_cells import is_values, without_values
from graders.store.secret import secret_of

Resources = dict[str, Any]


def _source_of(course: Course, resources: Resources) -> Path:
    names = resources["nbgrader"]
    return course.folder("source", names["assignment"]) / f"{names['notebook']}.ipynb"


class ClearAnswers(ClearSolutions):  # type: ignore[misc]
    """Removes the blocks of checks. Leaves the stub in a cell's own metadata, or the course's
    `code_stub`, or else one in the course's language."""

    code_stub: dict[str, str]

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course = Course.of(self.parent.parent)
        judged = judged_cells(course, _source_of(course, resources), remove_blocks(nb), True)
        for cell in filter(is_values, nb.cells):
            cell.source = without_values(cell.source, course.words)
        given = {name for section in self.section_names() for name in self.config[section]}
        self._judged, self._markers = judged, Markers.of(course.config)
        has_own = "code_stub" in given and (judged.own.tests or not judged.declared)
        own = self.code_stub["python"] if has_own else ""
        self._stubs = Stubs(course.words, own)
        if "text_stub" not in given:
            self.text_stub = course.words("stub.text")
        done: tuple[NotebookNode, Resources] = super().preprocess(nb, resources)
        return done

    def preprocess_cell(
        self, cell: NotebookNode, resources: Resources, cell_index: int
    ) -> tuple[NotebookNode, Resources]:
        usual = self._stubs.own or self._stubs.words("stub.code", name=grade_id(cell))
        self.code_stub = {**self.code_stub, "python": usual}
        try:
            if is_code_answer(cell) and resources["language"] == "python":
                stub = partial(self._stubs.in_cell, cell, self._judged.of(grade_id(cell)))
                cell.source = self._markers.hollowed(cell.source, stub)
                return cell, resources
            cleared: tuple[NotebookNode, Resources] = super().preprocess_cell(
                cell, resources, cell_index
            )
        except (RuntimeError, ValueError) as error:
            raise ArbresError(
                f"Mend the solution markers of cell {grade_id(cell) or cell_index + 1}: {error}"
            ) from error
        return cleared


class AddKitAndRefuseLeaks(NbGraderPreprocessor):  # type: ignore[misc]
    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course = Course.of(self.parent.parent)
        names = resources["nbgrader"]
        source = course.folder("source", names["assignment"])
        master = read_master(path := _source_of(course, resources))
        refuse_marked_side_files(course, names["assignment"], "source")
        if any(map(has_block, nb.cells)):
            raise ArbresError(
                f"{names['assignment']} was not released: it has ### BEGIN CHECKS blocks, which "
                "nbgrader by itself would hand out. Call use_arbres(c) in nbgrader_config.py."
            )
        judged = judged_cells(course, path, master, runs_source=True)
        refuse_idle_checks(master, course.root, names["assignment"], judged.own.tests)
        kit = kit_files(course, names["assignment"]) | stubs_of_modules(course, names["assignment"])
        copied = copied_files(source, [*course.directory.ignore, "*.ipynb"])
        files = {str(path.relative_to(source)): path.read_bytes() for path in copied} | kit
        refuse_idle_bars([item for item in judged.declared if isinstance(item, Exercise)])
        refuse_unstated_draws([*judged.declared], "\n".join(cell.source for cell in nb.cells))
        references = reference_files(used_content(course, names["assignment"], [master]))
        hidden = Private(
            master, model_modules(course, names["assignment"]), references, secret_of(course)
        )
        for leak in leaks(hidden, nb, files, judged, course.words):
            raise ArbresError(f"{names['assignment']} was not released: {leak}.")
        resources.setdefault("outputs", {}).update(kit)
        return nb, resources
