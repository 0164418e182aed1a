"""Our steps among those of nbgrader's `generate_assignment`."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions, NbGraderPreprocessor

from graders.authoring.leaks import leaks
from graders.authoring.side_markers import copied_files, refuse_marked_side_files
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.judge.exercise import Exercise, is_value
from graders.judge.idle_bars import refuse_idle_bars
from graders.notebook import syntax
from graders.notebook.bindings import bound_items, refuse_idle_checks
from graders.notebook.master import grade_id, ours, read_master
from graders.notebook.ready_made import reference_files
from graders.notebook.shipped_kit import kit_files
from graders.notebook.used_content import used_content
from graders.store.secret import secret_of

Resources = dict[str, Any]


class ClearAnswers(ClearSolutions):  # type: ignore[misc]
    """Leaves a stub in the course's language, or the stub in the cell's own metadata."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        course = Course.of(self.parent.parent)
        items = bound_items(nb, course.root, resources["nbgrader"]["assignment"]).values()
        self._words = course.words
        self._questions = {item.name for item in items if is_value(item)}
        self._variables = {item.name for item in items if isinstance(item, Exercise)}
        if not any("text_stub" in self.config[name] for name in self.section_names()):
            self.text_stub = self._words("stub.text")
        done: tuple[NotebookNode, Resources] = super().preprocess(nb, resources)
        return done

    def _stub(self, cell: NotebookNode) -> str:
        name, given = grade_id(cell), str(ours(cell, "stub") or "")
        if name not in self._questions:
            return given or self._words("stub.code", name=name)
        # A copied cell keeps the stub of the original, which sets another variable.
        sets = {variable for s in syntax.statements(given) for variable in syntax.bound(s)}
        usual = "stub.variable" if name in self._variables else "stub.question"
        return given if given and sets <= {name} else self._words(usual, name=name)

    def preprocess_cell(
        self, cell: NotebookNode, resources: Resources, cell_index: int
    ) -> tuple[NotebookNode, Resources]:
        self.code_stub = {**self.code_stub, "python": self._stub(cell)}  # type: ignore[has-type]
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
        refuse_marked_side_files(course, names["assignment"], "source")
        refuse_idle_checks(master, course.root, names["assignment"])
        kit = kit_files(course, names["assignment"])
        copied = copied_files(source, [*course.directory.ignore, "*.ipynb"])
        files = {str(path.relative_to(source)): path.read_bytes() for path in copied} | kit
        items = bound_items(master, course.root, names["assignment"])
        refuse_idle_bars([item for item in items.values() if isinstance(item, Exercise)])
        references = reference_files(used_content(course, names["assignment"], [master]))
        for leak in leaks(master, nb, files, items, references, secret_of(course), course.words):
            raise ArbresError(f"{names['assignment']} was not released: {leak}.")
        resources.setdefault("outputs", {}).update(kit)
        return nb, resources
