"""Our steps among those of nbgrader's `generate_assignment`."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor
from nbgrader.utils import find_all_files

from graders.authoring.leaks import leaks
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.notebook.bindings import bound_items
from graders.notebook.master import grade_id, ours, read_master
from graders.notebook.shipped_kit import kit_files

Resources = dict[str, Any]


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
        course = Course.of(self.parent.parent)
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
