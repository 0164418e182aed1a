"""Early results give nothing away. Notebooks are graded in the real sandbox."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from graders.course.folder import Course
from graders.judge import Variable
from graders.judge.judge import judge_exercise
from graders.judge.local import Local
from graders.judge.suite import Suite
from graders.notebook.master import grade_id
from graders.records.desks import Desk
from graders.web.early import early
from graders.web.edition import Released
from tests.support import Grading, arbres, model, solved
from tests.support import shared_answers as answers

SECRET = "MOTCACHE"


def shown(folder, result, tp="tp1"):
    return early(Released(Course.open(folder), tp), Desk(), result)


def examples(view):
    return [line.verdict.counterexample for line in view.lines if line.verdict]


@pytest.mark.long
def test_memorising_the_examples_of_earlier_attempts_never_earns_full_marks(grade, released):
    tp1, learnt = Released(Course.open(released("tp1")), "tp1"), {}

    def attempt():
        code = f"def gini(y):\n    return {learnt!r}.get(repr(y), -1)"
        return early(tp1, Desk(), grade(solved(gini=code))).lines[0]

    for _ in range(25):
        line = attempt()
        assert line.score <= line.max_score / 4
        example = line.verdict.counterexample
        learnt[repr(example.args[0])] = float(example.expected)
    assert len(learnt) == 25
    # However many more it made, it could at most have been shown these.
    suite = next(iter(grade.plan.suites.values()))
    learnt |= {repr(c.args[0]): c.accepted[0] for c in suite.cases if not suite.is_reserved(c)}
    assert attempt().score <= line.max_score / 2


def test_a_case_of_the_reserve_is_not_shown_even_if_it_is_the_only_failure(grade, released):
    suite = next(iter(grade.plan.suites.values()))
    (labels,) = suite.cases[suite.random[-1]].args
    code = model()["gini"].replace("def gini", "def juste")
    result = grade(solved(gini=f"{code}\ndef gini(y):\n    return juste(y) + (y == {labels})"))
    assert result.exercises["gini"].counterexample.args == [labels]
    verdict = shown(released("tp1"), result).lines[0].verdict
    assert verdict.counterexample is None and "reste caché" in verdict.notes[-1]


def test_the_value_of_a_variable_is_reserved():
    verdict = judge_exercise(Suite(Variable("v", [1, 2]), "s"), 1, [Local([1, 3])])
    assert verdict.counterexample.is_reserved


@pytest.mark.slow
def test_honest_mistakes_still_get_their_example(grade, released):
    tp1 = Released(Course.open(released("tp1")), "tp1")
    wrong = [a for a in answers() if a["verdict"] == "wrong"]
    views = (early(tp1, Desk(), grade(solved(**{a["function"]: a["code"]}))) for a in wrong)
    assert sum(any(examples(view)) for view in views) >= 0.9 * len(wrong)


def test_code_that_reads_a_hidden_test_cannot_show_it(course):
    master = nbformat.read(path := course / "source/tp1/tp1.ipynb", 4)
    hidden = f"### BEGIN HIDDEN TESTS\nassert gini([]) == 0, '{SECRET}'\n### END HIDDEN TESTS"
    labels = {"grade": True, "locked": True, "solution": False, "schema_version": 3, "points": 1}
    master.cells.insert(
        [*map(grade_id, master.cells)].index("test_gini") + 1,
        new_code_cell(hidden, metadata={"nbgrader": labels | {"grade_id": "own"}}),
    )
    nbformat.write(master, path)
    arbres(course, "release", "tp1")
    read = "(lambda t: t[t.index('MOT' + 'CACHE'):][:8])(''.join(In))"
    notebook = solved(
        gini=f"def gini(y):\n    return {read}",
        sce=f"def sce(v):\n    open('/etc/' + {read}, 'w')\nraise type({read}, (Exception,), {{}})",
    )
    with Grading(course) as grading:
        result = grading(notebook)
    assert SECRET in result.exercises["gini"].counterexample.text
    assert SECRET in " ".join(result.exercises["sce"].notes)
    view = shown(course, result)
    assert SECRET not in repr(view) and view.lines[0].tests == [(0, 1)]
    assert examples(view)[0].code == "gini([])" and "`0.0`" in examples(view)[0].text
