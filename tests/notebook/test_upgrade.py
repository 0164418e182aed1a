"""A course that an earlier arbres stored keeps its declarations."""

import nbformat
import pytest

from graders.authoring.new_course import create_course
from graders.course.folder import Course
from graders.notebook.bindings import bound_items
from graders.notebook.upgrade import upgrade_declarations


@pytest.fixture
def trees(tmp_path):
    create_course(tmp_path)
    return Course.open(tmp_path)


def test_the_ready_made_course_needs_no_change(trees):
    assert upgrade_declarations(trees) == []


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_notebook_that_dropped_the_drawings_keeps_its_bindings(trees, has_metadata):
    notebook = nbformat.read(path := trees.root / "source/tp1/tp1.ipynb", 4)
    before = bound_items(notebook, trees.root, "tp1")
    for cell in notebook.cells:
        cell.source = cell.source.replace("from arbres_kit import tp1 as dessins", "")
        if not has_metadata:
            cell.metadata.pop("arbres", None)
    nbformat.write(notebook, path)
    assert upgrade_declarations(trees) == [trees.root / "exercises/tp1.py"]
    assert bound_items(notebook, trees.root, "tp1") == before
    assert upgrade_declarations(trees) == []


def test_a_copied_declaration_gets_the_new_import_and_does_not_look_edited(trees):
    (path := trees.root / "exercises/tp1.py").parent.mkdir()
    path.write_bytes(b"from graders.student.plain import TOLERANCE\r\nEXERCISES = []\r\n")
    written = path.stat().st_mtime_ns
    upgrade_declarations(trees)
    assert path.read_bytes() == b"from graders.kit.plain import TOLERANCE\r\nEXERCISES = []\r\n"
    assert path.stat().st_mtime_ns == written
