"""Grades that an LMS keeps, drops or refuses, with the answers that Moodle and Canvas give."""

import shutil
from contextlib import closing

import pytest
from sqlalchemy import select

from graders.course.folder import Course
from graders.store.ledger import reading, writing
from graders.store.schema import LTI_SENT
from tests.ordinary import answer, check, make
from tests.support import arbres, configure, submit
from tests.web.lms import Lms
from tests.web.service import Service, enrol, form, links, until
from tests.web.test_lti import Launch

pytestmark = pytest.mark.long
STUDENTS = ("ana", "bob", "eve", "ida", "kim", "max", "tom", "zoe")
CANVAS = "https://canvas.instructure.com/lti/submission"


class Class:
    """Everyone has 3 of 3, published. A student's grade is sent once they have come."""

    def __init__(self, service, lms):
        self.service, self.lms, self.folder = service, lms, service.folder
        self.instructor = service.visitor("instructor")

    def come(self, student, sub=None):
        custom = {"tp": "ps", "student_id": student}
        launch = {"name": student, "column": "ps", "custom": custom}
        Launch(self.service, self.lms, sub or student, **launch).enter()

    def card(self):
        return " ".join(self.instructor.page("/course/ps").select_one("#lms").text.split())

    def shows(self, text):
        return until(lambda: text in self.card())

    def outcome(self, sub):
        with reading(Course.open(self.folder)) as db:
            return db.scalar(select(LTI_SENT.c.outcome).filter_by(sub=sub))

    def settles(self, sub):
        return until(lambda: (outcome := self.outcome(sub)) != "doubted" and outcome)

    def try_again(self):
        self.instructor.submit(form(self.instructor.page("/course/ps"), "/lms"))

    def sent(self, sub):
        return [score.get("scoreGiven") for _, score in self.lms.scores if score["userId"] == sub]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    stub = "def f(x):\n    ### BEGIN SOLUTION\n    return x + 1\n    ### END SOLUTION"
    cells = [answer(stub, "f"), check("assert f(1) == 2", "t", 3)]
    folder = make(tmp_path_factory.mktemp("grades") / "course", {"ps": cells})
    released = (folder / "release/ps/ps.ipynb").read_bytes()
    for student in STUDENTS:
        submit(folder, student, released.replace(b"raise NotImplementedError()", b"return 2"), "ps")
    arbres(folder, "grade", "ps")
    return folder


def _served(graded, folder):
    folder = shutil.copytree(graded, folder / "course")
    with closing(Lms()) as lms:
        configure(folder, f"c.Lti.platforms = [{lms.settings}]")
        with Service(folder, enrol(folder, STUDENTS), "--jobs", "1") as service:
            lms.register(service.url)
            made = Class(service, lms)
            state = form(made.instructor.page("/course/ps"), "/state")
            made.instructor.submit(state, action="publish")
            yield made


@pytest.fixture(scope="module")
def shared(graded, tmp_path_factory):
    """Its tests each use a student of their own."""
    yield from _served(graded, tmp_path_factory.mktemp("shared"))


@pytest.fixture
def own(graded, tmp_path):
    yield from _served(graded, tmp_path)


def test_canvas_is_given_no_new_submission_and_no_time_to_penalise(shared):
    shared.come("ana")
    score = until(lambda: shared.lms.last_score("ana", "ps"))
    assert score[CANVAS] == {"new_submission": False} and "submission" not in score


def test_a_grade_that_the_lms_accepts_and_drops_is_told_and_can_be_tried_again(shared):
    shared.lms.overridden.add("bob")
    shared.lms.cells["ps", "bob"] = 55
    shared.come("bob")
    assert shared.settles("bob") == "refused"
    assert shared.shows("Bob Testbob. The LMS holds 55 of 100, where we sent 3 of 3")
    shared.lms.overridden.clear()
    shared.try_again()
    assert shared.settles("bob") == "held" and shared.lms.cells["ps", "bob"] == 100


@pytest.mark.slow
def test_a_grade_that_the_lms_does_not_list_is_made_to_change(shared):
    shared.lms.unlisted.add("max")
    shared.come("max")
    assert shared.settles("max") == "held" and shared.sent("max")[-2:] == [None, 3]


def test_canvass_reason_for_a_refusal_is_shown(shared):
    body = {"errors": {"type": "unprocessable_entity", "message": "This is <b>unpublished</b>"}}
    shared.lms.refusals["eve"] = 422, body
    shared.come("eve")
    assert shared.shows("Eve Testeve. The LMS answered 422 (This is <b>unpublished</b>)")


@pytest.mark.slow
def test_a_student_who_is_enrolled_again_gets_the_grade_at_their_next_launch(shared):
    shared.lms.refusals["ida"] = 400, {"status": 400, "reason": 'Incorrect score received{"a": 1}'}
    shared.come("ida")
    assert shared.shows("Ida Testida. The LMS answered 400 (Incorrect score received). Moodle")
    del shared.lms.refusals["ida"]
    shared.come("ida")
    assert shared.settles("ida") == "held"


def test_a_grade_moves_from_an_unbound_account_to_the_new_one(shared):
    shared.come("tom")
    shared.settles("tom")
    links(shared.folder, "--unbind", "tom")
    shared.come("tom", "tom-2")
    assert until(lambda: (shared.sent("tom"), shared.sent("tom-2")) == ([3, None], [3]))


def test_a_grade_that_was_never_read_back_is_checked_and_not_sent_over(shared):
    shared.come("zoe")
    shared.settles("zoe")
    shared.lms.cells["ps", "zoe"] = 10
    with writing(Course.open(shared.folder)) as db:  # as the previous release left it
        db.execute(LTI_SENT.update().filter_by(sub="zoe").values(outcome=None))
    assert shared.shows("Zoe Testzoe. The LMS holds 10 of 100") and shared.sent("zoe") == [3]


def test_reading_back_again_finds_a_grade_that_was_deleted_in_the_lms(shared):
    shared.come("kim")
    shared.settles("kim")
    del shared.lms.cells["ps", "kim"]
    shared.try_again()
    assert shared.shows("Kim Testkim. The LMS holds no grade") and shared.sent("kim") == [3]


def test_grades_stay_in_the_lms_while_they_are_graded_again(own):
    own.come("ana")
    own.settles("ana")
    source = own.folder / "source/ps/ps.ipynb"
    source.write_text(source.read_text().replace("f(1) == 2", "f(2) == 3"))
    arbres(own.folder, "release", "ps")
    assert until(lambda: own.sent("ana")[1:]) == [0]


@pytest.mark.slow
def test_an_outdated_grade_is_cleared_if_it_cannot_be_graded_again(own):
    own.come("ana")
    own.settles("ana")
    source = own.folder / "source/ps/ps.ipynb"
    source.write_text(source.read_text().replace("return x + 1", "return x + 5"))
    configure(own.folder, "c.Limits.notebook_seconds = 999")
    assert until(lambda: own.sent("ana")[1:]) == [None]


@pytest.mark.slow
def test_a_grade_that_cannot_be_read_back_is_not_acknowledged(own):
    own.lms.refusals["results"] = 401, {}
    own.come("ana")
    assert own.settles("ana") == "refused"
    assert own.shows("0 acknowledged") and "does not let us read it back" in own.card()


@pytest.mark.slow
def test_a_locked_grade_is_given_up(own):
    own.lms.refusals["ana"] = 500, {"status": 500, "reason": "Internal Server Error"}
    own.come("ana")
    assert own.shows("unlock it") and own.settles("ana") == "refused"
    assert own.lms.asked.count("/columns/ps/scores") == 5


@pytest.mark.slow
def test_an_lms_that_fails_at_everything_is_waited_for(own):
    own.lms.refusals = {"scores": (500, {}), "results": (500, {})}
    own.come("ana")
    until(lambda: own.lms.asked.count("/columns/ps/results") == 5)
    own.lms.refusals = {}
    assert own.settles("ana") == "held"


@pytest.mark.slow
def test_an_lms_that_cannot_fetch_our_key_is_left_alone_until_someone_tries_again(own):
    own.lms.refusals["token"] = 404, {}
    own.come("ana")
    assert own.shows("No grade is sent until you try again") and "format=pem" in own.card()
    own.lms.refusals = {}
    own.try_again()
    assert own.settles("ana") == "held"
