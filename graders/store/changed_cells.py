"""Adding and removing cells once an assignment has submissions, which nbgrader refuses to do."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils

from graders.errors import ArbresError
from graders.notebook.master import grade_id

_KINDS = {
    api.GradeCell: utils.is_grade,
    api.SolutionCell: utils.is_solution,
    api.TaskCell: utils.is_task,
    api.SourceCell: lambda cell: any(
        test(cell) for test in (utils.is_grade, utils.is_solution, utils.is_task, utils.is_locked)
    ),
}


def make_room(db: Any, assignment: Any, notebooks: Mapping[str, NotebookNode]) -> None:
    """Give the gradebook the cells of `notebooks`, by name, for nbgrader to fill in.

    The cells that stay keep their marks and comments. One that has any is not removed."""
    known = {saved.name: saved for saved in assignment.notebooks}
    for name in sorted({*known} - {*notebooks}):
        _remove_notebook(db, known[name])
    for name, notebook in notebooks.items():
        if (saved := known.get(name)) is None:
            db.add(saved := api.Notebook(name=name, assignment_id=assignment.id))
            saved.kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
            for submission in assignment.submissions:
                db.add(api.SubmittedNotebook(notebook=saved, assignment=submission))
            db.flush()
        wanted = {
            (kind, grade_id(cell)): cell
            for kind, is_one in _KINDS.items()
            for cell in filter(is_one, notebook.cells)
        }
        for row in _cells(saved):
            if wanted.pop((type(row), row.name), None) is None:
                _remove_cell(db, row)
        for (kind, _), cell in wanted.items():
            _add_cell(db, saved, kind, cell)
    db.commit()


def _cells(notebook: Any) -> list[Any]:
    graded = [*notebook.grade_cells, *notebook.task_cells]
    return [*graded, *notebook.solution_cells, *notebook.source_cells]


def _add_cell(db: Any, notebook: Any, kind: Any, cell: NotebookNode) -> None:
    row = kind(id=api.new_uuid(), name=grade_id(cell), notebook_id=notebook.id)
    if kind is not api.SolutionCell:
        row.cell_type = cell.cell_type
    if kind in (api.GradeCell, api.TaskCell):
        row.max_score = float(cell.metadata.nbgrader.points)
    db.add(row)
    db.flush()
    for table in _tables_of(row):
        db.add_all(table(cell_id=row.id, notebook_id=own.id) for own in notebook.submissions)


def _remove_cell(db: Any, row: Any) -> None:
    for table in _tables_of(row):
        for given in db.query(table).filter_by(cell_id=row.id).all():
            if _is_manual(given):
                raise ArbresError(
                    f"{row.assignment.name} was not released: the cell {row.name} is gone from "
                    f"the source, but {given.student.id} has a mark or a comment on it. Put the "
                    "cell back, or first clear its marks and comments."
                )
            db.delete(given)
    db.delete(row)


def _remove_notebook(db: Any, notebook: Any) -> None:
    for row in _cells(notebook):
        _remove_cell(db, row)
    for row in (*notebook.submissions, notebook):
        db.delete(row)


def _tables_of(row: Any) -> Iterator[Any]:
    """Those that hold a row for this cell in each submission."""
    if isinstance(row, (api.GradeCell, api.TaskCell)):
        yield api.Grade
    if isinstance(row, (api.SolutionCell, api.TaskCell)):
        yield api.Comment


def _is_manual(given: Any) -> bool:
    if isinstance(given, api.Comment):
        return bool(given.manual_comment)
    return given.manual_score is not None or bool(given.extra_credit)
