"""Sections and slip days, on the pages and in the commands."""

from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.records.standing import standings
from graders.records.windows import window_of
from tests import groups, ordinary
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP
from tests.support import arbres, configure, refusal
from tests.web.service import Service, exported, form, links, until

pytestmark = pytest.mark.long
FEEDBACK = f"/tp/{TP}/feedback/n"


def in_hours(hours):
    return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M}"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    course = small_course.make(tmp_path_factory.mktemp("sections") / "course")
    configure(course, "c.Term.slip_days = 1")
    (roster := course.parent / "roster.csv").write_text(
        "id,Name,Section\nana,ana,Lundi\neve,Eve Third, lundi \nbob,bob,Mardi <b>\n"
    )
    tokens = links(course, "--roster", roster)
    arbres(course, "due", TP, in_hours(12))
    arbres(course, "due", TP, in_hours(-30), "--section", "LUNDI")
    arbres(course, "open", TP)
    with Service(course, tokens, "--jobs", "1") as started:
        home = (ana := started.visitor("ana")).page().text
        assert "You have 1 slip day left" in home and "takes 1 slip day" in home and "(25%)" in home
        for visitor in (ana, started.visitor("bob")):
            visitor.attempt(small_course.copy_with(course, ANSWERS["right"], ""), TP)
        yield started


def test_a_slip_day_excuses_one_of_two_late_days(service):
    assert exported(service.folder, TP) == {"ana": 6, "bob": 8, "eve": "absent"}
    assert "You have 0 slip days left" in service.visitor("ana").page().text
    assert "1 slip day; penalty 2" in arbres(service.folder, "status", TP)


def test_the_staffs_pages_keep_to_the_chosen_section(service):
    boss = service.visitor("instructor")
    assert "1 of 2 have handed in" in boss.page(f"/course/{TP}?section=Lundi").text
    for path in (f"/course/{TP}", "/course/-/students", "/course/-/term"):
        text = boss.page(path).text
        assert "Eve Third" in text and "bob" not in text and "Section Lundi only" in text
    assert "bob" in boss.page("/course/-/term?section=").text


def test_the_groups_page_lists_the_chosen_sections_groups(service):
    boss, path = service.visitor("instructor"), f"/course/{TP}/groups"
    groups.regroup(service.folder, eve="Alpha")
    listed = boss.page(f"{path}?section=Lundi").select_one("#groups").text
    assert "Alpha" in listed and "ana" in listed and "bob" not in listed
    assert "Alpha" not in boss.page(f"{path}?section=Mardi <b>").select_one("#groups").text
    groups.regroup(service.folder, eve="")


def test_feedback_waits_for_the_other_section_unless_the_instructor_says_so(service):
    course, ana, bob = service.folder, service.visitor("ana"), service.visitor("bob")
    assert "section Mardi <b> can hand in" in refusal(course, "feedback", TP)
    assert "Nobody sees it" in arbres(course, "publish", TP, "--model-answers")
    assert [each.get(FEEDBACK).status_code for each in (ana, bob)] == [403, 403]
    boss = service.visitor("instructor")
    boss.submit(form(boss.page(f"/course/{TP}/publish"), "/state"), now="yes")
    assert [each.get(FEEDBACK).status_code for each in (ana, bob)] == [200, 403]
    arbres(course, "publish", TP)
    forms = boss.page(f"/course/{TP}/schedule").select("form[action$='/due']")
    boss.submit(forms[1], due=in_hours(-1))
    until(lambda: all(s.score is not None for s in standings(Course.open(course), TP, ["bob"])))
    assert [each.get(FEEDBACK).status_code for each in (ana, bob)] == [200, 200]


def test_the_date_of_a_section_with_no_student_left_can_be_removed(service):
    course, boss = service.folder, service.visitor("instructor")
    arbres(course, "due", TP, in_hours(12), "--section", "Mardi <b>")
    pasting = boss.page("/course/-/students").select_one("form:has([name=pasted])")
    preview = boss.submit(pasting, pasted="id,section\nana,LUNDI\nbob,Jeudi\n")
    assert "bob goes from section Mardi <b> to Jeudi." in preview.text
    assert "ana goes" not in preview.text
    assert "bob goes from" in boss.submit(form(preview, "/confirm")).text
    schedule = boss.page(f"/course/{TP}/schedule")
    assert "It has no student left" in schedule.text
    boss.submit(schedule.select("form[action$='/due']")[-1], due="")
    assert "Mardi" not in boss.page(f"/course/{TP}/schedule").text


def test_two_sections_sit_an_exam_apart(tmp_path):
    course = small_course.make(tmp_path / "course")
    roster = course.parent / "roster.csv"

    def enrolled(*lines):
        roster.write_text("\n".join(["id,section", *lines]))
        return links(course, "--roster", roster)

    def start(visitor, code):
        return visitor.post(f"/api/{TP}/start", json={"code": code})

    def bell(student):
        return window_of(Course.open(course), TP).sitting(student).bell

    tokens = enrolled("ana,Mon", "bob,Tue", "eve,Mon")
    arbres(course, "open", TP, "--section", "Mon", "--minutes", "60", "--code", "a")
    with Service(course, tokens, "--jobs", "1") as service:
        ana, bob, eve = map(service.visitor, ("ana", "bob", "eve"))
        assert [start(each, "a").status_code for each in (ana, bob)] == [200, 403]
        first = bell("ana")
        ana.put(f"/api/{TP}/draft", json={"version": 0, "cells": {"twice": ANSWERS["right"]}})
        enrolled("ana,Tue")
        arbres(course, "due", TP, in_hours(-1))
        assert bell("ana") == first
        arbres(course, "due", TP, "none")
        enrolled("ana,Mon")
        assert "now over for ana" in arbres(course, "close", TP)
        assert "section Tue had no turn" in arbres(course, "publish", TP, "--model-answers")
        until(lambda: exported(course, TP)["ana"] == 8)
        assert ana.get(FEEDBACK).status_code == bob.get(f"/tp/{TP}/handout").status_code == 403

        rung = bell("ana")
        arbres(course, "open", TP, "--section", "Tue", "--minutes", "5", "--code", "b")
        assert bell("ana") == rung and start(eve, "b").status_code == 403
        assert start(bob, "a").status_code == 403 and start(bob, "b").json()["seconds_left"] <= 300
        boss = service.visitor("instructor")
        giving = form(boss.page(f"/course/{TP}/exam"), "/exam")
        assert "sections sit apart" in boss.submit(giving, 400, to="started", minutes="5").text
        assert "someone is writing" in arbres(course, "publish", TP)
        assert "now over for bob" in arbres(course, "close", TP, "--section", "Tue")
        until(lambda: ana.get(FEEDBACK).status_code == 200)
        assert eve.get(f"/tp/{TP}/handout").status_code == 403
    roster.write_text("id,section\nana,Mon\nana,Tue")
    assert "Keep one" in refusal(course, "links", "-o", "links.csv", "--roster", roster)


def test_late_work_takes_back_a_later_assignments_slip_day_in_nbgraders_own_tables(tmp_path):
    course = small_course.make(tmp_path / "course")
    configure(course, "c.Term.slip_days = 1")
    cells = [ordinary.answer("### BEGIN SOLUTION\nx = 2\n### END SOLUTION")]
    ordinary.write(
        [*cells, ordinary.check("assert x == 2", "t", 8)], course / "source/next/n.ipynb"
    )
    arbres(course, "release", "next")
    for tp, hours in ((TP, -10), ("next", -5)):
        arbres(course, "due", tp, in_hours(hours))
        arbres(course, "open", tp)

    def stored_score():
        with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
            found = gradebook.assignment_submissions("next")
            return [n.score - (n.late_submission_penalty or 0) for s in found for n in s.notebooks]

    with Service(course, links(course), "--jobs", "1") as service:
        ana = service.visitor("ana")
        ana.put("/api/next/draft", json={"version": 0, "cells": {"answer": "x = 2"}})
        ana.post("/api/next/draft/attempts").raise_for_status()
        until(lambda: stored_score() == [8])
        ana.hand_in(small_course.copy_with(course, ANSWERS["right"], ""), TP).raise_for_status()
        until(lambda: stored_score() == [6])


@pytest.mark.long
def test_a_change_for_one_section_changes_only_what_was_asked(tmp_path):
    course = small_course.make(tmp_path / "course")
    (roster := tmp_path / "roster.csv").write_text("id,section\nana,Mon\nbob,Tue")
    tokens = links(course, "--roster", roster)
    arbres(course, "open", TP, "--from", in_hours(20), "--until", in_hours(23), "--minutes", "90")
    with Service(course, tokens, "--jobs", "1") as service:
        boss = service.visitor("instructor")
        common, *_, own = boss.page(f"/course/{TP}/schedule").select("form:has([name=from])")
        assert own.select_one("[name=from]")["value"] == common.select_one("[name=from]")["value"]
        assert "opens and closes with the whole class" in boss.submit(own, minutes="120").text
        assert service.visitor("bob").post(f"/api/{TP}/start", json={}).status_code == 403
        assert window_of(Course.open(course), TP).settings.minutes_of("Tue") == 120

        *_, stale = boss.page(f"/course/{TP}/schedule").select("form:has([name=from])")
        arbres(course, "open", TP, "--section", "Tue", "--from", in_hours(21))
        put_off = window_of(Course.open(course), TP).settings.span_of("Tue").start
        *_, again = boss.submit(stale, 409, code="elm").select("form:has([name=from])")
        boss.submit(again)
        span = window_of(Course.open(course), TP).settings.span_of("Tue")
        assert (span.start, span.code, span.minutes) == (put_off, "elm", 120)

        arbres(course, "open", TP, "--section", "Mon", "--from", "now")
        service.visitor("ana").post(f"/api/{TP}/start", json={}).raise_for_status()
        monday = "open", TP, "--section", "Mon", "--from"
        assert "Still writing: ana" in refusal(course, *monday, "none", "--until", "none")
        assert "Already started, and so seen, by ana" in arbres(course, *monday, in_hours(20))


@pytest.mark.long
def test_a_student_who_changes_section_does_not_take_its_turn_at_an_exam(tmp_path):
    course = small_course.make(tmp_path / "course")
    (roster := tmp_path / "roster.csv").write_text("id,section\nana,Mon\neve,Mon\nbob,Tue")
    tokens = links(course, "--roster", roster)
    for section in ("Mon", "Tue"):
        arbres(course, "open", TP, "--section", section, "--minutes", 60)
    with Service(course, tokens, "--jobs", "1") as service:
        service.visitor("ana").post(f"/api/{TP}/start", json={}).raise_for_status()
    roster.write_text("id,section\nana,Tue")
    links(course, "--roster", roster)
    assert window_of(Course.open(course), TP).deadlines.dates.yet_to_sit == ["Tue"]
