"""A course's path is neither a URL nor a pattern."""

import shutil

import pytest

from tests.records.term_course import exported
from tests.support import arbres, refusal, run, solved, submit

NAME = "Arbres ? [2027] #1 %41 * {x}"


@pytest.mark.long
def test_a_course_works_under_any_name_and_writes_nothing_beside_it(course, tmp_path):
    odd = course.rename(tmp_path / NAME)
    (odd / "source/tp1/.ipynb_checkpoints").mkdir()
    (odd / "source/tp1/.ipynb_checkpoints/answers.txt").write_text("not for students")
    arbres(odd, "release", "tp1")
    released = sorted((odd / "release").rglob("*"))
    run(odd, "nbgrader", "generate_assignment", "tp1", "--force")
    assert sorted((odd / "release").rglob("*")) == released
    assert not (odd / "release/tp1/.ipynb_checkpoints").exists()

    submit(odd, "ana", solved())
    arbres(odd, "grade", "tp1")
    submit(odd, "bob", solved())
    for step in ("autograde", "generate_feedback", "release_feedback"):
        run(odd, "nbgrader", step, "tp1")
    assert len(list((odd / "exchange").rglob("*.html"))) == 2
    assert [row["score"] for row in exported(odd, "tp1")[1].values()] == ["20", "20"]
    assert [path.name for path in tmp_path.iterdir()] == [NAME]


def test_a_gradebook_that_was_left_beside_the_course_is_pointed_out(course, tmp_path):
    odd = course.rename(tmp_path / "Quoi ? x")
    shutil.rmtree(odd / ".arbres-backups")
    stray = (odd / "gradebook.db").rename(tmp_path / "Quoi ")
    assert f"'{stray}'" in refusal(odd, "release", "tp1")
