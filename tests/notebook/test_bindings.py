"""A graded cell is bound to the exercise that it checks, or the release is refused."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.notebook.bindings import bound_items, refuse_idle_checks
from graders.notebook.master import grade_id
from graders.notebook.model_answers import filled
from tests.support import ROOT, Grading, new_declared_apart, solved

IMPORT = "from arbres_kit import verifier"


def cell(source, name, **roles):
    """As JupyterLab's Create Assignment makes it, with no metadata of ours."""
    unset = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    labels = {"grade_id": name, "schema_version": 3, **unset, **roles}
    return new_code_cell(source, metadata={"nbgrader": labels})


def graded(source, name):
    return cell(source, name, grade=True, locked=True, points=2)


def bound(setup, check, name="test_gini", assignment="tp1", root=ROOT, **metadata):
    cells = [new_code_cell(setup), cell("", "gini", solution=True), graded(check, name)]
    cells[-1].metadata.update(metadata)
    refuse_idle_checks(notebook := new_notebook(cells=cells), root, assignment)
    return list(bound_items(notebook, root, assignment))


@pytest.mark.parametrize(
    ("setup", "check"),
    [
        (IMPORT, 'verifier("gini")'),
        (IMPORT, "# Vérification\nverifier(\n    nom='gini',\n);"),
        (f"{IMPORT} as check", 'check("gini")'),
        ("import arbres_kit", 'arbres_kit.verifier("gini")'),
        ("import arbres_kit", 'arbres_kit.selfcheck.verifier("gini")'),
        ("import arbres_kit as kit", 'kit.verifier("gini")'),
        ("from arbres_kit import *", 'verifier("gini")'),
        ("from arbres_kit.selfcheck import verifier", 'verifier("gini")'),
        ("from arbres_kit import selfcheck", 'selfcheck.verifier("gini")'),
        ("", f'{IMPORT}\nverifier("gini")'),
    ],
)
def test_a_call_binds_by_name_however_it_is_written(setup, check):
    assert bound(setup, check) == ["test_gini"]


@pytest.mark.parametrize(
    ("setup", "check"),
    [
        (IMPORT, 'verifier("gini")\nverifier("sce")'),
        (IMPORT, 'verifier("gini")\nassert gini([1]) == 0'),
        (IMPORT, 'name = "gini"\nverifier(name)'),
        (IMPORT, 'for name in ["gini"]:\n    verifier(name)'),
        (IMPORT, '%time verifier("gini")'),
        (IMPORT, '%%script python\nverifier("gini"'),
        (f"{IMPORT}\ncheck = verifier", 'check("gini")'),
        (f"{IMPORT}\ndef a(): b()\ndef b(): c()\ndef c(): verifier('gini')", "a()"),
        (f"{IMPORT}\nverifier = functools.cache(verifier)", 'verifier("gini"); 1'),
    ],
)
def test_a_cell_that_reaches_the_self_check_in_any_other_way_is_refused(setup, check):
    with pytest.raises(ArbresError, match='must be the one line verifier\\("NAME"\\)'):
        bound(setup, check)


@pytest.mark.parametrize("more", ['verifier("sce")', "### BEGIN HIDDEN TESTS\nassert gini([])"])
def test_a_bound_cell_holds_no_other_check_that_would_not_count(more):
    with pytest.raises(ArbresError, match="must be the one line"):
        bound(IMPORT, f'verifier("gini")\n{more}', arbres={"exercise": "tp1:gini"})


def test_a_self_check_reached_through_a_side_file_gives_no_grade(course):
    new_declared_apart(course)
    helper = f"{IMPORT} as check\nfrom arbres_kit.data import loyers"
    (course / "source/stats/aide.py").write_text(helper)
    master = nbformat.read(path := course / "source/stats/stats.ipynb", 4)
    master.cells.append(graded('import aide\naide.check("mediane")', "detour"))
    nbformat.write(master, path)
    release(Course.open(course), "stats")
    assert (course / "release/stats/arbres_kit/data.py").exists()
    with Grading(course, "stats") as grade:
        result = grade(nbformat.read(course / "release/stats/stats.ipynb", 4))
    assert (result.score, result.cause.kind, result.cause.subject) == (None, "unjudged", "detour")


def test_a_wrong_name_or_id_is_refused_with_the_remedy():
    with pytest.raises(ArbresError, match=r"tp1.py holds only gini, .* mend the name"):
        bound(IMPORT, 'verifier("ginni")')
    with pytest.raises(ArbresError, match="its graded cell test_gini"):
        bound(IMPORT, 'verifier("gini")', "cell-8a1f")
    with pytest.raises(ArbresError, match=r"No exercises are declared for 'ps1': write .*ps1.py"):
        bound(IMPORT, 'verifier("gini")', assignment="ps1")


@pytest.mark.parametrize("setup", ["def verifier(nom): assert nom", "from outils import *"])
def test_a_courses_own_verifier_stays_an_ordinary_test(setup):
    assert bound(setup, 'verifier("gini")') == []


def test_a_cell_made_without_our_metadata_is_still_judged(course):
    master = nbformat.read(path := course / "source/tp1/tp1.ipynb", 4)
    (check,) = (c for c in master.cells if grade_id(c) == "test_etape_adaboost")
    del check.metadata["arbres"]
    nbformat.write(master, path)
    release(Course.open(course), "tp1")
    with Grading(course) as grade:
        assert grade(solved()).score == 20
        wrong = grade(solved(etape_adaboost="def etape_adaboost(poids, juste):\n    return 1"))
    assert wrong.score == 20 - check.metadata.nbgrader.points


def test_an_exercise_and_a_question_are_added_in_two_files(course):
    new_declared_apart(course)
    with (course / "exercises/stats.py").open("a") as declaration:
        declaration.write("""
from graders.judge import Question

def etendue(valeurs):
    return max(valeurs) - min(valeurs)

EXERCISES += [
    Exercise(etendue, groups=[Group("Au hasard", 1, draw=lambda r: (r.sample(range(99), 4),))]),
    Question("q_rang", 3, hint="Comptez."),
]
""")
    master = nbformat.read(path := course / "source/stats/stats.ipynb", 4)
    body = (
        "def etendue(v):\n    ### BEGIN SOLUTION\n    return max(v) - min(v)\n    ### END SOLUTION"
    )
    copied = graded('verifier("etendue")', "test_etendue")
    copied.metadata.arbres = master.cells[-1].metadata.arbres  # still that of `mediane`
    master.cells += [
        cell(body, "etendue", solution=True),
        copied,
        cell("q_rang = 3", "q_rang", solution=True),
        graded('verifier("q_rang")', "test_q_rang"),
    ]
    nbformat.write(master, path)
    release(Course.open(course), "stats")
    blank = nbformat.read(course / "release/stats/stats.ipynb", 4)
    assert blank.cells[-2].source == "q_rang = None  # À compléter"
    with Grading(course, "stats") as grade:
        right = {"etendue": "def etendue(v):\n    return max(v) - min(v)", "q_rang": "q_rang = 3"}
        assert grade(filled(blank, right)).score == 4
        assert grade(filled(blank, {"etendue": "etendue = max", "q_rang": "q_rang = 2"})).score == 0


def test_an_assignment_ships_the_modules_that_it_imports_and_theirs(course):
    def shipped(line):
        master = nbformat.read(path := course / "source/stats/stats.ipynb", 4)
        master.cells.append(new_code_cell(line))
        nbformat.write(master, path)
        release(Course.open(course), "stats")
        kit = {path.stem for path in (course / "release/stats/arbres_kit").glob("*.py")}
        return kit & {path.stem for path in (ROOT / "graders/student").glob("[!_]*.py")}

    new_declared_apart(course)
    assert shipped("from arbres_kit.trees import diagram") == {"trees", "figures"}
    with pytest.raises(ArbresError, match="imports charts from arbres_kit, which offers"):
        shipped("from arbres_kit import charts")


@pytest.mark.parametrize("metadata", [{}, {"arbres": {"exercise": "tp1:gini"}}])
def test_another_courses_tp1_is_not_bound_to_the_ready_made_declaration(tmp_path, metadata):
    with pytest.raises(ArbresError, match=r"No exercises are declared for 'tp1': write .*tp1.py"):
        bound(IMPORT, 'verifier("gini")', root=tmp_path, **metadata)


def test_a_ready_made_assignment_keeps_its_declaration_under_another_name(tmp_path):
    source = nbformat.read(ROOT / "source/tp1/tp1.ipynb", 4)
    assert "test_gini" in bound_items(source, tmp_path, "week1")


def test_a_cell_copied_from_a_ready_made_assignment_of_the_course_stays_bound():
    binding = {"exercise": "tp1:gini"}
    assert bound(IMPORT, 'verifier("gini")', assignment="exam", arbres=binding) == ["test_gini"]
