"""Exams, against the real service and the real clock."""

import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.windows import window_of
from tests.groups import regroup
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP
from tests.support import arbres, refusal
from tests.web.service import Service, enrol, exported, form, until

PAPER = (
    f"/tp/{TP}/handout",
    f"/tp/{TP}/work/file",
    f"/api/{TP}/draft",
    f"/api/{TP}/draft/versions",
)


def save(visitor, **cells):
    version = visitor.get(f"/api/{TP}/draft").json().get("version", 0)
    return visitor.put(f"/api/{TP}/draft", json={"version": version, "cells": cells})


def start(visitor, **body):
    return visitor.post(f"/api/{TP}/start", json=body)


def sitting(course, student):
    return window_of(Course.open(course), TP).sitting(student)


def sees_nothing(visitor):
    for path in ("/", f"/tp/{TP}/work", *PAPER):
        reply = visitor.get(path)
        assert "twice" not in reply.text and (reply.status_code == 403) == (path in PAPER), path
    assert visitor.post(f"/api/{TP}/run", json={"cell": "twice"}).status_code == 403
    assert visitor.post(f"/api/{TP}/draft/attempts").status_code == 403


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    course = small_course.make(tmp_path_factory.mktemp("exam") / "course")
    tokens = enrol(course)
    arbres(course, "open", TP, "--minutes", "60", "--code", "Été 27")
    with Service(course, tokens, "--jobs", "1") as started:
        yield started


@pytest.mark.long
def test_nothing_is_served_before_the_start_and_guesses_are_limited(service):
    tom = service.visitor("tom")
    sees_nothing(tom)
    assert tom.put(f"/api/{TP}/draft", json={"version": 5, "cells": {}}).status_code == 403
    assert (
        tom.hand_in(small_course.copy_with(service.folder, ANSWERS["right"]), TP).status_code == 403
    )
    assert [start(tom, code=str(n)).status_code for n in range(6)] == [403] * 5 + [429]
    assert start(tom, code="Été 27").status_code == 429 and not sitting(service.folder, "tom")


@pytest.mark.long
def test_a_second_browser_takes_the_paper_over_and_a_program_does_not(service):
    first, second = service.visitor("ida"), service.visitor("ida")
    page = first.submit(form(first.page(), "/start"), code="ete27")
    own = {"X-Form-Token": page.select_one("[name=token]")["value"]}
    bell = sitting(service.folder, "ida").bell
    assert start(second, code="").json()["ends"] == bell.isoformat()
    assert save(second, twice="by a program").status_code == 200
    assert first.get(f"/api/{TP}/draft", headers=own).status_code == 200
    assert "by a program" in second.get(f"/tp/{TP}/work").text
    refused = first.put(f"/api/{TP}/draft", json={"version": 1, "cells": {}}, headers=own)
    assert refused.status_code == 423
    assert second.get(f"/api/{TP}/draft", headers=own).status_code == 200
    log = service.visitor("instructor").page(f"/course/{TP}/log").text
    assert log.count("took the paper over") == 1


@pytest.mark.long
def test_the_bell_rings_while_the_service_is_down_and_the_time_lost_is_offered(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course)
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, eve = map(service.visitor, ("ana", "bob", "eve"))
        for visitor in (ana, bob, eve):
            start(visitor).raise_for_status()
        save(bob, twice=ANSWERS["small"]).raise_for_status()
        bob.hand_in(small_course.copy_with(course, ANSWERS["right"]), TP).raise_for_status()
        save(ana, twice=ANSWERS["positive"]).raise_for_status()
        until((course / ".arbres/locks/alive").exists)
        service.kill()
        arbres(course, "close", TP)
        assert exported(course, TP)["ana"] == "not_graded"
        time.sleep(1)
        service.start()
        until(lambda: all(sitting(course, who).is_rung for who in ("ana", "bob", "eve")))
        (row,) = history_of(Course.open(course), TP, "ana").rows
        assert row.time == sitting(course, "ana").bell
        ana, boss = service.visitor("ana"), service.visitor("instructor")
        sees_nothing(ana)
        assert ana.get(f"/tp/{TP}/attempts/{row.id}/file").status_code == 403
        late = save(ana, twice=ANSWERS["right"])
        assert late.status_code == 403 and late.json()["is_kept_apart"]
        until(lambda: exported(course, TP)["ana"] == 6)
        assert [exported(course, TP)[who] for who in ("bob", "eve")] == [8, "absent"]

        offer = boss.page(f"/course/{TP}/exam").select_one(".outage form")
        assert not boss.submit(offer).select(".outage")
        bell = sitting(course, "ana").bell
        boss.submit(offer)
        assert sitting(course, "ana").bell == bell > row.time
        until(lambda: exported(course, TP)["ana"] == 8)


def test_a_window_that_cannot_be_is_refused(tmp_path):
    course, soon = small_course.make(tmp_path / "course"), datetime.now(UTC) + timedelta(days=1)
    for options, said in {
        ("--code", "x"): "Only an exam",
        ("--minutes", "0"): "over 0 minutes",
        ("--minutes", "nan"): "over 0 minutes",
        ("--until", "2020-01-01 10:00"): "not after now",
        ("--from", f"{soon:%F} 12:00", "--until", f"{soon:%F} 11:00"): "not after its start",
        ("--section", "A"): "column `section`",
    }.items():
        assert said in refusal(course, "open", TP, *options)
    assert "from 1 to 10" in refusal(course, "accommodate", "ana", "--time", "33")
    assert "Is it ana?" in refusal(course, "accommodate", "anna", "--time", "1,5")
    assert not window_of(Course.open(course), TP).settings.is_listed


@pytest.mark.long
def test_a_closed_exam_takes_a_make_up_and_can_be_closed_again(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens, later = enrol(course), f"{datetime.now(UTC) + timedelta(days=1):%F %H:%M}"
    arbres(course, "open", TP, "--minutes", "60")
    arbres(course, "close", TP)
    arbres(course, "extend", TP, "ana", later)
    assert "some students can hand in" in arbres(course, "publish", TP)
    with Service(course, tokens, "--jobs", "1") as service:
        ana = service.visitor("ana")
        assert start(service.visitor("bob")).status_code == 403
        assert 3500 < start(ana).json()["seconds_left"] <= 3600
        save(ana, twice=ANSWERS["right"]).raise_for_status()
        export = ("export", TP, "-o", str(tmp_path / "grades.csv"))
        assert "grades are not settled: ana." in arbres(course, *export)
        assert "now over for ana" in arbres(course, "close", TP)
        until(lambda: exported(course, TP)["ana"] == 8)
        assert "not settled" not in arbres(course, *export)
        until(lambda: not (course / ".arbres/locks/alive").exists())
        assert ana.get(f"/tp/{TP}/feedback/n").status_code == 200
        assert "1 of the class read the feedback" in arbres(course, "extend", TP, "bob", later)


@pytest.mark.long
def test_a_group_has_one_clock_and_a_change_of_group_moves_none(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens, sheet = enrol(course), tmp_path / "groups.csv"
    sheet.write_text("id,group\nana,A\nbob,A")
    arbres(course, "groups", TP, sheet)
    arbres(course, "accommodate", "bob", "--time", "1.5")
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, eve = map(service.visitor, ("ana", "bob", "eve"))
        assert 5300 < start(ana).json()["seconds_left"] <= 5400
        arbres(course, "extend", TP, "ana", f"{datetime.now(UTC) + timedelta(hours=3):%F %H:%M}")
        assert "Your group has started" in bob.page().text
        start(bob).raise_for_status()
        assert abs(sitting(course, "bob").bell - sitting(course, "ana").bell) < timedelta(seconds=1)
        alone = start(eve).json()["ends"]
        sheet.write_text("id,group\neve,A")
        arbres(course, "groups", TP, sheet)
        assert sitting(course, "eve").bell.isoformat() == alone
        save(bob, twice=ANSWERS["right"]).raise_for_status()
        arbres(course, "close", TP)
        until(lambda: [exported(course, TP)[who] for who in ("ana", "bob", "eve")] == [8] * 3)
        until(lambda: all(sitting(course, who).is_rung for who in ("ana", "bob", "eve")))
    assert len(history_of(Course.open(course), TP, "ana").rows) == 1


@pytest.mark.long
def test_the_bell_takes_the_later_of_a_file_and_a_draft_and_drops_no_written_answer(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens, right = enrol(course), small_course.copy_with(course, ANSWERS["right"])
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, eve = people = [*map(service.visitor, ("ana", "bob", "eve"))]
        for visitor in people:
            start(visitor).raise_for_status()
            visitor.hand_in(right, TP).raise_for_status()
        for visitor in (ana, bob):
            save(visitor, twice=ANSWERS["positive"]).raise_for_status()
        again = {ana.hand_in(right, TP).json()["id"] for _ in range(2)}
        assert len(again) == 1 and len(history_of(Course.open(course), TP, "ana").rows) == 2
        save(eve, why="Because.").raise_for_status()
        arbres(course, "close", TP)
        deserved = {"ana": 8, "bob": 6, "eve": "needs_review"}
        until(lambda: all(sitting(course, who).is_rung for who in deserved))
        until(lambda: deserved.items() <= exported(course, TP).items())
        assert "Because." in (course / "autograded" / "eve" / TP / "n.ipynb").read_text()

        first = history_of(Course.open(course), TP, "bob").rows[0].id
        arbres(course, "submissions", TP, "bob", "--count", first)
        arbres(course, "extend", TP, "bob", f"{datetime.now(UTC) + timedelta(hours=1):%F %H:%M}")
        arbres(course, "close", TP)
        until(lambda: sitting(course, "bob").is_rung)
        until(lambda: exported(course, TP)["bob"] == 8)
        assert len(history_of(Course.open(course), TP, "bob").rows) == 2


@pytest.mark.long
def test_a_grade_is_held_if_the_last_submission_drops_an_answer(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course, ("ana", "bob", "eve", "ida", "kim", "tom", "zoe"))
    sheet = tmp_path / "groups.csv"
    sheet.write_text("id,group\nbob,A\ntom,A")  # tom never starts
    arbres(course, "groups", TP, sheet)
    arbres(course, "open", TP, "--minutes", "60")
    right = small_course.copy_with(course, ANSWERS["right"])
    with Service(course, tokens, "--jobs", "1") as service:
        people = [*map(service.visitor, ("ana", "bob", "eve", "ida", "kim"))]
        ana, bob, eve, ida, kim = people
        for visitor in people:
            start(visitor).raise_for_status()
        save(ana, twice=ANSWERS["small"], why="Only in the draft.").raise_for_status()
        save(bob, twice=ANSWERS["positive"]).raise_for_status()
        save(eve, twice=ANSWERS["right"]).raise_for_status()
        save(ida, twice=ANSWERS["positive"]).raise_for_status()
        kim.hand_in(small_course.copy_with(course, ANSWERS["right"], "In a file."), TP)
        for visitor in people:
            visitor.hand_in(right, TP).raise_for_status()
        for visitor in (bob, eve):
            save(visitor, why="After the file.").raise_for_status()
        bob.post(f"/api/{TP}/draft/attempts").raise_for_status()
        arbres(course, "close", TP)
        until(lambda: all(sitting(course, each.who).is_rung for each in people))
        assert save(ana, why="After the bell.").json()["is_kept_apart"]
        held = dict.fromkeys(("ana", "bob", "kim", "tom"), "needs_review")
        deserved = held | {"eve": "awaiting_mark", "ida": 8}
        until(lambda: deserved.items() <= exported(course, TP).items())

        boss = service.visitor("instructor")
        for student, question in {"ana": "why", "kim": "why", "tom": "twice"}.items():
            assert (
                f"earlier file ({question})" in boss.page(f"/course/{TP}/students/{student}").text
            )
        sheet.write_text("id,group\nzoe,A")  # she joins after the bell
        arbres(course, "groups", TP, sheet)
        until(lambda: exported(course, TP)["zoe"] == "needs_review")
        for student, place in {"ana": 0, "kim": 1, "tom": 0}.items():
            file = history_of(Course.open(course), TP, student).rows[place].id
            arbres(course, "submissions", TP, student, "--count", file)
        until(lambda: [exported(course, TP)[who] for who in held] == [8] * 4)
        draft = boss.get(boss.page(f"/course/{TP}/students/ana").select("#draft a")[-1]["href"])
        assert "Only in the draft." in draft.text and "After the bell." not in draft.text


@pytest.mark.long
def test_nothing_reopens_the_paper_of_a_student_who_has_seen_the_feedback(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens, later = enrol(course), f"{datetime.now(UTC) + timedelta(days=1):%F %H:%M}"
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        start(ana := service.visitor("ana")).raise_for_status()
        save(ana, twice=ANSWERS["positive"]).raise_for_status()
        arbres(course, "close", TP)
        arbres(course, "publish", TP, "--model-answers")
        until(lambda: ana.get(f"/tp/{TP}/feedback/n") and sitting(course, "ana").has_read)
        save(ana, twice=ANSWERS["right"]).raise_for_status()
        before = sitting(course, "ana")
        arbres(course, "open", TP)
        arbres(course, "accommodate", "ana", "--time", "2")
        assert "has seen the feedback" in refusal(course, "extend", TP, "ana", later)
        assert sitting(course, "ana") == before and exported(course, TP)["ana"] == 6
        assert start(service.visitor("bob")).status_code == 200


@pytest.mark.long
def test_a_download_waits_for_a_busy_gradebook(service):
    start(eve := service.visitor("eve"), code="Été 27").raise_for_status()
    id = eve.hand_in(small_course.copy_with(service.folder, ANSWERS["right"]), TP).json()["id"]
    until(lambda: exported(service.folder, TP)["eve"] == 8)
    file = service.folder / "gradebook.db"
    with closing(sqlite3.connect(file, isolation_level=None, check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        (timer := threading.Timer(2, db.rollback)).start()
        status = eve.get(f"/tp/{TP}/attempts/{id}/file").status_code
        timer.join()
    assert status == 200


def _hand_in_for(boss, student, link):
    """Hand in the notebook to which a link of their page leads."""
    page = boss.page(address := f"/course/{TP}/students/{student}")
    own = boss.get(page.select_one(link)["href"]).content
    sent = {each["name"]: each["value"] for each in form(page, "/notebook").select("[value]")}
    boss.post(f"{address}/notebook", data=sent, files={"notebook": ("n.ipynb", own)})


@pytest.mark.long
def test_all_who_part_during_an_exam_are_held(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course)
    regroup(course, ana="A", bob="A", eve="B", ida="B")
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, eve, tom, boss = map(service.visitor, ("ana", "eve", "tom", "instructor"))
        for visitor, answer in ((ana, "small"), (eve, "positive"), (tom, "positive")):
            start(visitor).raise_for_status()
            save(visitor, twice=ANSWERS[answer]).raise_for_status()
        assert "The grade of tom is held" in regroup(course, tom="A")
        regroup(course, eve="A", ida="A")
        save(ana, twice=ANSWERS["right"]).raise_for_status()
        regroup(course, eve="B", ida="B")
        arbres(course, "close", TP)
        until(lambda: all(sitting(course, who).is_rung for who in ("ana", "eve", "tom")))
        regroup(course, tom="")
        deserved = dict.fromkeys(("ana", "bob", "eve", "ida", "tom"), "needs_review")
        until(lambda: deserved.items() <= exported(course, TP).items())

        _hand_in_for(boss, "ida", ".former-draft a")
        latest = history_of(Course.open(course), TP, "tom").current.id
        arbres(course, "submissions", TP, "tom", "--count", latest)
        until(lambda: [exported(course, TP)[who] for who in ("eve", "ida", "tom")] == [6, 6, 8])


@pytest.mark.long
def test_pairs_that_a_wrong_sheet_leaves_with_blank_drafts_are_held(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens, pairs = enrol(course), {"ana": "A", "bob": "A", "eve": "B", "ida": "B"}
    regroup(course, **pairs)
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, eve, boss = map(service.visitor, ("ana", "bob", "eve", "instructor"))
        for visitor in (ana, bob, eve):
            start(visitor).raise_for_status()
            save(visitor, twice=ANSWERS["right"], why="Their own.").raise_for_status()
        said = regroup(course, ana="C", eve="C", bob="D", ida="D")
        assert all(f"The grade of {student} is held" in said for student in ("ana", "bob", "eve"))
        for visitor in (ana, bob):
            save(visitor, why="With the wrong partner.").raise_for_status()
        regroup(course, **pairs)
        save(eve, twice=ANSWERS["small"]).raise_for_status()
        arbres(course, "close", TP)
        until(lambda: all(sitting(course, who).is_rung for who in ("ana", "bob", "eve")))
        until(lambda: all(exported(course, TP)[who] == "needs_review" for who in pairs))
        page = boss.page(f"/course/{TP}/students/ana")
        assert "their group changed after" in page.text
        assert "Their own." in boss.get(page.select_one(".former-draft a")["href"]).text


@pytest.mark.long
def test_those_who_part_are_held_though_they_only_sent_files(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course)
    regroup(course, ana="A", bob="A")
    arbres(course, "open", TP, "--minutes", "60")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, eve, boss = map(service.visitor, ("ana", "eve", "instructor"))
        for visitor in (ana, eve):
            start(visitor).raise_for_status()
        ana.hand_in(small_course.copy_with(course, ANSWERS["right"]), TP).raise_for_status()
        regroup(course, eve="A")
        eve.hand_in(small_course.copy_with(course, ANSWERS["small"]), TP).raise_for_status()
        _hand_in_for(boss, "eve", "#attempts tr:last-child a")  # too early to settle anything
        regroup(course, eve="")
        arbres(course, "close", TP)
        held = dict.fromkeys(("ana", "bob", "eve"), "needs_review")
        until(lambda: held.items() <= exported(course, TP).items())
        _hand_in_for(boss, "ana", "#attempts a")
        until(lambda: [exported(course, TP)[who] for who in held] == [8, 8, "needs_review"])


@pytest.mark.long
def test_no_click_or_command_ends_an_exam_unawares(tmp_path):
    course = small_course.make(tmp_path / "course")
    tokens = enrol(course)
    arbres(course, "open", TP, "--minutes", "60")
    ordinary = "open", TP, "--minutes", "none"
    with Service(course, tokens, "--jobs", "1") as service:
        ana, boss = service.visitor("ana"), service.visitor("instructor")
        start(ana).raise_for_status()
        save(ana, twice=ANSWERS["right"]).raise_for_status()
        assert "until every draft has been handed in" in refusal(course, *ordinary)
        question = boss.submit(form(boss.page(f"/course/{TP}"), "/state"), 409, action="close")
        assert "Still writing: ana" in question.text and save(ana, why="more").is_success
        assert "now over for ana" in boss.submit(form(question, "/schedule"), action="close").text
        until(lambda: sitting(course, "ana").is_rung)
    arbres(course, "due", TP, "2021-01-01 12:00")
    assert "ana ran past the due date" in refusal(course, *ordinary)
    arbres(course, "due", TP, "none")
    assert "exam" not in arbres(course, *ordinary)
