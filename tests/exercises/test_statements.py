"""What every statement tells a student, and how it is typeset."""

import re
from functools import cache

import nbformat
import pytest

import arbres_ref as ref
from graders.authoring.grading_rules import grading_rules
from graders.authoring.new_assignment import KINDS, scaffold
from graders.course.folder import Course
from graders.exercises.growing import possible_loo_errors
from graders.kit.typography import french_spacing
from graders.notebook.declarations import declarations
from graders.student.data import courriels_bruites
from graders.student.tp2 import DEPTHS
from tests.support import ASSIGNMENTS, ROOT, SHIPPED

each_tp = pytest.mark.parametrize("tp", ASSIGNMENTS)
with_the_exam = pytest.mark.parametrize("tp", SHIPPED)
STATED_POINTS = re.compile(r"^\*\*(?!Barème).*?\(([\d,]+) points?\b", re.MULTILINE)
CODE_AND_MATHS = re.compile(r"```.*?```|`[^`]+`|\$\$.*?\$\$|\$[^$]+\$", re.DOTALL)


@cache
def cells(tp, root=ROOT):
    return nbformat.read(root / "source" / tp / f"{tp}.ipynb", 4).cells


def prose(tp, root=ROOT):
    return "\n\n".join(cell.source for cell in cells(tp, root) if cell.cell_type == "markdown")


def misstated_points(notebook):
    """The graded cells before which the text, since the last one, gives other points or none."""
    wrong, text = [], ""
    for cell in notebook:
        labels = cell.metadata.get("nbgrader", {})
        if labels.get("grade"):
            stated = STATED_POINTS.findall(text)
            if [float(points.replace(",", ".")) for points in stated] != [labels["points"]]:
                wrong.append((labels["grade_id"], stated))
            text = ""
        elif cell.cell_type == "markdown":
            text += cell.source + "\n"
    return wrong


def assert_typeset(text):
    assert text.splitlines() == french_spacing(text).splitlines()
    assert [code for code in CODE_AND_MATHS.findall(text) if "\xa0" in code] == []
    assert (
        re.findall(r".*(?:[^\W\d][:;?!»](?:\s|$)|\d%|«\w).*", CODE_AND_MATHS.sub("x", text)) == []
    )


@with_the_exam
def test_each_graded_item_states_the_points_of_its_cell(tp):
    assert misstated_points(cells(tp)) == []


@with_the_exam
def test_the_rules_are_those_of_the_courses_settings(tp):
    assert grading_rules(Course.open(ROOT)).strip() in [cell.source for cell in cells(tp)]


@each_tp
def test_every_barred_tool_is_announced(tp):
    names = {"sklearn": "scikit-learn", "scipy": "SciPy"}
    bars = {bar for item in declarations(tp, ROOT).values() for bar in getattr(item, "bars", ())}
    (announced,) = re.findall(r"\*\*([^*]*) interdits?\*\*", prose(tp))
    assert bars and all(names.get(bar, bar.split(".")[-1]) in announced for bar in bars)


@each_tp
def test_the_duration_is_that_of_the_two_sittings_around_the_pause(tp):
    text = prose(tp).replace("\xa0", " ")
    lengths = re.findall(r"environ (\d) h(?: (\d\d))?", text)
    whole, first, second = (60 * int(hours) + int(minutes or 0) for hours, minutes in lengths)
    assert whole == first + second and max(first, second) <= 90
    (part,) = re.findall(r"pause est indiquée après la partie (\d)", text)
    assert re.findall(r"> \*\*Pause\.\*\*.*\s+## (\d)", text) == [str(int(part) + 1)]


@with_the_exam
def test_prose_has_its_non_breaking_spaces_and_code_has_none(tp):
    assert_typeset(prose(tp))
    assert [c.source for c in cells(tp) if c.cell_type == "code" and "\xa0" in c.source] == []


def test_the_students_guide_is_typeset_too():
    assert_typeset((ROOT / "docs/guide-etudiant.md").read_text("utf-8"))


@pytest.mark.parametrize("partial_credit", [True, False])
@pytest.mark.parametrize(
    ("language", "shares", "limits"),
    [
        ("fr", "les trois quarts", r"512\sMo.* 2,5\ss de calcul.* 1800\ss à chaque cellule"),
        ("en", "three quarters", r"512\sMB.* 2\.5\ss of computing.* 1800\ss for each cell"),
    ],
    ids=["fr", "en"],
)
def test_a_new_assignment_announces_its_points_and_its_own_courses_rules(
    tmp_path, language, shares, limits, partial_credit
):
    (tmp_path / "source").mkdir()
    (tmp_path / "nbgrader_config.py").write_text(
        f"c.Arbres.language = {language!r}\nc.Arbres.partial_credit = {partial_credit}\n"
        "c.Limits.exercise_seconds = 2.5\nc.Limits.memory_mb = 512\nc.Execute.timeout = None\n"
        "from graders.course.settings import use_arbres\nuse_arbres(c)\n"
    )
    course = Course.open(tmp_path)
    for kind in KINDS:
        scaffold(course, kind, kind)
        text = prose(kind, tmp_path)
        assert (shares in text) == partial_credit and re.search(limits, text)
        assert misstated_points(cells(kind, tmp_path)) == []
        if language == "fr":
            assert_typeset(text)


def test_the_depth_that_tp2_asks_for_is_a_clear_minimum_however_rounding_breaks_ties():
    rows = courriels_bruites
    held_out = [possible_loo_errors(rows, depth) for depth in DEPTHS]
    counts = [{round(rate * len(rows)) for rate in rates} for rates in held_out]
    assert counts[1:3] == [{10}, {6}] and all(min(c) >= 10 for c in (counts[0], *counts[3:]))
    trees = [ref.pousser(rows, depth) for depth in DEPTHS]
    training = [sum(ref.predire(tree, x) != y for x, y in rows) for tree in trees]
    assert training == sorted(set(training), reverse=True)
    assert any("dessins.erreurs(courriels_bruites" in cell.source for cell in cells("tp2"))


def test_tp6_shows_both_tables_before_its_first_exercise():
    code = "\n".join(cell.source for cell in cells("tp6") if cell.cell_type == "code")
    opening = code[: code.index("verifier(")]
    assert re.findall(r"dessins\.donnees\((\w+)\)", opening) == ["golf", "meteo"]
