"""What the service of 073f7c2 stored opens whole: see data/format2/README.md.

Only commands, pages, exports and nbgrader's API are used, so that storage is free to change.
"""

import csv
import hashlib
import json
import os
import re
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from nbgrader.api import Gradebook

from tests.support import DATA, arbres, configure
from tests.web.lms import Lms
from tests.web.service import Service, exported, form, until
from tests.web.test_lti import Launch

pytestmark = pytest.mark.long

SETTINGS = ["last", "last-on-time", "best"]
ASSIGNMENTS = ["tp1", "essai", "stats"]
EXPORTS = {
    "tp1.csv": ["tp1"],
    "tp1-moodle.csv": ["tp1", "--worksheet", "../moodle/tp1.csv"],
    "essai.csv": ["essai"],
    "stats.csv": ["stats"],
    "term.csv": [*ASSIGNMENTS, "--scale", "1:6:0.25"],
}
each_setting = pytest.mark.parametrize("setting", SETTINGS)


def facts(setting="last"):
    return json.loads((DATA / "format2" / setting / "facts.json").read_text("utf-8"))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def stored_rows(name, setting="last"):
    return rows(DATA / "format2" / setting / name)


def export(course, name):
    arbres(course, "export", *EXPORTS[name], "-o", path := course.parent / name)
    return rows(path)


def grade(course, *assignments):
    for assignment in assignments:
        arbres(course, "grade", assignment, "--jobs", "1")
    return course


def local(moment):
    """A stored time as commands print it."""
    return f"{datetime.fromisoformat(moment).astimezone(ZoneInfo('Europe/Zurich')):%Y-%m-%d %H:%M}"


def served_attempts(setting):
    """Each attempt at an assignment that the service took, with its assignment and student."""
    return [
        (assignment, student, attempt)
        for assignment in ("essai", "stats")
        for student, work in facts(setting)["submissions"][assignment].items()
        for attempt in work["attempts"]
    ]


def marks_and_comments(course):
    """What was given by hand, in the form that `facts.json` has."""
    found = {}
    with Gradebook(f"sqlite:///{course}/gradebook.db", "arbres") as gradebook:
        for assignment in ASSIGNMENTS:
            for notebook in gradebook.notebook_submissions(assignment, assignment):
                comments = {comment.name: comment.manual_comment for comment in notebook.comments}
                for mark in (g for g in notebook.grades if g.manual_score is not None):
                    found.setdefault(assignment, {})[notebook.student.id] = {
                        "cell": mark.name,
                        "mark": mark.manual_score,
                        "comment": comments.get(mark.name),
                    }
    return found


def marking_screen(marker, student):
    """The written question's page that shows this student's answer."""
    page = marker.page("/marking/essai/essai/signe")
    for _ in facts()["submissions"]["essai"]:
        if student.title() in page.select_one("#answer h2").text:
            return page
        page = marker.submit(page.select_one("#mark"), action="next")
    raise AssertionError(f"no screen shows the answer of {student}")


def serve(course, setting="last", **popen):
    return Service(course, facts(setting)["tokens"], "--jobs", "1", **popen)


@pytest.fixture(scope="module")
def graded(unpack_format2):
    """`graded("best")` is that course after `grade`. It is shared: change no mark or setting."""
    return cache(lambda setting: grade(unpack_format2(setting), *ASSIGNMENTS))


@pytest.fixture(scope="module")
def service(graded):
    with serve(graded("last")) as service:
        yield service


@pytest.fixture
def own_course(unpack_format2):
    """A course that the test may change, in which `essai` is graded."""
    return grade(unpack_format2("last"), "essai")


# Grades


@pytest.mark.parametrize("name", EXPORTS)
@each_setting
def test_it_exports_the_same_rows(graded, setting, name):
    assert export(graded(setting), name) == stored_rows(name, setting)


@each_setting
def test_marks_and_comments_are_in_the_gradebook(graded, setting):
    assert marks_and_comments(graded(setting)) == facts(setting)["marks"]


@pytest.mark.slow
def test_the_service_regrades_by_itself_to_the_same_rows(unpack_format2):
    with serve(course := unpack_format2("best"), "best") as service:
        instructor = service.visitor("instructor")
        until(lambda: "not_graded" not in instructor.get("/course/essai/export").text)
    assert export(course, "essai.csv") == stored_rows("essai.csv", "best")


def test_releasing_again_keeps_the_grades(unpack_format2):
    arbres(course := unpack_format2("last"), "release")
    assert export(grade(course, *ASSIGNMENTS), "term.csv") == stored_rows("term.csv")


def test_another_setting_finds_the_earlier_submissions(unpack_format2):
    configure(course := unpack_format2("last"), "c.Arbres.attempts = 'best'")
    assert export(grade(course, *ASSIGNMENTS), "term.csv") == stored_rows("term.csv", "best")


def test_the_extension_is_kept(graded):
    assert re.search(r"eve .*until 2025-03-12 12:00", arbres(graded("last"), "status", "essai"))


def test_the_excuse_is_kept(graded):
    assert re.search(r"eve .*excused", arbres(graded("last"), "status", "tp1"))


# Submissions


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
@each_setting
def test_submissions_keep_their_ids_order_and_times_and_the_same_one_counts(
    graded, setting, assignment
):
    for student, work in facts(setting)["submissions"][assignment].items():
        listing = arbres(graded(setting), "submissions", assignment, student)
        lines = re.findall(r"^\s*([0-9a-f]{16})\b(.*)", listing, re.MULTILINE)
        assert [id for id, _ in lines] == [attempt["id"] for attempt in work["attempts"]]
        assert [id for id, rest in lines if "counts" in rest] == [work["counts"]]
        for (_, rest), attempt in zip(lines, work["attempts"], strict=True):
            assert (local(attempt["received"]) if attempt["received"] else "undated") in rest


def test_old_attempt_ids_get_the_same_answer_from_the_api(service):
    for assignment, student, attempt in served_attempts("last"):
        assert service.visitor(student).result(attempt["id"], assignment) == attempt["api"]


def test_students_download_the_bytes_that_they_sent(service):
    for assignment, student, attempt in served_attempts("last"):
        file = service.visitor(student).get(f"/tp/{assignment}/attempts/{attempt['id']}/file")
        assert hashlib.sha256(file.content).hexdigest() == attempt["sha256"]


def test_staff_download_every_collected_submission(service):
    instructor = service.visitor("instructor")
    for student, work in facts()["submissions"]["tp1"].items():
        for attempt in work["attempts"]:
            file = instructor.get(f"/course/tp1/students/{student}/file?id={attempt['id']}")
            assert hashlib.sha256(file.content).hexdigest() == attempt["sha256"]


def test_no_file_of_submitted_is_changed(service, unpack_format2):
    def files(course):
        found = (path for path in (course / "submitted").rglob("*") if path.is_file())
        return {path.relative_to(course): path.read_bytes() for path in found}

    assert files(service.folder) == files(unpack_format2("last"))


def test_collecting_the_same_zip_again_keeps_the_mended_notebook(unpack_format2):
    course = unpack_format2("last")
    arbres(course, "collect", "tp1", "../moodle/tp1.zip", "--worksheet", "../moodle/tp1.csv")
    assert export(grade(course, "tp1"), "tp1.csv") == stored_rows("tp1.csv")


# Links


@pytest.mark.parametrize(
    ("who", "allowed", "forbidden"),
    [
        ("ana", "/tp/essai/feedback/essai", "/marking"),
        ("tom", "/tp/essai/feedback/essai", "/marking"),
        ("ada", "/marking", "/course"),
        ("instructor", "/course", "/tp/essai/feedback/essai"),
    ],
)
def test_a_link_keeps_its_role(service, who, allowed, forbidden):
    visitor = service.visitor(who)
    assert [visitor.get(path).status_code for path in (allowed, forbidden)] == [200, 403]


@pytest.mark.parametrize("who", ["max", "tom"])
def test_a_revoked_link_stays_revoked(service, who):
    visitor = service.visitor()
    assert visitor.get(f"/link/{facts()['revoked'][who]}").is_client_error
    assert not visitor.cookies


def test_writing_the_links_again_gives_the_same_ones(unpack_format2):
    course = unpack_format2("last")
    arbres(course, "links", "-o", path := course.parent / "links.csv")
    assert {row["id"]: row["url"].rpartition("/")[2] for row in rows(path)} == facts()["tokens"]


# Marking


def test_the_rubric_keeps_its_items(service):
    buttons = marking_screen(service.visitor("ada"), "ana").select(".items button")
    shown = [{"points": float(b.b.text), "comment": b.span.text} for b in buttons]
    assert shown == facts()["rubric"]


def test_each_answer_keeps_the_items_that_it_was_given(service):
    ada = service.visitor("ada")
    for student, given in facts()["rubric_items_given"].items():
        pressed = marking_screen(ada, student).select(".items [aria-pressed=true]")
        assert [int(button["data-key"]) for button in pressed] == given


def test_changing_an_old_rubric_item_changes_the_marks_that_have_it(own_course):
    with serve(own_course) as service:
        ada = service.visitor("ada")
        ada.submit(marking_screen(ada, "bob").select("form[action$=rubric]")[1], points="1")
    expected = facts()["marks"]
    expected["essai"]["bob"]["mark"], expected["essai"]["eve"]["mark"] = 3, 3.5
    assert marks_and_comments(own_course) == expected


def test_a_mark_for_an_earlier_answer_still_awaits_confirmation(service):
    page = marking_screen(service.visitor("ada"), "ida")
    assert "1 to mark" in page.text and "Une aire ne prouve rien ici." in page.text
    assert exported(service.folder, "essai")["ida"] == "awaiting_mark"


def test_students_see_their_second_looks_and_the_reply(service):
    for look in facts()["second_looks"]:
        card = service.visitor(look["student"]).page().select_one("#essai")
        said = [paragraph.text for paragraph in card.select(".said")]
        assert said[0] == look["request"]
        assert look["reply"] in (None, said[1])


def test_only_the_open_second_look_awaits_a_reply(service):
    instructor = service.visitor("instructor")
    for look in facts()["second_looks"]:
        page = instructor.page(f"/course/essai/students/{look['student']}")
        assert look["request"] in page.text
        assert bool(page.find("button", string="Reply")) == (look["reply"] is None)


def test_the_log_keeps_every_change_and_its_author(service):
    instructor = service.visitor("instructor")
    for line in facts()["log"]:
        shown = instructor.page(f"/course/{line['assignment']}/log").select("tr")
        assert any(line["who"] in row.text and line["change"] in row.text for row in shown)


# What is open and what is published


def test_published_feedback_shows_the_comments(service):
    page = service.visitor("bob").page("/tp/essai/feedback/essai")
    for comment in facts()["marks"]["essai"]["bob"]["comment"].split("\n\n"):
        assert comment in page.text


def test_unpublished_feedback_stays_hidden(service):
    assert service.visitor("ana").get("/tp/stats/feedback/stats").status_code == 403


def test_only_the_open_assignment_takes_work(service):
    page = service.visitor("ana").page()
    assert [f["action"] for f in page.select("form[action$=attempts]")] == ["/tp/stats/attempts"]


def test_an_assignment_that_was_never_opened_stays_unlisted(service):
    assert service.visitor("ana").get("/tp/tp1/handout").status_code == 404


def test_the_open_assignment_keeps_its_settings(service):
    settings = form(service.visitor("instructor").page("/course/stats"), "/settings")
    assert settings.select_one("[name=shown] [selected]")["value"] == "hints"
    assert settings.select_one("[name=per-day]")["value"] == "5"
    assert settings.select_one("[name=due]")["value"] == "2025-03-11T23:59"


# LTI


@contextmanager
def serve_with_lms(course):
    """The stored column is at a port that is no longer ours, so the new LMS is also the proxy."""
    with closing(Lms()) as lms:
        configure(course, f"c.Lti.platforms = [{lms.settings}]")
        environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        with serve(course, env=environment | {"http_proxy": lms.url}) as service:
            lms.register(service.url)
            yield service, lms


@pytest.fixture
def with_lms(own_course):
    with serve_with_lms(own_course) as both:
        yield both


def test_an_lti_account_stays_bound_to_its_student(with_lms):
    # With neither a name nor an email, only the stored account can say who this is.
    visitor = Launch(*with_lms, "u-eve", column="essai", custom={"tp": "essai"}).enter()
    assert visitor.page().select_one("header .soft").text == "eve"


def test_a_delivered_grade_is_still_acknowledged(with_lms):
    service, _ = with_lms
    tally = service.visitor("instructor").page("/course/essai").select_one("#lms")
    assert "2 acknowledged, 0 waiting" in tally.text


@pytest.mark.slow
def test_an_upgrade_neither_clears_a_delivered_grade_nor_sends_it_again(unpack_format2):
    with serve_with_lms(unpack_format2("last")) as (service, lms):
        instructor = service.visitor("instructor")
        until(lambda: "2 acknowledged" in instructor.page("/course/essai").select_one("#lms").text)
        assert lms.scores == []


def test_only_a_changed_grade_goes_to_the_stored_column(with_lms):
    service, lms = with_lms
    instructor = service.visitor("instructor")
    marks = form(instructor.page("/course/essai/students/eve"), "/marks")
    instructor.submit(marks, **{"mark essai/essai/signe": "1"})
    until(lambda: lms.last_score("u-eve", "essai"))
    assert [(score["userId"], score["scoreGiven"]) for _, score in lms.scores] == [("u-eve", 7)]


def test_the_tool_keeps_the_key_that_the_lms_knows(with_lms):
    service, _ = with_lms
    assert service.visitor().get("/lti/keys").json() == facts()["lti"]["keys"]


# Backups


def test_restore_lists_the_old_backups(unpack_format2):
    listing = arbres(unpack_format2("last"), "restore")
    for backup in facts()["backups"]:
        assert re.search(rf"^\s*{backup['number']}\s+{local(backup['taken'])}", listing, re.M)


@pytest.fixture(scope="module")
def restored(unpack_format2):
    """Backup 14 was taken after the last upload, when only the answer of ida had been marked."""
    arbres(course := unpack_format2("last"), "restore", "14")
    return grade(course, *ASSIGNMENTS)


@pytest.mark.slow
def test_an_old_backup_brings_back_the_marks_of_its_time(restored):
    assert marks_and_comments(restored) == {"essai": {"ida": facts()["marks"]["essai"]["ida"]}}


def test_an_old_backup_loses_no_submission(restored):
    def automatic(table):
        return [[row[name] for name in ("student", "double", "carre", "cube")] for row in table]

    assert automatic(export(restored, "essai.csv")) == automatic(stored_rows("essai.csv"))


def test_the_latest_old_backup_replaces_a_lost_gradebook(unpack_format2):
    ((course := unpack_format2("last")) / "gradebook.db").unlink()
    arbres(course, "restore", facts()["backups"][-1]["number"])
    assert export(grade(course, *ASSIGNMENTS), "term.csv") == stored_rows("term.csv")
