"""Drawing is most of what many notebooks cost."""

import pytest

from graders.course.folder import Course
from graders.grading.assignment_plan import load_plan, load_practice_plan
from tests.ordinary import TP, answer, check, copy_of, make
from tests.support import Grading, confined

pytestmark = pytest.mark.long

COUNTING = """
    import matplotlib.pyplot as plt
    drawn = []
    (line,) = plt.plot([1, 2])
    line.draw = drawn.append
"""


def graded(root, load):
    with Grading(root, TP, plan=load(Course.open(root), TP, confined())) as grading:
        return grading.files({"n.ipynb": copy_of(root)})


@pytest.mark.parametrize(("load", "times"), [(load_plan, 1), (load_practice_plan, 0)])
def test_a_figure_is_drawn_once_and_in_a_practice_run_never(tmp_path, load, times):
    root = make(tmp_path, [answer(COUNTING), check(f"assert len(drawn) == {times}")])
    done = graded(root, load)
    assert (done.result.score, done.files["n.ipynb"].count(b'"image/png"')) == (1, times)


@pytest.mark.parametrize("load", [load_plan, load_practice_plan])
def test_a_test_whose_picture_cannot_be_drawn_fails_as_in_a_kernel(tmp_path, load):
    cells = [answer("import matplotlib.pyplot as plt"), check(r"plt.title('$\\nosuch$');")]
    assert graded(make(tmp_path, cells), load).result.score == 0
