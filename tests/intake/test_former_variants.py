"""Work that answers a variant which a change of group has replaced."""

import shutil

import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.records.overview import overview
from graders.records.standing import standings
from graders.store.fingerprint import Today
from graders.store.registered import registered
from graders.store.variants import seen_by
from tests.blocks import TP
from tests.groups import regroup
from tests.lms.files import row, sheet, zipped
from tests.support import arbres, as_bytes, refusal, submit
from tests.variants import answered, handout_of, n_in, squares
from tests.web.service import enrol

pytestmark = pytest.mark.long
PAIR = ["ana", "bob"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    arbres(root := squares(tmp_path_factory.mktemp("former") / "course", count=3), "release", TP)
    enrol(root, [*PAIR, "eve"])
    arbres(root, "handout", TP, "--each")
    return root


@pytest.fixture
def root(made, tmp_path):
    return shutil.copytree(made, tmp_path / "course")


def worked_out(root, handout, numbers_of, why="Because."):
    """On one student's handout, with a result that was worked out from another's, or theirs."""
    square = n_in(handout_of(root, numbers_of)) ** 2
    return answered(root, handout_of(root, handout), a=f"square = {square}", why=why)


def graded(root):
    """The automatic points of the pair, or why they are held."""
    arbres(root, "grade", TP)
    course = Course.open(root)
    pair = standings(course, TP, PAIR)
    at_a_glance = overview(Today(course, TP), registered(course, TP)).statuses
    assert [at_a_glance[each.student] for each in pair] == [each.status for each in pair]
    (outcome,) = {each.problem.partition(": ")[0] or each.result.score for each in pair}
    return outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("handout", "sign"), [("bob", "holds the values"), ("ana", "is right for")]
)
def test_it_is_held_until_its_variant_is_chosen_which_can_be_changed(root, handout, sign):
    dealt = seen_by(Course.open(root), TP)
    assert "send them theirs" in regroup(root, ana="A", bob="A")
    submit(root, "bob", worked_out(root, handout, "bob"), TP)
    assert sign in (why := graded(root)) and f"variant {dealt['bob']}, which" in why
    for other in (0, dealt["eve"]):
        assert "Choose among" in refusal(root, "submissions", TP, "ana", "--variant", other)
    for student, points in (("ana", 5), ("bob", 9), ("ana", 5)):
        arbres(root, "submissions", TP, "ana", "--variant", dealt[student])
        assert graded(root) == points


@pytest.mark.slow
def test_a_strangers_values_hold_nothing(root):
    regroup(root, ana="A", bob="A")
    submit(root, "bob", worked_out(root, "eve", "eve"), TP)
    assert graded(root) == 5


@pytest.mark.slow
def test_a_moodle_group_that_hands_in_again_is_still_held(root):
    dealt, worksheet, archive = seen_by(Course.open(root), TP), "../in.csv", "../in.zip"
    rows = [row(n, f"{s.title()} Test{s}", group="B") for n, s in enumerate(PAIR, 3)]
    (root / worksheet).write_bytes(sheet(*rows))
    for why in ("First.", "Second."):
        work = as_bytes(worked_out(root, "bob", "bob", why))
        (root / archive).write_bytes(zipped({f"B_9_assignsubmission_file/{TP}.ipynb": work}))
        arbres(root, "collect", TP, archive, "--worksheet", worksheet)
    assert f"holds the values of variant {dealt['bob']}" in graded(root)
    arbres(root, "submissions", TP, "bob", "--variant", dealt["bob"])
    assert graded(root) == 9


def test_a_swapped_handout_is_named_and_its_marks_and_later_work_wait_for_the_staff(root):
    def standing():
        arbres(root, "grade", TP)
        return standings(Course.open(root), TP, ["ana"])[0]

    bobs = seen_by(Course.open(root), TP)["bob"]
    submit(root, "ana", worked_out(root, "bob", "bob"), TP)
    assert standing().status == "awaiting_mark"
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        grade = gradebook.find_grade("why", TP, TP, "ana")
        grade.manual_score, grade.needs_manual_grade = 0, False
        gradebook.db.commit()
    assert standing().score == 5
    assert "ana held another variant's values" in arbres(root, "export", TP, "-o", "../grades.csv")
    arbres(root, "submissions", TP, "ana", "--variant", bobs)
    assert ((now := standing()).status, now.points_so_far) == ("awaiting_mark", 9)
    submit(root, "ana", worked_out(root, "bob", "bob", "Again."), TP)
    assert f"holds the values of variant {bobs}" in standing().problem
