"""What a practice run keeps from students' code gets in the way of no ordinary habit."""

import pytest

from tests.grading.test_habits import TP, batches, course_with, expected
from tests.sandbox.notebooks import change_policy
from tests.support import Grading


@pytest.mark.slow
@pytest.mark.parametrize("habits", batches(), ids=["most", "linked"])
def test_each_habit_gets_its_score_behind_the_veil(tmp_path, habits):
    root = course_with(tmp_path / "course", habits)
    files = {path.name: path.read_bytes() for path in root.glob("submitted/*/*/*")}
    with Grading(root, TP) as grading:
        result = change_policy(grading, veiled=grading.plan.policy.hidden).files(files).result
    assert result.cause is None
    scores = {("ana", name, "test"): c["test"].score for name, c in result.notebooks.items()}
    assert scores == expected(habits)
