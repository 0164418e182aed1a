"""Who comes in from an LMS, and with what rights, on the claims that a real Moodle sent."""

import json
import shutil
from contextlib import closing
from itertools import count

import pytest
from nbgrader.api import Gradebook

from graders.store.backups import latest
from tests.support import DATA, arbres, configure, refusal
from tests.web.lms import INSTRUCTOR, LEARNER, Lms
from tests.web.service import Service, form, links, soup
from tests.web.test_lti import LTI, UNSURE, Launch, roster, who

pytestmark = pytest.mark.long
AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
_NUMBERS = count()


@pytest.fixture(scope="module")
def lms():
    with closing(Lms()) as lms:
        yield lms


@pytest.fixture(scope="module")
def service(released, tmp_path_factory, lms):
    folder = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("accounts") / "course")
    platform = lms.settings | {"contexts": ["2", "trees"]}
    configure(folder, "c.Arbres.language = 'en'", f"c.Lti.platforms = [{platform}]")
    (sheet := folder.parent / "roster.csv").write_text(
        "id,name,email\nana,Ana Lopez,ana@x.example\nbob,Bob Petit,bob@x.example\n"
    )
    arbres(folder, "open", "tp1")
    with Service(folder, links(folder, "--roster", sheet), "--jobs", "1") as service:
        lms.register(service.url)
        yield service


@pytest.fixture
def moodle(service, lms):
    """`moodle("teacher")` is that launch. Each test has accounts and emails of its own."""
    number = next(_NUMBERS)

    def launch(name, **changes):
        claims = json.loads((DATA / "moodle" / "launches" / f"{name}.json").read_text("utf-8"))
        for own in ("nonce", "iat", "exp", "iss", "aud"):
            del claims[own]
        claims |= {key: f"{number}-{claims[key]}" for key in ("sub", "email")}
        if "student_id" in (custom := claims[f"{LTI}custom"]):
            custom["student_id"] += str(number)
        if column := claims[AGS].get("lineitem"):
            claims[AGS]["lineitem"] = column.replace("https://localhost:19443", lms.url)
        return Launch(service, lms, claims["sub"], claims=claims | changes)

    return launch


def reach(visitor):
    return [visitor.get(path).status_code for path in ("/marking", "/course/tp1/export")]


def change(service, id, action):
    instructor = service.visitor("instructor")
    page = instructor.page(f"/course/-/accounts?find={id}")
    instructor.submit(page.select_one(f"form:has([name=id][value='{id}'])"), action=action)


def is_preview(launch):
    response = launch.post()
    return bool(soup(response).select("#preview")) and "arbres" not in response.cookies


def test_a_student_joins_the_roster_under_both_names(service, moodle):
    id = who(moodle("student", given_name="Marie Claire", family_name="Van Damme").enter())
    with Gradebook(f"sqlite:///{service.folder}/gradebook.db") as gradebook:
        student = gradebook.find_student(id)
        assert (student.first_name, student.last_name) == ("Marie Claire", "Van Damme")


@pytest.mark.parametrize("name", ["teacher", "non-editing-teacher"])
def test_moodles_teachers_can_mark_and_cannot_export(moodle, name):
    assert reach(moodle(name).enter()) == [200, 403]


def test_the_command_that_a_teacher_is_shown_raises_them_for_good(service, moodle):
    teacher = moodle("teacher").enter()
    arbres(service.folder, *teacher.page().select("code")[-1].text.split()[1:])
    assert reach(teacher) == reach(moodle("teacher").enter()) == [200, 200]
    assert reach(moodle("non-editing-teacher").enter()) == [200, 403]


def test_an_instructor_raises_and_lowers_staff_on_the_page(service, moodle):
    change(service, id := who(teacher := moodle("teacher").enter()), "instructor")
    assert reach(teacher) == [200, 200]
    change(service, id, "assistant")
    assert reach(teacher) == reach(moodle("teacher").enter()) == [200, 403]


def test_revoking_ends_a_role_that_was_given(service, moodle):
    change(service, id := who(moodle("teacher").enter()), "instructor")
    links(service.folder, "--revoke", id)
    assert reach(moodle("teacher").enter()) == [200, 403]


def test_a_teacher_who_previews_joins_no_roster_and_stays_signed_in(service, moodle):
    change(service, who(teacher := moodle("teacher").enter()), "instructor")
    before = roster(service)
    assert is_preview(moodle("teacher-switched-to-student"))
    assert roster(service) == before
    assert reach(teacher) == reach(moodle("teacher").enter()) == [200, 200]


def test_a_teacher_whose_first_launch_was_a_preview_leaves_the_roster(service, moodle):
    before = roster(service)
    as_student = moodle("teacher-switched-to-student").enter()
    moodle("teacher").enter()
    assert roster(service) == before and as_student.get("/").status_code == 401
    assert is_preview(moodle("teacher-switched-to-student"))


def test_a_teacher_whom_moodle_calls_a_learner_can_be_made_an_assistant(service, moodle):
    before = roster(service)
    change(service, who(moodle("non-editing-teacher-without-manage").enter()), "assistant")
    assert reach(moodle("non-editing-teacher-without-manage").enter()) == [200, 403]
    assert roster(service) == before


def test_a_student_who_was_staff_for_a_while_is_still_a_student(service, lms):
    Launch(service, lms, "u-bob", email="bob@x.example", roles=[INSTRUCTOR]).enter()
    assert who(Launch(service, lms, "u-bob", email="bob@x.example").enter()) == "bob"


def test_canvass_test_student_joins_no_roster(service, lms):
    before = roster(service)
    assert is_preview(Launch(service, lms, "u-t", name="Test Student", roles=[LEARNER, TEST_USER]))
    assert roster(service) == before


def test_an_unbound_student_can_come_with_another_account(service, lms):
    old = Launch(service, lms, "u-ana", email="ana@x.example").enter()
    assert UNSURE in Launch(service, lms, "u-ana-2", email="ana@x.example").refused(409)
    links(service.folder, "--unbind", "ana")
    assert who(Launch(service, lms, "u-ana-2", email="ana@x.example").enter()) == "ana"
    assert old.get("/").status_code == 401
    assert UNSURE in Launch(service, lms, "u-ana", email="ana@x.example").refused(409)


def test_no_restore_binds_an_unbound_account_again(service, lms):
    (sheet := service.folder.parent / "zoe.csv").write_text("id,email\nzoe,zoe@x.example\n")
    links(service.folder, "--roster", sheet)
    Launch(service, lms, "u-zoe", email="zoe@x.example").enter()
    arbres(service.folder, "due", "tp1", "2099-01-15 12:00")
    backup = latest(service.folder).number
    links(service.folder, "--unbind", "zoe")
    arbres(service.folder, "restore", backup)
    assert who(Launch(service, lms, "u-zoe-2", email="zoe@x.example").enter()) == "zoe"


def test_an_unbound_newcomer_leaves_the_roster_unless_a_sheet_lists_them(service, lms):
    for name in ("Eve Blanc", "Ida Roux"):
        Launch(service, lms, name, name=name, email=f"{name[:3]}@x.example").enter()
    (sheet := service.folder.parent / "more.csv").write_text("name,email\nIda Roux,Ida@x.example\n")
    links(service.folder, "--roster", sheet)
    for id in ("eve-blanc", "ida-roux"):
        change(service, id, "unbind")
    assert roster(service).keys() & {"eve-blanc", "ida-roux"} == {"ida-roux"}


def test_unbinding_nobody_is_refused(service):
    said = refusal(service.folder, "links", "-o", "links.csv", "--unbind", "nobody")
    assert "No LMS account is bound to 'nobody'" in said


def test_an_unticked_grade_box_is_told_until_the_activity_has_a_column(service, moodle):
    def card():
        return service.visitor("instructor").page("/course/tp1").select_one("#lms").text

    moodle("grade-box-unticked").enter()
    assert "“TP1 bis”" in card() and "to add grades in the gradebook" in card()
    moodle("student", **{f"{LTI}resource_link": {"id": "2", "title": "TP1 bis"}}).enter()
    assert "TP1 bis" not in card()


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({AGS: {}}, "Use this service for grade sync only"),
        ({f"{LTI}custom": {}}, "tp=tp1"),
        ({"email": ""}, "under Privacy"),
    ],
)
def test_a_teacher_is_told_of_a_missed_step_as_they_come_in(moodle, changes, remedy):
    assert remedy in moodle("teacher", **changes).enter().page().text
    assert remedy not in moodle("teacher").enter().page().text


def test_trying_again_forgets_a_faulty_activity_that_was_deleted(service, moodle):
    moodle("grade-box-unticked").enter()
    instructor = service.visitor("instructor")
    assert "TP1 bis" not in instructor.submit(form(instructor.page("/course/tp1"), "/lms")).text
