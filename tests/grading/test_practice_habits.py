"""What a practice run keeps from students' code gets in the way of no ordinary habit."""

import pytest

from graders.course.folder import Course
from graders.grading.assignment_plan import load_practice_plan
from tests.grading.test_habits import TP, batches, course_with, expected
from tests.support import Grading, arbres, configure, confined


@pytest.mark.slow
@pytest.mark.parametrize("habits", batches(), ids=["most", "linked"])
def test_each_habit_gets_its_score_in_practice(tmp_path, habits):
    root = course_with(tmp_path / "course", habits)
    configure(root, "c.Arbres.public = c.Arbres.get('readable', [])")
    arbres(root, "release", TP)  # a practice run has only the side files of the release
    files = {path.name: path.read_bytes() for path in root.glob("submitted/*/*/*")}
    with Grading(root, TP, plan=load_practice_plan(Course.open(root), TP, confined())) as grading:
        result = grading.files(files).result
    assert result.cause is None
    scores = {("ana", name, "test"): c["test"].score for name, c in result.notebooks.items()}
    assert scores == expected(habits)
