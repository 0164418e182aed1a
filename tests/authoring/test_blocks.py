"""Exercises that a notebook declares itself, on its own model answers."""

import json
import re
import shutil

import nbclient
import nbformat
import pytest
from nbformat.v4 import new_code_cell

from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan, load_practice_plan
from tests.blocks import TP, answer, blank, graded, made, solved, written
from tests.dask_cluster import Cluster
from tests.support import Grading, arbres, confined, results, run, submit
from tests.web.service import exported

pytestmark = pytest.mark.long

DRAW = "groups=[Group('Any', 1, draw=lambda r: ([r.randint(-50, 50) for _ in range(6)],))]"
CLIP = """
    LIMIT = 20

    def clip(values):
        kept = []
        for value in values:
            if value > LIMIT:
                ### BEGIN SOLUTION
                value = LIMIT
                ### END SOLUTION
            kept.append(value)
        return kept
"""
PAIR = """
    def total(values):
        ### BEGIN SOLUTION
        return sum(clip(values))
        ### END SOLUTION

    def spread(values):
        ### BEGIN SOLUTION
        return max(values) - min(values)
        ### END SOLUTION
"""
HIDDEN = "### BEGIN HIDDEN TESTS\nassert type(spread([7, 123456])) is int\n### END HIDDEN TESTS"
CELLS = [
    "rents = [float(line) for line in open('rents.txt')]",
    answer(CLIP, "cell-1"),
    graded(f"SECRET_WORD = 987654\nExercise(clip, {DRAW})", 'check("clip")', "cell-2"),
    answer(PAIR, "cell-3"),
    f"### BEGIN CHECKS\nExercise(total, {DRAW})\nExercise(spread, {DRAW})\n### END CHECKS",
    graded("", 'check("total")\ncheck("spread")', "cell-4"),
    graded("", f'check("spread")\n{HIDDEN}', "cell-5", 1),
    answer("### BEGIN SOLUTION\nhigh = [r for r in rents if r > 600]\n### END SOLUTION", "cell-6"),
    graded('Variable("high", high)', 'check("high")', "cell-7", 1),
    "high.append(0)\nLIMIT = 0",
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return made(tmp_path_factory.mktemp("blocks"), CELLS, {"rents.txt": "500\n700\n900\n"})


@pytest.fixture(scope="module")
def grade(root):
    with Grading(root, TP) as grading:
        yield grading


def scores(result):
    return {id: cell.score for id, cell in result.notebooks[TP].items() if cell.max_score}


def test_the_model_answers_earn_everything_though_later_cells_change_what_they_use(root, grade):
    assert scores(grade(solved(root))) == {"cell-2": 4, "cell-4": 4, "cell-5": 1, "cell-7": 1}


def test_the_release_keeps_the_skeleton_and_has_no_block(root):
    text = "\n".join(cell.source for cell in blank(root).cells)
    assert "kept.append(value)" in text and "value = LIMIT" not in text
    assert "high = None" in text and len(blank(root).cells) == len(CELLS)
    for path in [*(root / "release").rglob("*.*"), root / "gradebook.db"]:
        assert not re.search(rb"987654|BEGIN CHECKS", path.read_bytes()), path


@pytest.mark.parametrize("filler", ["raise NotImplementedError", "pass  # later"])
def test_a_skeleton_with_nothing_filled_in_earns_nothing(root, grade, filler):
    stub = re.sub("raise NotImpl.*", filler, blank(root).cells[2].source)
    verdict = grade(solved(root, **{"cell-1": stub})).exercises["clip"]
    assert (verdict.score, verdict.mistake) == (0, "stub")


def test_a_wrong_helper_costs_once(root, grade):
    result = grade(solved(root, **{"cell-1": "def clip(values):\n    return []"}))
    assert scores(result) == {"cell-2": 0, "cell-4": 4, "cell-5": 1, "cell-7": 1}
    assert result.exercises["total"].stand_ins == ["clip"]


def test_the_checks_of_a_cell_share_its_points(root, grade):
    result = grade(solved(root, **{"cell-3": PAIR.replace("max(values) - min(values)", "0")}))
    assert (scores(result)["cell-4"], scores(result)["cell-5"]) == (2, 0)
    assert result.exercises["spread"].max_score == 3


def test_asserts_beside_a_check_still_count(root, grade):
    result = grade(solved(root, **{"cell-3": PAIR.replace("max(values)", "1.0 * max(values)")}))
    assert (scores(result)["cell-4"], scores(result)["cell-5"]) == (4, 0)
    assert result.exercises["spread"].score == 2
    assert "AssertionError" in result.exercises["spread"].notes[0]


def test_an_answer_written_in_a_new_cell_keeps_what_its_skeleton_supplies(root, grade):
    notebook = solved(root, **{"cell-1": blank(root).cells[2].source})
    notebook.cells.insert(3, new_code_cell("def clip(vs):\n    return [min(v, LIMIT) for v in vs]"))
    assert grade(notebook).score == 10


def test_the_sandbox_holds_no_block(root, grade):
    spy = "import pathlib\nseen = [p.read_bytes() for p in pathlib.Path().rglob('*.*')]\n"
    spy += "assert seen and not any(b'9876' + b'54' in text for text in seen)\nhigh = rents[1:]"
    assert scores(grade(solved(root, **{"cell-6": spy})))["cell-7"] == 1


def test_the_source_runs_where_it_lies_and_check_tries_the_model(root):
    source = nbformat.read(root / "source" / TP / f"{TP}.ipynb", 4)
    nbclient.execute(source, cwd=root / "source" / TP)
    shown = [o["data"]["text/plain"] for c in source.cells for o in c.outputs if "data" in o]
    assert len(shown) == 5 and all(text.startswith("✔") for text in shown)


def test_the_commands_grade_it_and_show_no_block(root, tmp_path):
    course = shutil.copytree(root, tmp_path / "course")
    said = arbres(course, "check", TP)
    assert "ps: proved" in said and "4 of 6 mutants killed" in said  # none is of a given line
    submit(course, "ana", solved(root, **{"cell-3": PAIR.replace(" - min", " + min")}), TP)
    run(course, "nbgrader", "autograde", TP)
    arbres(course, "feedback", TP)
    arbres(course, "report", TP)
    assert exported(course, TP) == {"ana": results(course, "ana", TP)["score"]}
    page = (course / "feedback/ana" / TP / f"{TP}.html").read_text()
    assert "<h3><code>spread</code></h3>" in page
    for folder in ("feedback", "autograded", "reports"):
        assert not any(b"987654" in p.read_bytes() for p in (course / folder).rglob("*.*"))

    path = course / "source" / TP / f"{TP}.ipynb"
    path.write_text(path.read_text().replace("r > 600", "r > 800"))
    assert "the checks have changed" in run(course, "arbres", "status", TP).stdout


@pytest.mark.parametrize("is_on_a_cluster", [False, True])
def test_a_reference_reads_the_files_and_modules_beside_the_notebook(tmp_path, is_on_a_cluster):
    code = """
        import functools, offsets

        @functools.cache
        def start():
            return offsets.ZERO + int(open('n').read())

        def scaled(values):
            import units
            return sum(values) * units.RATE + start()
    """
    cells = [answer(code), graded("Exercise(scaled, like=[[1, 5], [2, 9, 4]])", 'check("scaled")')]
    files = {"units.py": "RATE = 3", "offsets.py": "ZERO = 0", "n": "7"}
    root = made(tmp_path / "course", cells, files)
    submit(root, "ana", solved(root, a="def scaled(values):\n    return 3 * sum(values) + 7"), TP)
    submit(root, "bob", solved(root, a="def scaled(values):\n    return 3 * sum(values)"), TP)
    if is_on_a_cluster:
        with Cluster(tmp_path / "cluster") as cluster:
            cluster.add_worker()
            arbres(root, "grade", TP, "--scheduler", cluster.address)
    else:
        arbres(root, "grade", TP, "--jobs", "2")
    assert results(root, "ana", TP)["score"] == 4
    found = results(root, "bob", TP)["exercises"]["scaled"]["counterexample"]
    assert int(found["expected"]) == int(found["got"]) + 7


def test_no_practice_case_rests_on_a_hidden_test(tmp_path):
    def examples(hidden):
        test = f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells = ["import random", graded("", f"assert True\n{test}", "first"), answer(CLIP)]
        cells.append(
            graded(f"Exercise(clip, {DRAW}, examples=[([random.random()],)])", 'check("clip")')
        )
        course = Course.open(made(tmp_path, cells))
        (exercise,) = load_practice_plan(course, TP, confined()).suites
        return exercise.examples

    assert examples("pass") == examples("random.random()")


DECLARED = f"Exercise(clip, {DRAW})"


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([graded("Exercise(clpi)", 'check("clip")')], r"cell 3, line 2: NameError: .*'clpi'"),
        ([graded(DECLARED, "")], r'no graded cell checks it. Put check\("clip"\)'),
        ([graded(DECLARED, 'check("clap")')], "its blocks declare only clip"),
        ([graded(f"{DECLARED}\n{DECLARED}", 'check("clip")')], "declared a second time"),
        ([graded(DECLARED, 'check("clip"); assert False')], "on a line of its own"),
        ([f"### BEGIN CHECKS\n{DECLARED}"], "needs its ### END CHECKS"),
        (["from graders.judge import Exercise"], "holds checks: put them"),
        (["x = 3", graded('Variable("x", x)', 'check("x")')], "which no answer defines"),
        (
            ["import absent_package", graded("absent_package.f()", 'check("clip")')],
            "Before that, .*cell 3, line 1: ModuleNotFoundError.* Install it beside arbres",
        ),
        (
            [graded(f"K = 1\n{DECLARED}", 'check("clip")'), "print(K)"],
            "uses K, which only a block defines",
        ),
    ],
)
def test_a_bad_declaration_fails_at_release_with_the_remedy(tmp_path, cells, said):
    with pytest.raises(ArbresError, match=said):
        release(Course.open(written(tmp_path, [answer(CLIP), *cells])), TP)
    assert not (tmp_path / "release").exists()


def test_a_course_that_nbgrader_releases_by_itself_is_told_to_call_use_arbres(tmp_path):
    cells = [answer(CLIP), graded(DECLARED, 'check("clip")')]
    with pytest.raises(ArbresError, match=r"Call use_arbres\(c\)"):
        release(Course.open(written(tmp_path, cells, settings=["c = get_config()"])), TP)


def test_a_courses_own_check_binds_nothing(tmp_path):
    cells = [
        "def check(name):\n    assert name in globals()",
        answer(CLIP),
        graded("", 'check("clip")'),
    ]
    path = written(tmp_path, cells) / "source" / TP / f"{TP}.ipynb"
    (notebook := nbformat.read(path, 4)).cells.pop(0)
    nbformat.write(notebook, path)
    release(course := Course.open(tmp_path), TP)
    assert not load_plan(course, TP, confined()).suites


def test_check_reports_a_near_limit_and_an_argument_that_can_be_ignored(tmp_path):
    slow = """
        def total(values, start=0):
            import time
            time.sleep(0.03)
            return start + sum(values)
    """
    cells = [answer(slow), graded(f"Exercise(total, {DRAW})", 'check("total")')]
    root = written(tmp_path, cells)
    with (root / "nbgrader_config.py").open("a") as config:
        config.write("c.Limits.exercise_seconds = 1.5\n")
    arbres(root, "release", TP)
    said = arbres(root, "check", TP)
    assert "that c.Limits.exercise_seconds allows" in said
    assert "the model uses start, but an answer that ignores it" in said


def test_no_example_gives_a_graded_variable_away(tmp_path):
    code = """
        def centred(xs):
            ### BEGIN SOLUTION
            return [x - sum(xs) / len(xs) for x in xs]
            ### END SOLUTION
        def spread(xs):
            ### BEGIN SOLUTION
            return max(xs) - min(xs)
            ### END SOLUTION
        ### BEGIN SOLUTION
        gaps = centred(data)
        ### END SOLUTION
    """
    declarations = """
        Exercise(centred, like=[data])
        Exercise(spread, like=[gaps])
        Variable("gaps", gaps)
    """
    checks = "\n".join(f'check("{name}")' for name in ("centred", "spread", "gaps"))
    cells = [
        "data = [1.25, 7.5, 30.0, 4.125]",
        answer(code),
        graded(declarations, checks, points=6),
    ]
    root = made(tmp_path, cells)
    kit = (root / "release" / TP / "arbres_kit/checks.json").read_text()
    assert "19.28125" not in kit and len(json.loads(kit)["centred"]["cases"]) > 3
    practised = load_practice_plan(Course.open(root), TP, confined()).suites.values()
    assert "19.28125" not in repr([(c.args, c.accepted) for s in practised for c in s.cases])
    said = arbres(root, "check", TP)
    assert "proved" in said and said.count("would give away gaps") == 2


def test_a_side_file_does_not_hide_that_the_model_draws_in_its_own_way(tmp_path):
    code = """
        def mixed(xs, rng):
            ### BEGIN SOLUTION
            return rng.permutation(xs)
            ### END SOLUTION
    """
    declared = "Exercise(mixed, like=[([4, 8, 15, 16, 23], np.random.default_rng(0))])"
    cells = ["import numpy as np", answer(code), graded(declared, 'check("mixed")')]
    with pytest.raises(ArbresError, match="Name `permutation` in the statement"):
        made(tmp_path, cells, {"notes.txt": "A side file."})


@pytest.mark.parametrize("marker", ["### BEGIN CHECK", "### Begin checks", "# BEGIN_CHECKS"])
def test_a_mistyped_marker_of_a_block_is_refused(tmp_path, marker):
    with pytest.raises(ArbresError, match="mistyped marker"):
        made(tmp_path, ["# begin checks of the data", f"{marker}\nheld = [3, 1, 4]"])


@pytest.mark.parametrize("cell", ["a", "b"])
def test_work_under_an_exercises_earlier_name_needs_review(tmp_path, cell):
    def cells(name, cell):
        code = f"def {name}(xs):\n    ### BEGIN SOLUTION\n    return max(xs)\n    ### END SOLUTION"
        declared = f"Exercise({name}, like=[[3, 9, 4], [8, 2]])"
        return [answer(code, cell), graded(declared, f'check("{name}")', f"test_{cell}")]

    root = made(tmp_path, cells("top", "a"))
    earlier = solved(root)
    with Grading(made(root, cells("highest", cell)), TP) as grading:
        assert grading(earlier).cause.kind in ("earlier-release", "other-assignment")
        assert grading(blank(root)).score == 0
