"""A mark and a comment count for the answer that they were given to, whenever it counts."""

import shutil

import pytest

from graders.course.folder import Course
from graders.grading import recorder
from graders.records.standing import standings
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.schema import MARKED_VERSION
from tests.records import small_course
from tests.records.small_course import DUE, TP, command, from_moodle, mark

pytestmark = pytest.mark.long

WHY = ("n", "why")


def hand_in(root, day, why, code="right"):
    command(root, *from_moodle(root, "ana", code, day, why))
    command(root, "grade", TP, "--jobs", 1)
    return standings(Course.open(root), TP, ["ana"])[0]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Ana has 4 for her code, an override of 3 on its other test, and 1.5 with a comment."""
    root = small_course.make(tmp_path_factory.mktemp("returns") / "course")
    command(root, "due", TP, DUE)
    hand_in(root, 10, "First.")
    mark(root, "ana", 1.5)
    with nbgraders_gradebook(Course.open(root)) as gradebook:
        gradebook.find_grade("probe", "n", TP, "ana").manual_score = 3
        gradebook.find_comment("why", "n", TP, "ana").manual_comment = "Vague."
        gradebook.db.commit()
    return root


@pytest.fixture
def root(marked, tmp_path):
    return shutil.copytree(marked, tmp_path / "course")


def test_marks_overrides_and_comments_come_back_with_their_answers(root):
    for day, why in ((11, "Second."), (12, "Third.")):
        away = hand_in(root, day, why, "small")
        assert away.marks[WHY] is away.marks["n", "probe"] is None and not away.comments
    back = hand_in(root, 13, "First.")
    assert (back.score, back.comments) == (8.5, {WHY: "Vague."})


def test_a_mark_that_was_confirmed_for_another_answer_belongs_to_that_one(root):
    hand_in(root, 11, "Second.")
    mark(root, "ana", 1.5)
    assert hand_in(root, 12, "First.").marks[WHY] is None
    assert hand_in(root, 13, "Second.").marks[WHY] == 1.5


def test_a_crash_as_an_answer_returns_gives_its_mark_to_no_other(root, monkeypatch):
    def crash(*_):
        raise SystemExit

    hand_in(root, 11, "Second.")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(recorder, "update_recorded", crash)  # the last step of its transaction
        hand_in(root, 12, "First.")
    assert hand_in(root, 13, "Second.").marks[WHY] is None


def test_a_mark_whose_answer_is_not_known_still_waits(root):
    hand_in(root, 11, "Second.")
    with writing(Course.open(root)) as db:  # as in a course that was migrated
        db.execute(MARKED_VERSION.update().values(given_to=None))
    standing = hand_in(root, 12, "Second.")
    assert standing.marks[WHY] is None and standing.earlier_comments == {WHY: "Vague."}
    assert standing.marks["n", "test_twice"] == 4


def test_an_outdated_mark_is_left_out_of_the_late_penalty(root):
    late = hand_in(root, 16, "Second.")
    assert (late.penalty, late.points_so_far) == (1, 3)


def test_grade_sends_to_formgrader_only_what_awaits_a_mark(root, capsys):
    hand_in(root, 11, "First.")
    assert "for Formgrader" not in capsys.readouterr().out
    hand_in(root, 12, "Second.")
    assert "2 answers for Formgrader" in capsys.readouterr().out
