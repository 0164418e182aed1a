"""The release as one file: it works in an empty folder, and is graded like the release."""

import copy
import json
import random
import shutil
from contextlib import contextmanager

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.validator import Validator

from graders.authoring.handout import handout, handouts, write_handouts
from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.notebook.model_answers import filled
from graders.notebook.submitted_cells import read_cells
from tests import ordinary
from tests.support import Grading, arbres, as_bytes, configure, confined, model, refusal

WRONG = {"sce": "def sce(valeurs):\n    return sum(valeurs)"}


def parsed(content):
    return nbformat.reads(content.decode(), 4)


@pytest.fixture(scope="module")
def tp1(released):
    return parsed(handout(Course.open(released("tp1")), "tp1"))


@pytest.fixture(scope="module")
def plain(released):
    return nbformat.read(released("tp1") / "release/tp1/tp1.ipynb", 4)


def stripped(notebook):
    cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in notebook.cells]
    return {"cells": cells}


def saved_by_colab(notebook):
    cells = [
        {
            "cell_type": cell.cell_type,
            "source": cell.source.splitlines(keepends=True),
            "metadata": cell.metadata | {"id": f"Zx{place}"},
        }
        for place, cell in enumerate(notebook.cells)
    ]
    metadata = {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}}
    return {"nbformat": 4, "nbformat_minor": 0, "metadata": metadata, "cells": cells}


@pytest.mark.parametrize(
    ("saved", "name", "repairs"),
    [
        (copy.copy, "tp1.ipynb", []),
        (saved_by_colab, "tp1.ipynb", []),
        (stripped, "Copie de tp1.ipynb", ["renamed", "unlabelled"]),
    ],
)
def test_it_is_graded_like_the_release(grade, tp1, plain, saved, name, repairs):
    ours, usual = (grade.files({name: saved(filled(nb, model() | WRONG))}) for nb in (tp1, plain))
    assert ours.result.score == usual.result.score == 16
    assert ours.result.exercises == usual.result.exercises
    assert [notice.kind for notice in ours.result.repairs] == repairs
    assert ours.files == usual.files


def test_an_untouched_handout_is_no_second_attempt(grade, tp1, plain):
    result = grade.files({"tp1.ipynb": tp1, "mine.ipynb": filled(plain, model())}).result
    assert result.score == 20


@pytest.mark.parametrize(
    "tampered",
    [
        lambda text: text.replace('"autograde"', '"never"'),
        lambda text: text.replace("import atexit", "import atexit ("),
        lambda text: text[:-5000],
        lambda text: f"{text[:-5000]}\n{text[-5000:]}",
        lambda text: text[:-2] + "A" * 10**6 + '")',
        lambda text: text.replace("= _arbres_unpack(", "= _arbres_unpack(\n    ")[:-1] + ",\n)",
        lambda text: text.removeprefix("# "),
    ],
    ids=["ungated", "broken", "cut", "split", "huge", "formatted", "heading"],
)
def test_the_folded_cell_is_dropped_in_any_state_but_not_the_work_in_it(tp1, plain, tampered):
    def read(notebook):
        return read_cells("", as_bytes(notebook), "python3")[0]

    notebook = copy.deepcopy(tp1)
    notebook.cells[1].source = tampered(notebook.cells[1].source)
    assert read(notebook) == read(plain)
    notebook.cells[1].source = f"import math\n{notebook.cells[1].source}\n{WRONG['sce']}"
    own, *others = read(notebook)
    assert own.source.split() == f"import math {WRONG['sce']}".split()
    assert others == read(plain)


def test_the_command_writes_it_and_refuses_a_missing_stale_or_leaking_release(course, tp1):
    assert "handouts/tp1.ipynb" in arbres(course, "handout", "tp1")
    written = (course / "handouts/tp1.ipynb").read_bytes()
    assert parsed(written) == tp1
    nbformat.validate(tp1)
    assert "/handouts/" in (course / ".gitignore").read_text()
    assert "run `arbres release tp2` first" in refusal(course, "handout", "tp2")
    assert "Unknown assignment" in refusal(course, "handout", "../tp1")
    for step, cause in (("release", r"out of date \(key.py differs"), ("source", "model answer")):
        (course / step / "tp1/key.py").write_text(model()["etape_adaboost"])
        with pytest.raises(ArbresError, match=cause):
            write_handouts(Course.open(course), "tp1")
    assert (course / "handouts/tp1.ipynb").read_bytes() == written


@contextmanager
def kernel(folder):
    """Gives a function that runs a cell in a real kernel, and returns its outputs as text."""
    client = NotebookClient(new_notebook(), allow_errors=True)

    def run(source):
        client.nb.cells = [new_code_cell(source)]
        return json.dumps(client.execute_cell(client.nb.cells[0], 0).outputs, ensure_ascii=False)

    with client.setup_kernel(cwd=str(folder)):
        yield run


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.long
def test_it_checks_and_draws_with_its_own_kit_whatever_lies_around(released, tp1, tmp_path):
    fill(tmp_path, {"arbres_kit/__init__.py": b"stale = True"})
    other = parsed(handout(Course.open(released("tp2")), "tp2"))
    loader, tools, *rest = code_of(filled(tp1, model()))
    with kernel(tmp_path) as run:
        assert "d'abord la cellule repliée" in run(tools)
        assert "True" in run("import arbres_kit; arbres_kit.stale")
        assert '"error"' not in "".join(map(run, code_of(other)[:2]))
        hooks = run(count := "print(sum(map(len, get_ipython().events.callbacks.values())))")
        assert "d'abord la cellule repliée" in run(tools)
        assert "Le TP est prêt" in run(loader)
        assert run(count) == hooks
        outputs = [run(cell) for cell in (loader, tools, *rest)]
        damaged = run(loader[:-5000] + '")')
    assert [output for output in outputs if '"error"' in output] == []
    assert sum("réussit les" in output for output in outputs) == 5
    assert sum("image/png" in output for output in outputs) == 4
    assert "abîmée" in damaged and len(damaged) < 1000
    assert [path.name for path in tmp_path.iterdir()] == ["arbres_kit"]


def test_validate_finds_no_locked_cell_changed(tp1):
    assert Validator()._get_changed_cells(tp1) == []


CELLS = [
    "from helper import FACTOR",
    ordinary.answer(
        """
        def total():
            ### BEGIN SOLUTION
            return FACTOR * int(open("data/é t.txt").read())
            ### END SOLUTION
        """
    ),
    ordinary.check("assert total() == 42"),
]
FILES = {"helper.py": b"FACTOR = 2", "data/é t.txt": b"21"}


def english_course(root, notebooks=CELLS, files=FILES):
    settings = ("c.Arbres.language = 'en'", f"c.Arbres.sandbox = {confined()}")
    ordinary.make(root, notebooks, *settings, files=files)
    release(course := Course.open(root), ordinary.TP)
    return course


@pytest.mark.long
def test_side_files_are_unpacked_and_only_a_handout_s_own_are_replaced(tmp_path):
    first, second = (
        code_of(parsed(handout(english_course(tmp_path / name, files=FILES | more), "ps")))
        for name, more in (("a", {}), ("b", {"helper.py": b"FACTOR = 3", "data/é t.txt": b"5"}))
    )
    (home := tmp_path / "home").mkdir()
    with kernel(home) as run:
        assert "Run the folded cell" in run(first[1])
        assert "The assignment is ready" in run(first[0])
        assert '"2"' in run(f"{first[1]}\nFACTOR")
        assert (home / "data/é t.txt").read_bytes() == b"21"
        (home / "data/é t.txt").write_text("mine")
        said = run(second[0])
        assert "`data/é t.txt` differs" in said and "`helper.py` came from another" in said
        assert '"3"' in run(f"{second[1]}\nFACTOR")
        assert (home / "data/é t.txt").read_text() == "mine"
        shutil.rmtree(home / "data")
        (home / "data").write_text("in the way")
        assert "could not be written" in run(second[0])
        assert (home / "data").read_text() == "in the way"


def test_a_large_handout_of_an_ordinary_notebook_is_graded_under_its_own_name(tmp_path):
    course = english_course(tmp_path, files=FILES | {"noise": random.Random(0).randbytes(10**6)})
    answer = "def total():\n    return FACTOR * int(open('data/é t.txt').read())"
    with Grading(tmp_path, "ps") as grade:
        result = grade(filled(parsed(handout(course, "ps")), {"answer": answer}))
    assert (result.score, result.repairs) == (1, [])
    configure(tmp_path, "c.Limits.submission_mb = 2")
    with pytest.raises(ArbresError, match="submission_mb"):
        handout(Course.open(tmp_path), "ps")


def test_one_that_is_too_large_is_refused(tmp_path):
    course = english_course(tmp_path, files={"noise": random.Random(0).randbytes(6_100_000)})
    with pytest.raises(ArbresError, match="limit of 8 MB"):
        write_handouts(course, "ps")
    assert not (tmp_path / "handouts").exists()


def test_each_of_several_notebooks_is_a_handout_and_release_says_when_they_are_old(tmp_path):
    course = english_course(tmp_path, {"one": CELLS, "two": CELLS})
    fill(tmp_path, {"handouts/ps.ipynb": b"from when it had one notebook"})
    assert "has 2 notebooks" in arbres(tmp_path, "handout", "ps")
    written = {p.name: p.read_bytes() for p in (tmp_path / "handouts").rglob("*.ipynb")}
    assert {f"ps/{name}": content for name, content in written.items()} == handouts(course, "ps")
    with pytest.raises(ArbresError, match="several notebooks"):
        handout(course, "ps")
    assert "handout" not in arbres(tmp_path, "release", "ps").replace(str(tmp_path), "")
    (tmp_path / "source/ps/helper.py").write_text("FACTOR = 3")
    assert "run `arbres handout ps`" in arbres(tmp_path, "release", "ps")


@pytest.mark.filterwarnings("ignore:Cell is missing an id")
def test_with_nothing_to_carry_it_is_the_released_notebook_even_if_cells_had_no_ids(tmp_path):
    course = english_course(tmp_path, files={})
    master = json.loads((path := tmp_path / "source/ps/n.ipynb").read_text())
    for cell in master["cells"]:
        del cell["id"]
    path.write_text(json.dumps(master))
    release(course, "ps")
    released = nbformat.read(tmp_path / "release/ps/n.ipynb", 4)
    assert stripped(parsed(handout(course, "ps"))) == stripped(released)
