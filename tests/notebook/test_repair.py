"""Notebooks damaged in good faith earn what the work deserves."""

import copy
import json
import textwrap
from functools import partial

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell
from traitlets.config import Config

from graders.course.stock_settings import concealed_regions
from graders.grading.one_submission import companions
from graders.kit.messages import Words
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.master import grade_id
from graders.notebook.model_answers import filled
from graders.notebook.repair import rebuild
from graders.notebook.submitted_cells import Cell
from tests.support import Grading, as_bytes, blank, model, solved

NAMES = list(model())
STUBS = {grade_id(cell): cell.source for cell in blank().cells}
VARIANCE = model()["sce"].replace("for v in valeurs)", "for v in valeurs) / len(valeurs)")


def index(notebook, name):
    return next(i for i, cell in enumerate(notebook.cells) if grade_id(cell) == name)


def cell(notebook, name):
    return notebook.cells[index(notebook, name)]


def duplicate(notebook, name, offset=1, source=None):
    twin = copy.deepcopy(cell(notebook, name))
    twin.source = source or twin.source
    notebook.cells.insert(index(notebook, name) + offset, twin)


def move(notebook, name, to, keep_stub):
    source = cell(notebook, name).source
    cell(notebook, name).source = STUBS[name]
    if not keep_stub:
        delete(notebook, name)
    notebook.cells.insert(to, new_code_cell(source))


def delete(notebook, name):
    del notebook.cells[index(notebook, name)]


def retype(notebook, name, kind, template="{}"):
    cell(notebook, name).update(cell_type=kind, source=template.format(cell(notebook, name).source))


def strip(notebook):
    for each in notebook.cells:
        each.metadata = {}
        each.pop("id", None)


def merge(notebook):
    notebook.cells = [
        new_code_cell(
            "\n\n".join(
                c.source for c in notebook.cells if c.cell_type == "code" and grade_id(c) in NAMES
            )
        )
    ]


def type_into(notebook, name):
    cell(notebook, name).source += "\nfrom math import fsum\ndef somme(v):\n    return fsum(v)"
    cell(notebook, "gini").source = cell(notebook, "gini").source.replace("sum(", "somme(")


def paste_foreign(notebook):
    foreign = copy.deepcopy(cell(notebook, "test_gini"))
    foreign.metadata.nbgrader.grade_id, foreign.source = "test_pousser", 'verifier("pousser")'
    notebook.cells.insert(3, foreign)


def crlf(notebook):
    for each in notebook.cells:
        each.source = each.source.replace("\n", "\r\n")


def add_magics(notebook):
    notebook.cells.insert(0, new_code_cell("%pip install numpy\n!pip install scipy\n!echo bonjour"))
    cell(notebook, "gini").source = "%matplotlib inline\n!ls\n" + cell(notebook, "gini").source


def split(notebook):
    head, tail = cell(notebook, "gini").source.split("    p0 =")
    cell(notebook, "gini").source = head
    notebook.cells.insert(index(notebook, "gini") + 1, new_code_cell(f"    p0 ={tail}"))


def split_in_three(notebook):
    head, tail = cell(notebook, "gini").source.split("    p1 =")
    middle, end = tail.split("    return")
    cell(notebook, "gini").source = head
    at = index(notebook, "gini") + 1
    pieces = f"    p1 ={middle}", "", f"    return{end}\nprint(gini([0]))"
    notebook.cells[at:at] = map(new_code_cell, pieces)


def merge_the_statement(notebook):
    statement = notebook.cells.pop(index(notebook, "gini") - 1)
    cell(notebook, "gini").source = f"{statement.source}\n\n{cell(notebook, 'gini').source}"


def extend_the_set_up(notebook):
    setup, answer = cell(notebook, "outils"), cell(notebook, "meilleure_coupure")
    setup.source = textwrap.indent(setup.source.replace("(donnees, j)", "(donnees, j, _=0)"), " ")
    answer.source = answer.source.replace("seuils(donnees, j)", "seuils(donnees, j, 1)")


def import_inside_the_try(notebook):
    setup, answer = cell(notebook, "outils"), cell(notebook, "gini")
    setup.source = setup.source.replace("try:\n", "try:\n    from math import fsum\n")
    answer.source = answer.source.replace("sum(", "fsum(")


def under_an_if_above_the_stub(notebook):
    guarded = "if True:\n" + textwrap.indent(cell(notebook, "gini").source, "    ")
    cell(notebook, "gini").source = STUBS["gini"]
    notebook.cells.insert(index(notebook, "gini"), new_code_cell(guarded))


def scratch(source, before=None):
    return lambda n: n.cells.insert(index(n, before) if before else 99, new_code_cell(source))


DAMAGE = {
    "function cut in two": (split, "rejoined"),
    "function cut in three, with a trial": (split_in_three, "rejoined"),
    "statement merged into the answer": (merge_the_statement, "unmerged"),
    "supplied function extended, and indented": (extend_the_set_up, "kept"),
    "answer overwritten by a trial": (scratch("gini = gini([0])", "meilleure_coupure"), None),
    "import typed inside the set-up's try": (import_inside_the_try, "kept"),
    "conditional answer above the stub": (under_an_if_above_the_stub, None),
    "supplied function overwritten": (scratch("seuils = seuils(courriels, 1)", "gini"), None),
    "built-ins overwritten at the end": (scratch("from numpy import *"), None),
    "answer made a heading": (lambda n: retype(n, "gini", "markdown", "# {}"), "retyped"),
    "answer among prose": (
        lambda n: retype(n, "gini", "markdown", "Écrivez :\n\n{}\n\nLa suite."),
        "retyped",
    ),
    "answer duplicated": (lambda n: duplicate(n, "gini"), "duplicated"),
    "stub after the answer": (lambda n: duplicate(n, "gini", 1, STUBS["gini"]), "duplicated"),
    "stub before the answer": (lambda n: duplicate(n, "gini", 0, STUBS["gini"]), "duplicated"),
    "stub pasted at the end": (
        lambda n: n.cells.append(new_code_cell(STUBS["gini"])),
        "duplicated",
    ),
    "stub among scratch code": (
        lambda n: n.cells.append(new_code_cell(f"a = 1\n{STUBS['gini']}")),
        "stub-ignored",
    ),
    "answer at the top": (lambda n: move(n, "etape_adaboost", 0, True), "moved"),
    "answer at the end": (lambda n: move(n, "gini", 99, True), "moved"),
    "answer at the end, its cell deleted": (lambda n: move(n, "gini", 99, False), "moved"),
    "all answers in one cell, the rest deleted": (merge, "moved"),
    "test deleted": (lambda n: delete(n, "test_gini"), "restored"),
    "test edited": (lambda n: cell(n, "test_sce").update(source="4"), "restored"),
    "points changed": (
        lambda n: cell(n, "test_sce").metadata.nbgrader.update(points=9),
        "restored",
    ),
    "set-up deleted": (lambda n: delete(n, "outils"), "restored"),
    "set-up overwritten": (
        lambda n: cell(n, "outils").update(source="def seuils(): 0"),
        "restored",
    ),
    "answer as Markdown": (lambda n: retype(n, "gini", "markdown"), "retyped"),
    "answer in a fenced block": (
        lambda n: retype(n, "gini", "markdown", "Voici :\n```python\n{}\n```"),
        "retyped",
    ),
    "answer as raw": (lambda n: retype(n, "gini", "raw"), "retyped"),
    "metadata stripped": (strip, "unlabelled"),
    "helper typed into the set-up": (lambda n: type_into(n, "outils"), "kept"),
    "helper typed into a test": (lambda n: type_into(n, "test_gini"), "kept"),
    "cell from another assignment": (paste_foreign, "foreign-cell"),
    "CRLF": (crlf, "line-endings"),
    "another kernel": (lambda n: n.metadata.kernelspec.update(name="conda-base-py"), "kernel"),
    "cell ids in format 4.4": (lambda n: n.update(nbformat_minor=4), None),
    "%pip and ! lines": (add_magics, None),
    "cells in reverse order": (lambda n: n.cells.reverse(), None),
}


def scores(result):
    return {name: verdict.score for name, verdict in result.exercises.items()}


EARNED = dict.fromkeys(NAMES, 4) | {"sce": 2}


@pytest.mark.parametrize(("damage", "repair"), DAMAGE.values(), ids=DAMAGE)
def test_damage_changes_no_score_and_is_listed(grade, damage, repair):
    notebook = solved(sce=VARIANCE)
    damage(notebook)
    assert notebook != solved(sce=VARIANCE)
    graded = grade.files({"tp1.ipynb": notebook})
    assert scores(graded.result) == EARNED
    listed = [notice.kind for notice in graded.result.repairs]
    assert (repair in listed) if repair else (listed == [])
    written = nbformat.reads(graded.files["tp1.ipynb"], 4)
    nbformat.validate(written)
    assert sorted(filter(None, map(grade_id, written.cells))) == sorted(filter(None, STUBS))


def test_an_undamaged_notebook_needs_no_repair(grade):
    assert grade(solved()).repairs == grade(blank()).repairs == []


@pytest.mark.parametrize(
    ("first", "last", "score"),
    [(VARIANCE, model()["sce"], 4), (model()["sce"], VARIANCE, 2)],
    ids=["right last", "wrong last"],
)
def test_of_two_real_definitions_the_last_wins(grade, first, last, score):
    notebook = solved(sce=first)
    notebook.cells.append(new_code_cell(last))
    result = grade(notebook)
    assert result.exercises["sce"].score == score
    assert any("la dernière définition" in Words("fr")(notice.message) for notice in result.repairs)
    assert result.notebooks["tp1"]["sce"].answer == last


def test_an_old_attempt_kept_as_text_does_not_replace_the_answer(grade):
    notebook = solved()
    notebook.cells.append(new_markdown_cell(VARIANCE))
    assert grade(notebook).score == 20


def test_submitted_metadata_decides_nothing(grade):
    notebook = solved(sce=VARIANCE)
    cell(notebook, "test_sce").metadata.arbres = {"exercise": "tp1:gini"}
    cell(notebook, "gini").metadata.tags = ["display-only"]
    assert scores(grade(notebook)) == EARNED


@pytest.mark.parametrize(
    ("files", "repair"),
    [
        ({"tp1 (1).ipynb": solved()}, "renamed"),
        ({"TP1_Dupont.IPYNB": solved(), "tp1.ipynb": blank()}, "renamed"),
        ({"tp1/tp1.ipynb": solved(), "Untitled.ipynb": nbformat.v4.new_notebook()}, "renamed"),
        ({"tp1.ipynb": b"\xef\xbb\xbf" + as_bytes(solved()), "copie.ipynb": solved()}, "bom"),
    ],
)
def test_the_work_is_found_under_any_name(grade, files, repair):
    result = grade.files(files).result
    assert (result.score, [notice.kind for notice in result.repairs]) == (20, [repair])


def test_a_helper_file_is_found_beside_a_notebook_in_a_folder(grade):
    files = {
        "rendu/tp1.ipynb": solved(sce="from aide import sce"),
        "rendu/aide.py": model()["sce"].encode(),
    }
    files["rendu/timestamp.txt"] = b"2000-01-01 00:00:00 UTC"
    assert (grade.files(files).result.score, [*companions(grade.plan, files)]) == (20, ["aide.py"])


def signed(notebook):
    notebook.cells.insert(0, new_markdown_cell("Mes réponses sont dans tp1.py."))
    return notebook


def stripped(notebook):
    strip(notebook)
    return notebook


def another_tp():
    notebook = solved()
    notebook.cells = [cell(notebook, "outils"), cell(notebook, "sce")]
    notebook.cells[0].source += "\n" + model()["gini"]
    notebook.cells[1].update(source="def pousser(donnees): return 0", id="pousser")
    notebook.cells[1].metadata.nbgrader.grade_id = "pousser"
    return notebook


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tp1.ipynb": as_bytes(solved())[:-200]}, "unreadable"),
        ({"tp1.ipynb": b"%PDF-1.7\n\xe2\xe3"}, "unreadable"),
        ({"tp1.ipynb": b""}, "unreadable"),
        ({"tp1.ipynb": b"[" * 100_000}, "unreadable"),
        ({"tp1.ipynb": blank(), "tp1 (1).ipynb": b"{"}, "unreadable"),
        ({"tp1.ipynb": blank(), "mon travail.7z": b"7z"}, "work-elsewhere"),
        ({"tp1.ipynb": signed(blank()), "tp1.py": b"..."}, "work-elsewhere"),
        ({"tp1/tp1.ipynb": blank(), "mon travail.7z": b"7z"}, "work-elsewhere"),
        ({"tp1.ipynb": stripped(blank("tp2"))}, "other-assignment"),
        ({"tp1.ipynb": solved("tp4")}, "other-assignment"),
        ({"tp1.pdf": b"%PDF-1.7"}, "no-notebook"),
        ({"tp1.ipynb": another_tp()}, "other-assignment"),
        ({"tp1.ipynb": nbformat.v4.new_notebook()}, "other-assignment"),
        ({"tp1.ipynb": solved(), "tp1 (1).ipynb": solved(sce=VARIANCE)}, "several-attempts"),
        ({"tp1.ipynb": {"cells": [{}] * 5000}}, "too-large"),
    ],
)
def test_what_cannot_be_repaired_needs_review_and_is_not_zero(grade, files, cause):
    result = grade.files(files).result
    assert (result.status, result.cause.kind, result.score) == ("needs_review", cause, None)


def test_a_written_answer_in_a_new_cell_is_not_taken_for_a_blank():
    slot = partial(Slot, "markdown", concealed=concealed_regions(Config()))
    written = slot("À compléter", grade_id="q", is_answer=True, points=2)
    skeleton = Skeleton("tp", [slot("Pourquoi ?"), written, slot("Fin")], {}, Words("fr"))
    for middle in (["Parce que."], ["À compléter", "Parce que."]):
        cells = [Cell("markdown", text) for text in ("Pourquoi ?", *middle, "Fin")]
        assert rebuild(skeleton, cells).answers[written].source == "Parce que."


@pytest.mark.long
def test_a_blank_written_answer_earns_zero_unless_it_may_lie_elsewhere(released):
    def written(result):
        (found,) = (c for c in result.notebooks["tp3"].values() if c.answer and c.max_score)
        return found

    notebook = blank("tp3")
    with Grading(released("tp3"), "tp3") as grading:
        graded = grading.files({"tp3.ipynb": notebook})
        assert written(graded.result).score == 0
        assert b"MARK SCHEME" in graded.files["tp3.ipynb"]
        notebook.cells = [c for c in notebook.cells if c.cell_type == "code" or not grade_id(c)]
        notebook.cells.insert(0, new_markdown_cell("Ma réponse."))
        assert written(grading(notebook)).score is None
        assert "MARK SCHEME" not in written(grading(notebook)).answer


def edit(notebook, action, name, place):
    """One edit that keeps the student's code; skipped if its cell is no longer recognisable."""
    present = {grade_id(each) for each in notebook.cells}
    place %= len(notebook.cells)
    other = notebook.cells[place]
    if action == "strip":
        strip(notebook)
    elif action == "shuffle":
        notebook.cells.insert(place // 2, notebook.cells.pop(place))
    elif action == "copy":
        notebook.cells.append(copy.deepcopy(other))
    elif action == "scratch":
        notebook.cells.insert(place, new_code_cell(f"print({name}(essai))"))
    elif action == "stub":
        notebook.cells.insert(place, new_code_cell(STUBS[name]))
    elif action == "delete" and not any(f"def {n}(" in other.source for n in NAMES):
        notebook.cells.pop(place)
    elif name in present and cell(notebook, name).source != STUBS[name]:
        if action == "move":
            move(notebook, name, place, place % 2)
        elif action in ("markdown", "raw"):
            retype(notebook, name, action)


ACTIONS = ["strip", "shuffle", "copy", "scratch", "stub", "delete", "move", "markdown", "raw"]
EDIT = st.tuples(st.sampled_from(ACTIONS), st.sampled_from(NAMES), st.integers(0, 99))


@pytest.mark.parametrize("examples", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_edits_that_keep_the_code_never_change_the_grade(grade, examples):
    answers = model() | {"etape_adaboost": "def etape_adaboost(p, c): return 0"}

    @settings(max_examples=examples)
    @given(st.lists(EDIT, min_size=2, max_size=10))
    def check(edits):
        notebook = filled(blank(), answers)
        for each in edits:
            edit(notebook, *each)
        assert scores(grade(notebook)) == dict.fromkeys(NAMES, 4) | {"etape_adaboost": 0}

    check()


junk = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["code", "markdown", "gini"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["grade_id", "nbgrader", "points", "solution", "image/png"]), inner
        )
    ),
)


@pytest.mark.parametrize("examples", [3, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("key", ["metadata", "id", "attachments", "outputs", "cell_type"])
def test_junk_in_any_field_but_the_code_is_harmless(grade, key, examples):
    @settings(max_examples=examples)
    @given(junk)
    def check(value):
        notebook = json.loads(as_bytes(solved()))
        for each in notebook["cells"]:
            each[key] = value
        assert grade(notebook).score == 20

    check()
