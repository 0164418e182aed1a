"""Variants, from the source to the report, without the service."""

import io
import shutil
import zipfile
from collections import Counter
from fractions import Fraction

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from benchmarks.baseline import write
from graders.course.folder import Course
from graders.judge import Variants
from graders.judge.exercise import DeclarationError
from graders.notebook.variant_cells import VALUES, filled_in
from graders.records.released_cells import load_skeletons
from graders.store.backups import latest
from graders.store.variants import deal, seen_by, variants_of
from tests.blocks import TP, answer, blank, graded, written
from tests.dask_cluster import Cluster
from tests.exercises.test_course import executed
from tests.support import arbres, as_bytes, refusal, results, run, submit
from tests.variants import DRAW, answered, declaring, handout_of, n_in, solution, squares
from tests.web.service import enrol, exported

STUDENTS = ["ana", "bob", "eve", "ida", "tom", "uma", "val", "zoe"]
TURNS = iter(range(999))


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    root = squares(tmp_path_factory.mktemp("variants") / "course")
    assert "with 4 variants" in arbres(root, "release", TP)
    enrol(root, STUDENTS)
    arbres(root, "handout", TP, "--each")
    return root


@pytest.fixture
def root(handed_out, tmp_path):
    return shutil.copytree(handed_out, tmp_path / "course")


def values(root, students=STUDENTS):
    return {student: n_in(handout_of(root, student)) for student in students}


def unlike(root, student):
    own = values(root)
    return next(other for other in own if own[other] != own[student])


def test_variants_are_dealt_evenly_and_a_handout_holds_only_its_own(handed_out):
    dealt = values(handed_out)
    assert list(Counter(dealt.values()).values()) == [2] * 4
    for student, n in dealt.items():
        texts = [cell.source for cell in nbformat.reads(handout_of(handed_out, student), 4).cells]
        assert f"Square {n}, as in $x^{{{{n}}}}$." in texts
        shown = "".join(text for text in texts if "_arbres_unpack" not in text)
        assert not any(str(other) in shown for other in {*dealt.values()} - {n})


def test_the_release_holds_no_values_and_no_one_handout_is_made(handed_out):
    (cell,) = (c for c in blank(handed_out).cells if c.get("id") == VALUES)
    assert "raise RuntimeError" in cell.source and "n =" not in cell.source
    assert (handed_out / "release" / TP / "arbres_kit/checks.json").read_text() == "{}\n"
    assert "--each" in refusal(handed_out, "handout", TP)


def test_work_is_graded_on_the_ledgers_variant_whatever_the_notebook_holds(root):
    own, other = values(root), unlike(root, "bob")
    copied = f"square = {own[other] ** 2}"
    shifted = f"def shifted(x):\n    return x + {own[other]}"
    stripped = answered(root, handout_of(root, unlike(root, "ida")))
    for cell in stripped.cells:
        cell.metadata, cell.id = {}, cell.id[::-1]
    notebooks = {
        "ana": answered(root, handout_of(root, "ana"), a=f"square = {own['ana'] ** 2}", why=""),
        "bob": answered(root, handout_of(root, other), a=copied, b=shifted),
        "eve": answered(root, handout_of(root, "eve"), c="n = 0\ndouble = 0"),
        "ida": stripped,
        "late": answered(root, handout_of(root, "ana")),
    }
    for student, notebook in notebooks.items():
        submit(root, student, notebook, TP)
    arbres(root, "grade", TP)
    found = {student: results(root, student, TP) for student in notebooks}
    assert [found[student]["score"] for student in ("ana", "ida")] == [9, 9]
    assert found["bob"]["exercises"]["square"]["score"] == 0
    assert found["eve"]["notebooks"][TP]["v"]["score"] == 0
    assert found["late"]["cause"]["kind"] == "no-variant"
    seen = seen_by(Course.open(root), TP)
    assert found["bob"]["right_for"] == {"square": [seen[other]], "shifted": [seen[other]]}
    assert "right_for" not in found["ana"] and found["ana"]["repairs"] == []
    assert "other-values" in [notice["kind"] for notice in found["bob"]["repairs"]]

    arbres(root, "report", TP)
    path = root / "reports" / f"{TP}.html"
    said = BeautifulSoup(path.read_text(), "html.parser").select_one("#variants").text
    assert f"wrong for variant {seen['bob']}, and right for variant {seen[other]}" in said
    arbres(root, "feedback", TP)
    page = (root / "feedback" / "ana" / TP / f"{TP}.html").read_text()
    assert f"Square {own['ana']}" in page and "{{ n }}" not in page
    assert "right for" not in (root / "feedback" / "bob" / TP / f"{TP}.html").read_text()


@pytest.mark.slow
def test_work_that_came_before_its_variant_is_not_graded_on_one_dealt_later(root):
    submit(root, "late", answered(root, handout_of(root, "ana")), TP)
    arbres(root, "grade", TP)
    arbres(root, "handout", TP, "--each")
    arbres(root, "grade", TP, "--force")
    assert exported(root, TP)["late"] == "needs_review"
    submit(root, "late", answered(root, handout_of(root, "late"), why=""), TP)
    run(root, "nbgrader", "autograde", TP, "--force")
    assert results(root, "late", TP)["score"] == 9


@pytest.mark.long
def test_an_lms_zip_is_graded_on_each_students_variant(root, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for number, (student, n) in enumerate(values(root).items()):
            notebook = answered(root, handout_of(root, student), a=f"square = {n * n}")
            folder = f"{student.title()} Test{student}_{40 + number}_assignsubmission_file"
            archive.writestr(f"{folder}/{TP}.ipynb", as_bytes(notebook))
    (tmp_path / "work.zip").write_bytes(buffer.getvalue())
    arbres(root, "collect", TP, tmp_path / "work.zip")
    arbres(root, "grade", TP)
    assert {results(root, student, TP)["score"] for student in STUDENTS} == {9}


@pytest.mark.slow
def test_a_cluster_grades_each_on_their_variant(root, tmp_path):
    for student, n in values(root).items():
        submit(root, student, answered(root, handout_of(root, student), a=f"square = {n * n}"), TP)
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker()
        arbres(root, "grade", TP, "--scheduler", cluster.address)
    assert {results(root, student, TP)["score"] for student in STUDENTS} == {9}


def test_a_group_is_dealt_one_variant(root, tmp_path):
    enrol(root, [*STUDENTS, "abe", "kim", "lou"])
    (sheet := tmp_path / "groups.csv").write_text("Student id,group\nabe,A\nkim,A\n")
    arbres(root, "groups", TP, sheet)
    dealt = deal(Course.open(root), TP, ["abe", "lou"])
    assert dealt["abe"] == dealt["kim"] != dealt["lou"]


@pytest.mark.long
def test_a_variant_outlasts_a_restore_a_new_secret_a_longer_roster_and_a_release(root):
    before, backup = values(root), latest(root).number
    enrol(root, [*STUDENTS, "abe"])
    arbres(root, "handout", TP, "--each")
    before |= values(root, ["abe"])
    arbres(root, "restore", backup)
    (root / ".arbres" / "secret").write_text("another secret, for the same course\n")
    squares(root, count=6)
    arbres(root, "release", TP)
    enrol(root, [*STUDENTS, "abe", "aaa"])
    arbres(root, "handout", TP, "--each")
    assert values(root, before) == before
    assert n_in(handout_of(root, "aaa")) not in before.values()


@pytest.mark.long
def test_a_release_that_changes_a_seen_variant_asks_first(root):
    before = variants_of(Course.open(root), TP)
    submit(
        root,
        "ana",
        answered(root, handout_of(root, "ana"), a=f"square = {values(root)['ana']}**2"),
        TP,
    )
    squares(root, DRAW.replace("1000, 9999", "10, 99"))
    said = refusal(root, "release", TP)
    assert "8 students have already seen" in said and "--yes" in said
    assert "--yes" in run(root, "nbgrader", "generate_assignment", TP, "-f", ok=False).stderr
    assert variants_of(Course.open(root), TP) == before
    arbres(root, "grade", TP)
    assert results(root, "ana", TP)["score"] == 9
    assert "--each`" in arbres(root, "release", TP, "--yes")
    assert exported(root, TP)["ana"] == "not_graded"


@pytest.mark.long
def test_the_three_cells_of_the_example_are_proved_and_run_in_a_kernel(tmp_path):
    root = written(tmp_path / "course", [])
    draw = 'Variants(lambda random: {"n": random.randint(10, 99)})'
    opening = f"### BEGIN CHECKS\nfrom graders.judge import Variants\n{draw}\n### END CHECKS"
    test = graded(
        'from graders.judge import Variable\nVariable("square", square)', 'check("square")'
    )
    cells = [nbformat.v4.new_code_cell(opening), solution("square = n * n"), test]
    write(cells, root / "source" / TP / f"{TP}.ipynb")
    arbres(root, "release", TP)
    said = arbres(root, "check", TP)
    assert "proved" in said and "on 20 variants" in said and "NOTE" not in said
    enrol(root)
    arbres(root, "handout", TP, "--each")
    (outputs,) = executed([answered(root, handout_of(root, "ana"))], tmp_path)
    assert outputs and [o for o in outputs if o.output_type == "error"] == []


@pytest.mark.long
def test_check_reports_ties_and_answers_that_coincide(tmp_path):
    best = """
        ### BEGIN SOLUTION
        best, lowest = None, 99
        for place, x in enumerate(xs):
            if x < lowest:
                best, lowest = place, x
        ### END SOLUTION
    """
    draw = 'lambda r: {"xs": r.choice([[3, 1, 1], [1, 2, 3], [1, 5, 6]])}'
    cells = [
        declaring(draw, 3),
        nbformat.v4.new_markdown_cell("In {{ xs }}, {{xs[0]}} or {{ ys }}"),
        answer(best),
        solution("first = min(range(3), key=lambda i: xs[i])", "b"),
        solution("least = min(xs)", "c"),
        graded('Variable("best", best); Variable("first", first)', 'check("best")\ncheck("first")'),
        graded('Question("least", least, hint="In {{ xs }}.")', 'check("least")', "u"),
    ]
    arbres(root := written(tmp_path / "course", cells), "release", TP)
    lines = run(root, "arbres", "check", TP, ok=False).stdout.splitlines()
    problems = [line for line in lines if "PROBLEM" in line]
    assert [line.split()[1] for line in problems] == ["best", "first"]
    assert all("a tie in variant" in line and "[3, 1, 1]" in line for line in problems)
    assert any("best: the answers coincide" in line and "[1, 5, 6]" in line for line in lines)
    assert any("{{ ys }}" in line for line in lines)
    assert any("least: double braces are not filled in a hint" in line for line in lines)
    assert any("{{ xs[0] }} as it is, since only a name" in line for line in lines)


@pytest.mark.long
def test_a_variant_on_which_the_model_fails_is_named_and_not_released(tmp_path):
    draw = 'lambda r: {"n": r.choice([1, 2, 3])}'
    sample = Variants(eval(draw)).values["n"]
    cells = [
        declaring(draw, 3),
        f"bad = {(bad := sample % 3 + 1)}",
        solution("inverse = 1 / (n - bad)"),
        graded('Variable("inverse", inverse)', 'check("inverse")'),
    ]
    root = written(tmp_path / "course", cells)
    assert f"(n = {bad})" in refusal(root, "release", TP) and not (root / "release").exists()
    assert f"(n = {bad})" in run(root, "arbres", "check", TP, ok=False).stdout


@pytest.mark.slow
def test_a_file_that_the_notebook_writes_is_each_variants_own(tmp_path):
    stored = """
        def stored(x):
            ### BEGIN SOLUTION
            return x + int(open("n.txt").read())
            ### END SOLUTION
    """
    cells = [
        declaring(count=3),
        'with open("n.txt", "w") as file:\n    file.write(str(n))',
        answer(stored),
        graded("Exercise(stored, like=[1, 20, 300])", 'check("stored")'),
    ]
    arbres(root := written(tmp_path / "course", cells, {"about.txt": ""}), "release", TP)
    assert "on 3 variants" in arbres(root, "check", TP)


@pytest.mark.parametrize(
    "value",
    [
        [((1, 0.1), True), {"a": (None,), 2: {"é'\n"}}, float("inf"), Fraction(1, 3), 2j] * 9,
        np.arange(60, dtype="float32").reshape(6, 10) / 7,
        pd.DataFrame({"x": [0.1, np.nan], "k": pd.Categorical(["a", "b"])}, index=["u", "v"]),
        pd.Series([1, 2], name="s", dtype="int8"),
    ],
)
def test_a_value_comes_back_as_it_was_drawn(value):
    back = Variants(lambda _: {"_value": value}).values["_value"]
    assert type(back) is type(value) and repr(back) == repr(value)


@pytest.mark.parametrize(
    ("draw", "said"),
    [
        (lambda r: {"f": len}, "f holds a builtin_function_or_method"),
        (lambda r: [1], "must return a dict"),
        (lambda r: {"my n": 1}, "cannot be the name"),
        (lambda r: {"_n": 1 / 0}, "raises ZeroDivisionError"),
        (lambda r: {"_n": next(TURNS)}, "keep no state"),
        (lambda r: {r.choice(["_a", "_b"]): 1}, "only at times"),
    ],
)
def test_a_draw_that_cannot_be_dealt_is_refused(draw, said):
    with pytest.raises(DeclarationError, match=said):
        Variants(draw).drawn("seed")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{{ n }}, {{n}}, _{{ n }}_ and $a = {{ n }}$", "12, 12, _12_ and $a = 12$"),
        (r"$x^{{n}} \frac{{n}}{{m}} {{a}\over{b}}$", r"$x^{{n}} \frac{{n}}{{m}} {{a}\over{b}}$"),
        (r"$x^{{ n }} \frac{{ n }}{{ n }} \sqrt{{{ n }}}$", r"$x^{12} \frac{12}{12} \sqrt{12}$"),
        ("{{ m }} {{ n + 1 }} {% if n %}", "{{ m }} {{ n + 1 }} {% if n %}"),
    ],
)
def test_only_a_known_name_is_replaced_and_latex_is_left_alone(text, shown):
    assert filled_in(text, {"n": "12"}) == shown


def test_a_drawn_text_is_no_markup():
    assert filled_in("{{ n }} `{{ n }}`", {"n": "<b>x"}) == "&lt;b>x `<b>x`"


def test_a_copy_of_the_assignment_does_not_pass_for_its_owner(root):
    shutil.copytree(root / "source" / TP, root / "source" / "make-up")
    (skeleton,) = load_skeletons(Course.open(root), TP)
    assert not [text for text in skeleton.others if "{{ n }}" in text] and skeleton.others
    submit(root, "ana", answered(root, handout_of(root, "ana")), TP)
    assert "1 done" in arbres(root, "grade", TP)
